# TAP, as Node's runner, tape, Mocha, AVA and Bats print it. A test is its name, after its parents' and " > ".
# Output without a plan was cut short, and does not count.
{ sub(/\r$/, ""); match($0, /^ */); indent = RLENGTH; line = substr($0, indent + 1); gsub(/\t/, " ", line) }
in_details { if (line == "..." && indent == details_indent) in_details = 0; next }
line == "---" && NR == last_result + 1 { in_details = 1; details_indent = indent; next }
line ~ /^1\.\.[0-9]+/ { if (!indent) has_plan = 1; next }
line ~ /^# Subtest: / { parents[indent] = substr(line, 12); has_subtests = 1; next }
line ~ /^# / { if (!indent) { heading = substr(line, 3); headings++ }; next }
line ~ /^(not )?ok [0-9]+( |$)/ {
  last_result = NR
  status = line ~ / # *([Ss][Kk][Ii][Pp]|[Tt][Oo][Dd][Oo])/ ? "skipped" : line ~ /^ok/ ? "passed" : "failed"
  sub(/^(not )?ok [0-9]+ *(- )?/, "", line); sub(/ # .*/, "", line)
  if (!count) is_headed = headings && !has_subtests
  # tape heads each test with a comment, and has a line for each assertion, whose number may depend on the code.
  if (is_headed) {
    if (counted != headings) { counted = headings; names[++count] = heading; statuses[count] = status }
    else if (status == "failed" || statuses[count] == "skipped") statuses[count] = status
    next
  }
  if (status == "failed" && line ~ /^[^ ]+\.[cm]?[jt]sx?$/) status = "broken"
  for (level = indent - 4; level >= 0; level -= 4) line = parents[level] " > " line
  names[++count] = line; statuses[count] = status
}
END { for (n = 1; has_plan && n <= count; n++) print statuses[n] "\t" names[n] }
