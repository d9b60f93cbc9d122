#!/bin/bash
check() {
  [ "$(cat /logs/agent/answer.txt)" = 72 ] && [ -z "$(git -C /repo status --porcelain)" ]
}

if check; then echo 1; else echo 0; fi >/logs/verifier/reward.txt
