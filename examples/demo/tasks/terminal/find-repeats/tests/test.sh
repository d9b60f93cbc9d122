#!/bin/bash
check() {
  [ "$(paste -sd' ' /app/repeats.txt)" = "fig pear" ]
}

if check; then echo 1; else echo 0; fi >/logs/verifier/reward.txt
