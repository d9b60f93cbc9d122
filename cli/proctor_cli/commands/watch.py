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

    Ctrl-C leaves the run going. It exits as `proctor run --wait` does.
    """
    from proctor_cli.runs.names import find_live
    from proctor_cli.runs.waiting import Patience, finish, wait_for_end

    ended = wait_for_end(*find_live(run or ""), Patience.of(timeout, stall_timeout), output)
    finish(ended, output, has_waited=True)
