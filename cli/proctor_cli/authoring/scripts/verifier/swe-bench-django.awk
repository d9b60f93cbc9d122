# What Django's runner prints. A test is what stands before its dots: "METHOD (CLASS)", or its docstring's first line.
{ sub(/^ +/, "") }
match($0, / \.\.\. +(ok|OK|FAIL|ERROR|skipped.*|expected failure|unexpected success)$/) {
  test = substr($0, 1, RSTART - 1); verdict = substr($0, RSTART + 5); waiting = ""
  note(test, verdict ~ /^ *(ok|OK)$/ ? "passed" : verdict ~ /^(skipped|expected)/ ? "skipped" : "failed")
  next
}
# A test that prints has its verdict on a later line.
match($0, / \.\.\.( |$)/) { waiting = substr($0, 1, RSTART - 1); next }
waiting != "" && /^(ok|FAIL$|ERROR$)/ { note(waiting, /^ok/ ? "passed" : "failed"); waiting = "" }
