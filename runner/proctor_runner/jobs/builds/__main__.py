"""`fetch ORDER`, `build ORDER` or `push ORDER`"""

import os
import signal
import sys
from pathlib import Path

from proctor_api.errors import ProctorError
from proctor_api.plans import builds
from proctor_api.plans.builds import BuildOrder
from proctor_api.pods import pod_layout
from proctor_runner.jobs.builds import builder, transfers
from proctor_runner.jobs.builds.handover import Work


def main(step: str, order: str) -> None:
    # A container's first process ignores the signals that it does not handle.
    signal.signal(signal.SIGTERM, lambda number, _: os._exit(128 + number))
    steps = {builds.FETCH: transfers.fetch, builds.BUILD: builder.build, builds.PUSH: transfers.push}
    try:
        steps[step](BuildOrder.model_validate_json(order), Work(Path(builds.WORK_FOLDER)))
    except ProctorError as error:
        Path(pod_layout.TERMINATION_LOG).write_text(str(error))
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
