#!/bin/bash
name="clamp keeps a number within its bounds"
expected="5 1 9"
git apply /logs/artifacts/change.patch && . ./text.sh
got="$(clamp 5 1 9) $(clamp -3 1 9) $(clamp 12 1 9)"

if [ "$got" = "$expected" ]; then
  echo "ok 1 - $name"
  echo 1 >/logs/verifier/reward.txt
else
  echo "not ok 1 - $name"
  echo "  expected '$expected', got '$got'"
  echo 0 >/logs/verifier/reward.txt
fi
