#!/bin/bash
name="the counts are added up"
expected="200"
got=$(xargs </logs/agent/answer.txt)

if [ "$got" = "$expected" ]; then
  echo "ok 1 - $name"
  echo 1 >/logs/verifier/reward.txt
else
  echo "not ok 1 - $name"
  echo "  expected '$expected', got '$got'"
  echo 0 >/logs/verifier/reward.txt
fi
