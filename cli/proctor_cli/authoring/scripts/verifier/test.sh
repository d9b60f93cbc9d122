#!/bin/sh
# Grades the agent's changes. command.sh runs the tests, and must-pass.txt, if it is there, names those that count.
tests=$(dirname "$0")
. "$tests/steps.sh"

# While the agent's work runs, the reference solution has no path that it could link to or load.
if [ -d "$tests/reference" ]; then
  tar -cf "$state/held" -C "$tests" reference
  exec 9<"$state/held"
  rm -rf "$state/held" "$tests/reference"
  trap '[ -d "$tests/reference" ] || tar -xf - -C "$tests" <&9' EXIT
  has_reference=yes
fi

sort_changes
apply "$changes" "$state/undo/paths"
run_tests tests
cat "$output/tests.log"
cp "$state/tests" "$output/tests.tsv"
with passed tests >"$state/passed"

if [ -f "$tests/must-pass.txt" ]; then
  lines_of must-pass.txt >"$state/wanted"
  [ -s "$state/wanted" ] || { echo "must-pass.txt names no test." && exit 1; }
else
  [ "$code" = 0 ] || reward 0 "The test command exited with $code."
  # Afterwards, so that nothing which is built from the reference solution can help the agent's.
  apply "$state/undo"
  statuses='passed|failed'
  if [ -n "${has_reference:-}" ]; then
    rm -rf "$tests/reference" && tar -xf - -C "$tests" <&9
    apply "$tests/reference" && statuses=passed
  fi
  run_tests reference
  [ -s "$state/reference" ] || reward 1 "The test command succeeded. It left no report, so only its exit code counts."
  [ -s "$state/passed" ] || reward 0 "The test command succeeded, but no test was seen to pass."
  with "$statuses" reference >"$state/wanted"
fi

lacking "$state/passed" "$state/wanted" >"$output/not-passed.txt"
sed -e 's/^/Not seen to pass: /' -e 20q "$output/not-passed.txt"
missed=$(grep -c '' "$output/not-passed.txt" || true) wanted=$(grep -c '' "$state/wanted" || true)
[ "$missed" = 0 ] || reward 0 "Of $wanted tests that must pass, $missed did not."
reward 1 "All $wanted tests that must pass did."
