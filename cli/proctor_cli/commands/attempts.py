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
    """List the attempts of runs and Harbor jobs, with their scores and causes.

    \b
      proctor attempts nightly --variant 'codex-*' --cause AgentTimedOut
      proctor attempts nightly ./jobs -o csv >attempts.csv

    A run is NAME or NAMESPACE/NAME, with /UID added for an earlier one of that name. It is read from the store, so its
    EvalRun may be gone. The score is the one after review. --cause matches an attempt's state, the cause of its 0, its
    review, or the cause of a try that it lost.

    The formats csv and jsonl have one flat row for each attempt, with the score, cause, cost, tokens, times and
    behaviours of the try that was scored. What was not measured is empty, as is an unfinished attempt's score. In CSV,
    text that a spreadsheet would run begins with an apostrophe. pandas and DuckDB read both as they are.

    It reads at least one record for each attempt that --variant and --task leave, so those two make it faster. It holds
    in memory the records of one run, or of all the jobs.
    """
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
