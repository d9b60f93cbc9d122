# What `jest --json` writes. A test is FILE::FULL NAME. Records are, in turn, outside and inside JSON's strings.
BEGIN { RS = "\"" }
inside {
  text = text $0
  if (match($0, /\\+$/) && RLENGTH % 2) { text = substr(text, 1, length(text) - 1) "\""; next }
  if (is_value) field[depth, key] = text; else key = text
  inside = 0
  next
}
{
  is_value = $0 ~ /^[ \t\r\n]*:[ \t\r\n]*$/
  gsub(/[^{}]/, "")
  for (at = 1; at <= length($0); at++) {
    if (substr($0, at, 1) == "{") { depth++; continue }
    if (depth == 3 && field[3, "fullName"] != "") {
      names[++count] = field[3, "fullName"]; statuses[count] = field[3, "status"]; field[3, "fullName"] = ""
    }
    if (depth == 2) {
      file = field[2, "name"]
      if (index(file, root) == 1) file = substr(file, length(root) + 1)
      if (!count && field[2, "status"] == "failed") print "broken\t" file
      for (n = 1; n <= count; n++) print (statuses[n] ~ /^(passed|failed)$/ ? statuses[n] : "skipped") "\t" file "::" names[n]
      count = 0; field[2, "status"] = ""
    }
    depth--
  }
  inside = 1; text = ""
}
