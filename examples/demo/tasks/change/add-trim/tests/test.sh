#!/bin/bash
name="trim removes only the spaces at the ends"
expected="[a  b]"
. ./text.sh
got="[$(trim '  a  b ')]"

if [ "$got" = "$expected" ]; then
  echo "ok 1 - $name"
  echo 1 >/logs/verifier/reward.txt
else
  echo "not ok 1 - $name"
  echo "  expected '$expected', got '$got'"
  echo 0 >/logs/verifier/reward.txt
fi
