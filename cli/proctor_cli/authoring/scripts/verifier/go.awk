# What `go test -json` prints. A test is PACKAGE::NAME.
function field(name) {
  if (!match($0, "\"" name "\":\"([^\"\\\\]|\\\\.)*\"")) return ""
  return substr($0, RSTART + length(name) + 4, RLENGTH - length(name) - 5)
}
/^[{]("Time":"[^"]*",)?"Action":"(pass|fail|skip)"/ {
  action = field("Action"); test = field("Test")
  if (test != "") print (action == "pass" ? "passed" : action == "fail" ? "failed" : "skipped") "\t" field("Package") "::" test
  else if (action == "fail") print "broken\t" field("Package")
}
