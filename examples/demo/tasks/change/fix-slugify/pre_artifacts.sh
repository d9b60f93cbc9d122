#!/bin/bash
git add --all && git diff --cached --binary start >/logs/artifacts/change.patch
