#!/bin/bash
sort -t, -k2,2nr scores.csv | head -1 | cut -d, -f1 >/logs/agent/answer.txt
