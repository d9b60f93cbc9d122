#!/bin/sh
# Runs the tests several times without and with the solution, and lists the results in proof.tsv.
tests=$(dirname "$0")
. "$tests/steps.sh"
read -r repeats seconds <"$tests/limits.txt"

trial() {
  began=$(date +%s)
  run_tests "$1" timeout -s KILL "$seconds"
  printf '%s\tended\t%s %s\n' "$1" "$code" "$(($(date +%s) - began))" >>"$output/proof.tsv"
  sed "s/^/$1	/" "$state/$1" >>"$output/proof.tsv"
}

repeat() {
  number=2
  while [ "$number" -le "$repeats" ]; do trial "$1-$number" && number=$((number + 1)); done
}

sort_changes
trial before-1
before=$code
apply "$changes" "$state/undo/paths"
trial after-1
cat "$output/after-1.log"
with passed before-1 >"$state/passed-before"
with passed after-1 >"$state/passed-after"
[ -n "$(lacking "$state/passed-before" "$state/passed-after")" ] || reward 0 "The solution makes no test pass."
repeat after
# Where it is another day, to find the tests that are named after the date.
(if [ "$(date -u +%H)" -lt 12 ]; then TZ=Etc/GMT+12; else TZ=Etc/GMT-12; fi && export TZ && trial another-day)
apply "$state/undo"
# Tests that hang without the solution are not waited for again.
[ "$before" = 137 ] || repeat before
reward 1 "The solution makes some tests pass."
