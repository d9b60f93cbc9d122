#!/bin/bash
grep -v rc tags.txt | sort -V | tail -1 >/logs/agent/answer.txt
