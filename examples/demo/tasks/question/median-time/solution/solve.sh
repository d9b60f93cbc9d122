#!/bin/bash
sort -n times.txt | sed -n 3p >/logs/agent/answer.txt
