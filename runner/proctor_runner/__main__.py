"""What the operator's Pods run: `attempt ASSIGNMENT`, `suite JOB_KEY` or `variant JOB_KEY`."""

import asyncio
import gc
import logging
import os
import signal
import sys
from pathlib import Path

from proctor_api import layout, pod_layout
from proctor_api.errors import ProctorError, shorten
from proctor_api.pod_layout import Assignment
from proctor_api.records import PodId
from proctor_api.store import Store, StoreSettings, require


def _attempt(assignment: str) -> None:
    # Most of a short attempt's CPU time is imports, whose objects are never garbage.
    gc.disable()
    from proctor_runner.attempt.runner import run_try

    gc.freeze()
    gc.enable()
    pod = {name: os.environ[f"PROCTOR_POD_{name.upper()}"] for name in ("name", "uid", "node")}
    if fault := asyncio.run(run_try(Assignment.model_validate_json(assignment), PodId(**pod))):
        raise ProctorError(fault.model_copy(update={"message": shorten(fault.message, 1000)}).model_dump_json())


def _suite(job_key: str) -> None:
    from proctor_api.prepared import SuiteRequest
    from proctor_runner.prepare.job import prepare_suite

    store = Store(StoreSettings.from_env())
    reply = prepare_suite(require(store, layout.job_request(job_key), SuiteRequest), store)
    store.put(layout.job_reply(job_key), reply.encode())


def _variant(job_key: str) -> None:
    from proctor_api.variants import VariantRequest
    from proctor_runner.kits.job import prepare_variant

    store = Store(StoreSettings.from_env())
    reply = prepare_variant(require(store, layout.job_request(job_key), VariantRequest), store)
    store.put(layout.job_reply(job_key), reply.encode())


def main(command: str, argument: str) -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("proctor_runner").setLevel(logging.INFO)
    # A container's first process ignores the signals that it does not handle.
    signal.signal(signal.SIGTERM, lambda number, _: os._exit(128 + number))
    try:
        {"attempt": _attempt, "suite": _suite, "variant": _variant}[command](argument)
    except ProctorError as error:
        Path(pod_layout.TERMINATION_LOG).write_text(str(error))
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
