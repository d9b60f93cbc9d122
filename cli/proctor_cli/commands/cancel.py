"""`proctor cancel`"""

from typing import Annotated

import typer

from proctor_cli.runs.options import STALL_TIMEOUT, Run, StallTimeout, Timeout
from proctor_cli.ui.output import Format


def cancel(
    run: Run,
    wait: Annotated[bool, typer.Option("--wait", "-w", help="Wait until it is scored.")] = False,
    timeout: Timeout = "0",
    stall_timeout: StallTimeout = STALL_TIMEOUT,
) -> None:
    """Stop a run for good, and score it as far as it got.

    The attempts under way are lost, and the result is unpublishable. `proctor suspend` loses nothing. During a
    repair, only the repair is stopped.
    """
    from proctor_cli.runs.evalruns import edit
    from proctor_cli.runs.names import find_live
    from proctor_cli.runs.waiting import Patience, print_outcome, wait_for_end
    from proctor_cli.ui.terminal import say

    connection, found = find_live(run)
    if found.has_ended:
        say(f"evalrun/{found.name} has ended, and is left as it is")
        return
    found = edit(connection, found, {"cancel": True})
    say(f"evalrun/{found.name} cancelled")
    if wait:
        print_outcome(wait_for_end(connection, found, Patience.of(timeout, stall_timeout), Format.TABLE))
