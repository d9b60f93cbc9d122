#!/bin/bash
xargs -n1 <motto.txt | awk 'length > length(best) { best = $0 } END { print best }' >/logs/agent/answer.txt
