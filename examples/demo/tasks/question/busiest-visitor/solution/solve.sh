#!/bin/bash
cut -d' ' -f1 access.log | sort | uniq -c | sort -nr | awk 'NR == 1 { print $2 }' >/logs/agent/answer.txt
