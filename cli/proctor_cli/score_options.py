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
