"""`proctor regrade`"""

from typing import Annotated

import typer

from proctor_cli.runs.options import STALL_TIMEOUT, Run, StallTimeout, Timeout, Wait
from proctor_cli.ui.output import Format, FormatOption


def regrade(
    run: Run,
    reviews: Annotated[bool, typer.Option("--reviews", help="Only the reviews.")] = False,
    verifiers: Annotated[bool, typer.Option("--verifiers", help="Only the verifiers' gradings.")] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Also repeat those that did finish. The new result counts, even if lower.")
    ] = False,
    wait: Wait = False,
    timeout: Timeout = "0",
    stall_timeout: StallTimeout = STALL_TIMEOUT,
    output: FormatOption = Format.TABLE,
) -> None:
    """Mend verifier errors and pending reviews, from the saved work.

    No agent is run again, and the earlier results stay on record.

    It adds to the run's spec.repairs, and first restores the EvalRun if that was deleted. Asking again while a repair
    waits pays for nothing twice. With --wait it says how many attempts were taken up, and how many had to be left.
    `proctor cancel` stops a repair. With -o json or yaml it prints the EvalRun.
    """
    from proctor_api.resources.run import RepairAction
    from proctor_cli.runs.repair_output import repair
    from proctor_cli.runs.waiting import Patience

    chosen = {RepairAction.REGRADE: verifiers or not reviews, RepairAction.REVIEW: reviews or not verifiers}
    requests = [(action, everything) for action, is_chosen in chosen.items() if is_chosen]
    repair(run, requests, Patience.of(timeout, stall_timeout) if wait else None, output)
