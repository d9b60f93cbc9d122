#!/bin/bash
check() {
  [ "$(cat /app/count.txt)" = 2 ]
}

if check; then echo 1; else echo 0; fi >/logs/verifier/reward.txt
