# What `python -m unittest -v` prints. A test is MODULE.CLASS.METHOD. Only a run that reaches its summary counts.
function test_of(method, place) {
  place = substr(place, 2, length(place) - 2)
  return substr(place, length(place) - length(method)) == "." method ? place : place "." method
}
/^(FAIL|ERROR|UNEXPECTED SUCCESS): [^ ]+ \([^ ]+\)/ {
  sub(/^[^:]*: /, ""); status[test_of($1, $2)] = "failed"; current = ""; next
}
# A test whose subtests failed may leave its line open for the next.
{ while (match($0, /^[^ ]+ \([^ ]+\) \.\.\. [^ ]+ \([^ ]+\.[^ ]+\)( \.\.\.|$)/)) { begin(); $0 = substr($0, index($0, " ... ") + 5) } }
/^[A-Za-z_][^ ]* \([^ ]+\.[^ ]+\)( \.\.\.|$)/ { begin() }
current != "" && /\.\.\. (skipped .*|expected failure)$/ { status[current] = "skipped"; current = "" }
current != "" && /ok$/ { status[current] = "passed" }
/^Ran [0-9]+ tests? in / {
  for (n = 1; n <= count; n++) print (order[n] ~ /^unittest\.loader\./ ? "broken" : status[order[n]]) "\t" order[n]
  count = 0; current = ""
}
function begin() { current = test_of($1, $2); order[++count] = current; status[current] = "skipped" }
