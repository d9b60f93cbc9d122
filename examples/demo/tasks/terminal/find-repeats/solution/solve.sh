#!/bin/bash
sort words.txt | uniq -d >repeats.txt
