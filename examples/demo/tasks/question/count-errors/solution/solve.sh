#!/bin/bash
awk '$2 == "ERROR"' server.log | wc -l >/logs/agent/answer.txt
