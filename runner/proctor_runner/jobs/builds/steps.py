"""Runs one step of a build as its container's first process."""

import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from proctor_api.errors import ProctorError
from proctor_api.plans import builds
from proctor_api.plans.builds import BuildOrder
from proctor_api.pods import logs, pod_layout
from proctor_runner.jobs.builds.handover import UnfitNodeError, Work


def run(step: Callable[[BuildOrder, Work], None], order: str) -> None:
    # A container's first process ignores the signals that it does not handle.
    signal.signal(signal.SIGTERM, lambda number, _: os._exit(128 + number))
    logs.configure("proctor_runner")
    try:
        step(BuildOrder.model_validate_json(order), Work(Path(builds.WORK_FOLDER)))
    except ProctorError as error:
        Path(pod_layout.TERMINATION_LOG).write_text(str(error))
        print(error, file=sys.stderr)
        sys.exit(builds.NODE_IS_UNFIT if isinstance(error, UnfitNodeError) else 1)
