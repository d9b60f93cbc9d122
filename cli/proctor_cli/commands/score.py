"""`proctor score`"""

from typing import Annotated

import typer

from proctor_cli.score_options import DatasetOption, JsonOption, Output, OutputOption, PricesOption, SuiteOption


def score(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="A Harbor or Pier job folder, an exported folder, or a run: NAMESPACE/NAME or its s3:// address.",
        ),
    ],
    suite: SuiteOption = None,
    prices: PricesOption = None,
    dataset: DatasetOption = None,
    max_error_share: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            show_default="0.02",
            help="To be publishable, infrastructure and verifier errors must stay under this share of the attempts.",
        ),
    ] = None,
    output: OutputOption = Output.TABLE,
    as_json: JsonOption = False,
) -> None:
    """Score runs and Harbor jobs from their evidence, as one leaderboard. Needs no cluster."""
    from proctor_cli.score_output import printable_errors, show
    from proctor_cli.score_sources import Rescoring, read_variants
    from proctor_scorer import gate, leaderboard, tables

    share = gate.DEFAULT_MAX_ERROR_SHARE if max_error_share is None else max_error_share
    if not 0 <= share <= 1:
        raise typer.BadParameter("give a share from 0 to 1, such as 0.05 for 5%", param_hint="--max-error-share")
    with printable_errors():
        rescoring = Rescoring(suite, prices)
        results = leaderboard.score(rescoring.applied_to(read_variants(sources, dataset or ())), share)
    show(Output.JSON if as_json else output, results, tables.sections_of(results), tables.spreadsheet_rows(results))
