"""`proctor watch`"""

from proctor_cli.runs.options import RunOrNewest, StallTimeout, Timeout
from proctor_cli.ui.output import Format, FormatOption


def watch(
    run: RunOrNewest = None,
    timeout: Timeout = "0",
    stall_timeout: StallTimeout = "0",
    output: FormatOption = Format.TABLE,
) -> None:
    """Follow a run to its end.

    It reads only the run's status, once a second, whatever the run's size. A provisional score counts only the finished
    attempts, and has no interval. The time left comes from the pace so far. In a pipe each new state is a plain line,
    and progress is at most one line every 10 seconds.

    Ctrl-C leaves the run going. It waits without end unless you give --timeout or --stall-timeout, and up to 10 minutes
    for an API server that is away. It has the exit codes that `proctor run --help` lists. With -o json or yaml it
    prints the EvalRun.
    """
    from proctor_cli.runs.names import find_live
    from proctor_cli.runs.waiting import Patience, finish, wait_for_end

    ended = wait_for_end(*find_live(run or ""), Patience.of(timeout, stall_timeout), output)
    finish(ended, output, has_waited=True)
