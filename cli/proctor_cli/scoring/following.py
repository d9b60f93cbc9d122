"""Keeps the report of a running run current."""

import time
from pathlib import Path

from proctor_api.clients.kube import KubeError
from proctor_api.clients.store import StoreError
from proctor_cli.runs.stored_runs import find_stored
from proctor_cli.ui import terminal
from proctor_scorer.report.addresses import FIRST_PAGE
from proctor_scorer.report.finding import opening_of
from proctor_scorer.report.folder import write_report
from proctor_scorer.report.history import read_history
from proctor_scorer.report.pages import Report
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.sources.runs.variants import read_run

PAUSE_SECONDS = 30
_FAILURES_IN_A_ROW = 10


def follow_run(reference: str, folder: Path, max_error_share: float) -> None:
    """Returns once the run has ended or was deleted, and its last state is written."""
    # By its UID, since another run may take its name meanwhile.
    run = find_stored(reference, wait=True).plan.run
    written: dict[str, str] = {}
    told, failures = "", 0
    while True:
        try:
            # Asked before the records are read, so that the last report lacks none.
            found = find_stored(f"{run.namespace}/{run.name}/{run.uid}")
            is_going = found.live is not None and not found.live.has_ended
            variants = read_run(found.store, found.plan)
            results = score(variants, max_error_share)
            report = Report(variants, results, read_history(found.store, found.plan), is_followed=is_going)
            written, failures = write_report(report, folder, written=written), 0
        except (StoreError, KubeError) as error:
            if (failures := failures + 1) == _FAILURES_IN_A_ROW:
                raise
            terminal.note(f"The report is not current, and will be tried again. {error}")
        else:
            if not told:
                terminal.say(str(folder / FIRST_PAGE))
            if (headline := opening_of(results).headline) != told:
                terminal.note(told := headline)
            if not is_going:
                return
        time.sleep(PAUSE_SECONDS)
