"""`proctor compare`"""

from typing import Annotated

import typer

from proctor_cli.scoring.options import DatasetOption, JsonOption, Output, OutputOption, PricesOption, SuiteOption


def compare(
    baseline: Annotated[
        str,
        typer.Argument(
            metavar="A", help="A source as for `proctor score`. If it has several variants: SOURCE:VARIANT."
        ),
    ],
    variant: Annotated[str, typer.Argument(metavar="B", help="The same. Changes are given from A to B.")],
    suite: SuiteOption = None,
    prices: PricesOption = None,
    dataset: DatasetOption = None,
    output: OutputOption = Output.TABLE,
    as_json: JsonOption = False,
) -> None:
    """Compare two variants task by task: the difference with its interval, what flipped, cost and time.

    \b
      proctor compare evals/nightly:codex evals/new-agent

    On the tasks that both ran, it gives B less A with its 95% interval, for the whole and for each benchmark. It lists
    every task whose score changed, and the change in mean cost and time. A variant whose run still has attempts of it
    to finish cannot be compared yet. `proctor score --help` describes the sources, --suite, --prices and --dataset.
    """
    from proctor_cli.scoring.printing import printable_errors, show
    from proctor_cli.scoring.sources import Rescoring, read_pair
    from proctor_scorer.scoring import comparison
    from proctor_scorer.tables import differences

    with printable_errors():
        rescoring = Rescoring(suite, prices)
        result = comparison.compare(*rescoring.applied_to(read_pair(baseline, variant, dataset or ())))
    sections, rows = differences.sections_of(result), differences.spreadsheet_rows(result)
    show(Output.JSON if as_json else output, result, sections, rows)
