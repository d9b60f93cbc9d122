#!/bin/bash
name="initials are capitals"
expected="AL JVN"
. ./text.sh
got="$(initials 'Ada Lovelace') $(initials 'John von Neumann')"

if [ "$got" = "$expected" ]; then
  echo "ok 1 - $name"
  echo 1 >/logs/verifier/reward.txt
else
  echo "not ok 1 - $name"
  echo "  expected '$expected', got '$got'"
  echo 0 >/logs/verifier/reward.txt
fi
