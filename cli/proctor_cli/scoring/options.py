"""The options that `proctor score` and `proctor compare` share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Output(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"


def _checked_share(share: float | None) -> float | None:
    if share is not None and not 0 <= share <= 1:
        raise typer.BadParameter("give a share from 0 to 1, such as 0.05 for 5%")
    return share


MaxErrorShareOption = Annotated[
    float | None,
    typer.Option(
        "--max-error-share",
        metavar="SHARE",
        show_default="0.02",
        callback=_checked_share,
        help="To be publishable, infrastructure and verifier errors must stay under this share of the attempts.",
    ),
]
SuiteOption = Annotated[
    Path | None,
    typer.Option("--suite", metavar="FILE", help="Score by the rules, weights and exclusions of this BenchmarkSuite."),
]
PricesOption = Annotated[
    Path | None,
    typer.Option("--prices", metavar="FILE", help="Price the tokens again, in place of the recorded costs."),
]
DatasetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--dataset",
        metavar="NAME=BENCHMARK",
        help="Count a Harbor data set, or the job folder of this name, as that benchmark. May be repeated.",
    ),
]
OutputOption = Annotated[Output, typer.Option("--output", "-o", help="The format.")]
JsonOption = Annotated[bool, typer.Option("--json", help="The same as -o json.")]
