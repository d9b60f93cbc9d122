#!/bin/bash
check() {
  git apply /logs/artifacts/change.patch && . ./text.sh &&
    [ "$(slugify 'Hello,  World')" = hello-world ] &&
    [ "$(slugify 'A / B / 3')" = a-b-3 ]
}

if check; then echo 1; else echo 0; fi >/logs/verifier/reward.txt
