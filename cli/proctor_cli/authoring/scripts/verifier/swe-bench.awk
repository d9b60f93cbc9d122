# The readers that follow this name tests as SWE-bench's lists do. As there, the last word on a test counts.
function note(test, status) {
  if (!(test in statuses)) order[++count] = test
  statuses[test] = status
}
{ gsub(/[\t\r]/, " "); sub(/ +$/, "") }
END { for (n = 1; n <= count; n++) print statuses[order[n]] "\t" order[n] }
