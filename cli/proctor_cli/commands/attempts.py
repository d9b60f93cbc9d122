"""`proctor attempts`"""

from enum import StrEnum
from typing import Annotated

import typer

from proctor_cli.runs.options import Causes, Sources, Tasks, VariantPatterns


class RowFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    YAML = "yaml"
    CSV = "csv"
    JSONL = "jsonl"


def attempts(
    sources: Sources = None,
    variant: VariantPatterns = None,
    task: Tasks = None,
    cause: Causes = None,
    output: Annotated[RowFormat, typer.Option("--output", "-o", help="The format.")] = RowFormat.TABLE,
) -> None:
    """List the attempts of runs and Harbor jobs, with their scores and causes."""
    from proctor_cli.runs.attempt_list import Filter, table
    from proctor_cli.scoring import attempt_rows
    from proctor_cli.scoring.listing import Listing
    from proctor_cli.ui.output import Format, print_data
    from proctor_cli.ui.terminal import say

    listing = Listing(sources or (), Filter(variant or (), task or ()), cause or ())
    if output == RowFormat.CSV:
        attempt_rows.print_csv(listing)
    elif output == RowFormat.JSONL:
        attempt_rows.print_json_lines(listing)
    elif output != RowFormat.TABLE:
        print_data({"attempts": [*map(attempt_rows.data_of, listing)]}, Format(output))
    elif rows := [found.row for found in listing]:
        say("\n".join(table(rows)))
