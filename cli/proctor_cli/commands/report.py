"""`proctor report`"""

from pathlib import Path
from typing import Annotated

import typer

from proctor_cli.scoring.options import DatasetOption, MaxErrorShareOption, PricesOption, SuiteOption


def report(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="A Harbor or Pier job folder, an export, or a run: NAME, NAMESPACE/NAME or its s3:// address.",
        ),
    ],
    folder: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write. An earlier report is replaced.")
    ] = Path("report"),
    suite: SuiteOption = None,
    prices: PricesOption = None,
    dataset: DatasetOption = None,
    max_error_share: MaxErrorShareOption = None,
    follow: Annotated[bool, typer.Option("--follow", help="Keep one run's report current until the run ends.")] = False,
) -> None:
    """Write an HTML report that leads from each rank to its transcripts, and needs no server.

    Open index.html in the folder. Read a report before you share it, because it holds the tasks' instructions, the
    agents' output and the variants' settings. `proctor score --help` describes the sources, --suite, --prices and
    --dataset.

    Each page ends with a digest of itself, by which this command knows its own work. It replaces an earlier report's
    pages, deletes those that the new one lacks, and leaves other files alone. If a page that it must write was changed,
    or is somebody else's, it stops before it writes anything.

    --follow takes one run in the cluster, and writes what has changed every 30 seconds. The first page reloads itself
    while it is open. The command gives up after ten failures in a row to reach the cluster or the store.
    """
    import sys

    from proctor_api.errors import ProctorError
    from proctor_cli.scoring.following import follow_run
    from proctor_cli.scoring.sources import Rescoring, find_run, is_folder, read_variants
    from proctor_cli.ui import terminal
    from proctor_scorer.report.addresses import FIRST_PAGE
    from proctor_scorer.report.folder import check_folder, write_report
    from proctor_scorer.report.history import read_history
    from proctor_scorer.report.pages import Report
    from proctor_scorer.scoring import leaderboard, publishing
    from proctor_scorer.sources.runs.variants import read_run

    check_folder(folder)
    share = publishing.DEFAULT_MAX_ERROR_SHARE if max_error_share is None else max_error_share
    if follow:
        if len(set(sources)) > 1 or is_folder(sources[0]) or "://" in sources[0] or suite or prices or dataset:
            raise ProctorError(
                "--follow takes one run, as NAME or NAMESPACE/NAME, and no --suite, --prices or --dataset."
            )
        follow_run(sources[0], folder, share)
        return
    # The stored trend and gates would contradict figures that were worked out in another way.
    if len(set(sources)) > 1 or is_folder(sources[0]) or suite or prices or dataset:
        variants, history = Rescoring(suite, prices).applied_to(read_variants(sources, dataset or ())), None
    else:
        store, plan = find_run(sources[0], "Name a Harbor job folder, an exported folder, or a run as")
        variants, history = read_run(store, plan), read_history(store, plan)
    pages = Report(variants, leaderboard.score(variants, share), history)
    count = sum(1 for _ in pages.paths())
    with typer.progressbar(length=count, label="Writing", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        write_report(pages, folder, bar.update)
    terminal.say(str(folder / FIRST_PAGE))
