#!/bin/bash
echo 72 >/logs/agent/answer.txt
