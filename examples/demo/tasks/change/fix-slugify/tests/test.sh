#!/bin/bash
name="slugify joins words with single dashes"
expected="hello-world a-b-3"
git apply /logs/artifacts/change.patch && . ./text.sh
got="$(slugify 'Hello,  World') $(slugify 'A / B / 3')"

if [ "$got" = "$expected" ]; then
  echo "ok 1 - $name"
  echo 1 >/logs/verifier/reward.txt
else
  echo "not ok 1 - $name"
  echo "  expected '$expected', got '$got'"
  echo 0 >/logs/verifier/reward.txt
fi
