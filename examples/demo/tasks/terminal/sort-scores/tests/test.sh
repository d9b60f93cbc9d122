#!/bin/bash
check() {
  [ "$(paste -sd' ' /app/sorted.csv)" = "green,100 blue,25 red,9" ]
}

if check; then echo 1; else echo 0; fi >/logs/verifier/reward.txt
