# JUnit XML. A test is CLASSNAME::NAME. A file that could not be loaded is "broken".
function attribute(name,    value) {
  if (!match($0, "[ \t\r\n]" name "=(\"[^\"]*\"|'[^']*')")) return ""
  value = substr($0, RSTART + length(name) + 3, RLENGTH - length(name) - 4)
  gsub(/[\t\r\n]/, " ", value)
  gsub(/&lt;/, "<", value); gsub(/&gt;/, ">", value); gsub(/&quot;/, "\"", value); gsub(/&apos;/, "'", value)
  gsub(/&amp;/, "\\&", value)
  return value
}
function finish() {
  if (status == "failed" && (class == "" || class == name)) status = "broken"
  print status "\t" class "::" name
  status = ""
}
BEGIN { RS = "<" }
!closer && /^!\[CDATA\[/ { closer = "]]>" }
!closer && /^!--/ { closer = "-->" }
closer { if (index($0, closer)) closer = ""; next }
/^testcase[ \t\r\n]/ {
  class = attribute("classname"); name = attribute("name"); status = "passed"
  if (attribute("status") ~ /^(notrun|skipped|disabled)$/) status = "skipped"
  gsub(/"[^"]*"|'[^']*'/, "")
  if ($0 ~ /^[^>]*\/>/) finish()
  next
}
status && /^(failure|error)[ \t\r\n\/>]/ { status = "failed" }
status == "passed" && /^skipped[ \t\r\n\/>]/ { status = "skipped" }
status && /^\/testcase/ { finish() }
