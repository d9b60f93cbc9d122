#!/bin/bash
sort words.txt | uniq -d >/logs/agent/answer.txt
