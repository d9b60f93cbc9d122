"""What the operator's Pods run: `attempt ASSIGNMENT`, `suite JOB_KEY` or `variant JOB_KEY`."""

import gc
import os
import signal
import sys
from pathlib import Path

from proctor_api.errors import ProctorError


def _attempt(argument: str) -> None:
    # What is imported lives as long as the process, so no collection need walk it.
    gc.disable()
    from proctor_runner.work.runner import run_assignment

    gc.freeze()
    gc.enable()
    run_assignment(argument)


def _suite(job_key: str) -> None:
    from proctor_api.plans.prepared import SuiteRequest
    from proctor_runner.jobs.exchange import answer
    from proctor_runner.jobs.suite import prepare_suite

    answer(job_key, SuiteRequest, prepare_suite)


def _variant(job_key: str) -> None:
    from proctor_api.plans.variants import VariantRequest
    from proctor_runner.jobs.exchange import answer
    from proctor_runner.jobs.variant import prepare_variant

    answer(job_key, VariantRequest, prepare_variant)


def main(command: str, argument: str) -> None:
    # A container's first process ignores the signals that it does not handle.
    signal.signal(signal.SIGTERM, lambda number, _: os._exit(128 + number))
    try:
        {"attempt": _attempt, "suite": _suite, "variant": _variant}[command](argument)
    except ProctorError as error:
        from proctor_api.pods.pod_layout import TERMINATION_LOG

        Path(TERMINATION_LOG).write_text(str(error))
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
    # All is written by now, and taking the interpreter apart would only keep the Pod's place taken.
    os._exit(0)
