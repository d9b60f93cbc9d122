#!/bin/bash
awk '$2 == "ERROR"' server.log | wc -l >count.txt
