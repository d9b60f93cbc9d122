# What `pytest -rA` or `-v` prints. Lists cut an id at its first space, shorten a path in it, or number a mouse button.
function each_form(test, word,    status, parameter) {
  status = word ~ /^(PASSED|XFAIL)/ ? "passed" : word ~ /^SKIPPED/ ? "skipped" : "failed"
  gsub(/ +/, " ", test); sub(/^ /, "", test)
  note(test, status)
  sub(/ .*/, "", test)
  note(test, status)
  if (match(test, /\[\/[^\/*][^*]*\]$/)) {
    parameter = substr(test, RSTART); sub(/.*\//, "", parameter)
    note(substr(test, 1, RSTART) "/" parameter, status)
  }
  if (gsub(/MouseButton\.LEFT/, "1", test) + gsub(/MouseButton\.RIGHT/, "3", test)) note(test, status)
}
/^SKIPPED \[[0-9]+\]/ { next }
/^(PASSED|FAILED|ERROR|XFAIL|SKIPPED) / {
  test = substr($0, length($1) + 2)
  if ($1 != "PASSED") sub(/ - .*/, "", test)
  each_form(test, $1)
  next
}
match($0, / (PASSED|FAILED|ERROR|XFAIL|SKIPPED)( +\[ *[0-9]+%\])?$/) {
  each_form(substr($0, 1, RSTART - 1), substr($0, RSTART + 1))
}
