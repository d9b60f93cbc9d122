"""Runs pytest on one cluster with several workers, and takes the cluster down again if it was not running before."""

import subprocess
import sys
from contextlib import ExitStack

from proctor_api.errors import ProctorError
from proctor_cli.local import LocalCluster

PYTEST = [sys.executable, "-m", "pytest", *sys.argv[1:]]
# Each file spends much of its time waiting for Pods, so there are more workers than the two cores of a small machine.
SIDE_BY_SIDE = ["--numprocesses=4", "--dist=loadgroup", "--no-loadscope-reorder", "--durations=20"]

cluster = LocalCluster(report=print)
with ExitStack() as cleanup:
    try:
        cleanup.enter_context(cluster.running())
    except ProctorError:
        # The `cluster` fixture meets the same error, says what is not run, and decides whether that is a failure.
        sys.exit(subprocess.call(PYTEST))
    sys.exit(subprocess.call([*PYTEST, *SIDE_BY_SIDE]))
