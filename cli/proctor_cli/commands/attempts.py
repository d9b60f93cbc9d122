"""`proctor attempts`"""

from typing import Annotated

import typer

from proctor_cli.runs import options
from proctor_cli.runs.options import RunOrNewest, Tasks
from proctor_cli.ui.output import Format, FormatOption


def attempts(
    run: RunOrNewest = None,
    variant: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATTERN", help="Only this variant, with *. May be repeated.", autocompletion=options.variants
        ),
    ] = None,
    task: Tasks = None,
    cause: Annotated[
        list[str] | None,
        typer.Option(
            "--cause",
            metavar="CAUSE",
            help="Only with this cause or state, such as OOMKilled, VerifierError or Running. May be repeated.",
        ),
    ] = None,
    output: FormatOption = Format.TABLE,
) -> None:
    """List a run's attempts, with their scores and causes."""
    from proctor_cli.runs import attempt_list
    from proctor_cli.runs.stored_runs import find_stored
    from proctor_cli.ui.output import print_data
    from proctor_cli.ui.terminal import note, say

    found = find_stored(run or "")
    everything = attempt_list.read_rows(found, attempt_list.select(found.plan, variant or [], task or []))
    rows = [row for row in everything if not cause or row.has_cause(cause)]
    if output != Format.TABLE:
        print_data({"attempts": [row.model_dump(mode="json") for row in rows]}, output)
    elif rows:
        say("\n".join(attempt_list.table(rows)))
    if not rows:
        known = sorted({word for row in everything for word in row.causes})
        note(f"No attempt has that cause. These have: {', '.join(known)}.")
