#!/bin/sh
# Rewrites requirements/*.txt from pyproject.toml. Pins that still fit stay; pass --upgrade to move them.
set -eu
lock() { "${UV:-.venv/bin/uv}" pip compile --quiet --no-header --no-annotate --universal --python-version 3.12 "$@"; }

lock "$@" pyproject.toml --group dev --group build --output-file requirements/dev.txt
# The others are cut from that one, so that the image runs the versions that the tests ran.
lock --constraints requirements/dev.txt --group build --output-file requirements/build.txt
# py-rattler is large, and serves only `proctor up`.
lock --constraints requirements/dev.txt pyproject.toml --no-emit-package py-rattler --output-file requirements/image.txt
