"""A Go module's image, set-up and test command."""

import re

from proctor_cli.authoring.mining.toolchain import Toolchain, Tree

_OLDEST_MINOR = 24  # Go runs the modules of every earlier version
# Newer releases of vet find fault with old code, and would fail its tests.
_TEST = "go test -vet=off"


def toolchain(tree: Tree) -> Toolchain | None:
    if not (module := tree.text("go.mod")):
        return None
    minor = max([_OLDEST_MINOR, *map(int, re.findall(r"^(?:go |toolchain go)1\.(\d+)", module, re.MULTILINE))])
    # Compiled once here, or every attempt would compile the standard library.
    setup = "go mod download && " * ("vendor/modules.txt" not in tree.files) + f"({_TEST} -run NONE ./... || true)"
    return Toolchain(f"golang:1.{minor}", setup, f"{_TEST} ./...", [module.split(), tree.text("go.sum")])
