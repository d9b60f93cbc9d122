# What SymPy's `bin/test --verbose` prints. A test is its function's name.
$1 ~ /^test_/ && $NF ~ /^(ok|E|F)$/ { note($1, $NF == "ok" ? "passed" : "failed") }
