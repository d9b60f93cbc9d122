#!/bin/bash
name="plural adds an s to all counts but one"
expected="0 files, 1 file, 2 files"
. ./text.sh
got="$(plural 0 file), $(plural 1 file), $(plural 2 file)"

if [ "$got" = "$expected" ]; then
  echo "ok 1 - $name"
  echo 1 >/logs/verifier/reward.txt
else
  echo "not ok 1 - $name"
  echo "  expected '$expected', got '$got'"
  echo 0 >/logs/verifier/reward.txt
fi
