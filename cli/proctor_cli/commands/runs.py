"""`proctor runs`"""

from typing import Annotated

import typer

from proctor_cli.ui.output import Format, FormatOption


def runs(
    limit: Annotated[int, typer.Option(metavar="N", min=0, help="Only the newest N. 0 is all.")] = 20,
    output: FormatOption = Format.TABLE,
) -> None:
    """List the runs of a namespace, deleted ones too, with their scores and spend."""
    from proctor_cli.cluster.connection import connect
    from proctor_cli.runs import run_list
    from proctor_cli.ui.output import print_data
    from proctor_cli.ui.terminal import note, say

    connection = connect()
    rows, total = run_list.read_rows(connection, limit)
    if output != Format.TABLE:
        print_data({"runs": [row.model_dump(mode="json") for row in rows]}, output)
    elif rows:
        say("\n".join(run_list.table(rows)))
    if not rows:
        note(f"Namespace {connection.namespace} has had no run. Start one with `proctor run`, or check --namespace.")
    elif total > len(rows):
        note(f"These are the newest of {total:,} runs. --limit 0 lists all.")
