#!/bin/bash
check() {
  git apply /logs/artifacts/change.patch && . ./text.sh &&
    [ "$(clamp 5 1 9) $(clamp -3 1 9) $(clamp 12 1 9)" = "5 1 9" ]
}

if check; then echo 1; else echo 0; fi >/logs/verifier/reward.txt
