"""`proctor retry`"""

from proctor_cli.runs.options import STALL_TIMEOUT, Run, StallTimeout, Timeout, Wait
from proctor_cli.ui.output import Format, FormatOption


def retry(
    run: Run,
    wait: Wait = False,
    timeout: Timeout = "0",
    stall_timeout: StallTimeout = STALL_TIMEOUT,
    output: FormatOption = Format.TABLE,
) -> None:
    """Run again the attempts that were lost to the infrastructure.

    A graded agent is never run again, and the earlier results stay on record. A run that is stalled by
    LimitImposed goes on at once, and pays again for the attempts that the limit ended.

    It adds to the run's spec.repairs, and first restores the EvalRun if that was deleted. Asking again while a repair
    waits pays for nothing twice. With --wait it says how many attempts were taken up, and how many had to be left.
    `proctor cancel` stops a repair. With -o json or yaml it prints the EvalRun.
    """
    from proctor_api.resources.run import RepairAction
    from proctor_cli.runs.repair_output import repair
    from proctor_cli.runs.waiting import Patience

    repair(run, [(RepairAction.RETRY, False)], Patience.of(timeout, stall_timeout) if wait else None, output)
