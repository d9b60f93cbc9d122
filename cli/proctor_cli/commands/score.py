"""`proctor score`"""

from typing import Annotated

import typer

from proctor_cli.scoring.options import (
    DatasetOption,
    JsonOption,
    MaxErrorShareOption,
    Output,
    OutputOption,
    PricesOption,
    SuiteOption,
)


def score(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="A Harbor or Pier job folder, an export, or a run: NAME, NAMESPACE/NAME or its s3:// address.",
        ),
    ],
    suite: SuiteOption = None,
    prices: PricesOption = None,
    dataset: DatasetOption = None,
    max_error_share: MaxErrorShareOption = None,
    same_task: Annotated[
        bool, typer.Option("--same-task", help="Give each attempt's same-task record in place of the scores.")
    ] = False,
    output: OutputOption = Output.TABLE,
    as_json: JsonOption = False,
) -> None:
    """Score runs and Harbor jobs from their evidence, as one leaderboard. Needs no cluster."""
    from proctor_cli.scoring.printing import printable_errors, show
    from proctor_cli.scoring.sources import Rescoring, read_variants
    from proctor_scorer.scoring import leaderboard, publishing
    from proctor_scorer.scoring.same_task import records_of
    from proctor_scorer.tables import ranking
    from proctor_scorer.tables import same_task as same_task_tables

    chosen = Output.JSON if as_json else output
    with printable_errors():
        rescoring = Rescoring(suite, prices)
        variants = rescoring.applied_to(read_variants(sources, dataset or ()))
        records = records_of(variants) if same_task else None
    if records:
        show(chosen, records, same_task_tables.sections_of(records), same_task_tables.spreadsheet_rows(records))
        return
    results = leaderboard.score(
        variants, publishing.DEFAULT_MAX_ERROR_SHARE if max_error_share is None else max_error_share
    )
    show(chosen, results, ranking.sections_of(results), ranking.spreadsheet_rows(results))
