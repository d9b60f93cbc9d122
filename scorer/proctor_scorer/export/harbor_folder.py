"""Writes a run's evidence as a Harbor job folder."""

import json
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from pathlib import Path
from typing import Protocol

from proctor_api.base import Document
from proctor_api.clients.store import Objects
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.ledger.follow_ups import History
from proctor_api.plans.plan import Plan, TryId
from proctor_api.reading.files import read_file
from proctor_api.reading.loose_json import parse_object
from proctor_api.results.document import Results
from proctor_api.results.unfinished import so_far
from proctor_scorer.export import harbor_files
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.sources.harbor_jobs import analysis
from proctor_scorer.sources.runs.folder import MIRROR, UNFINISHED, trial_file, trial_name
from proctor_scorer.sources.runs.ledger import RunLedger, read_ledger
from proctor_scorer.sources.runs.variants import variants_of_ledger
from proctor_scorer.tables.formats import csv_text, markdown
from proctor_scorer.tables.ranking import sections_of, spreadsheet_rows

_DOWNLOADERS = 16
_KEYS_HELD = 1000
# The trial gets versions of these that agree with the ledger, and the originals stay in the mirror.
_REWRITTEN = ("result.json", "config.json")
_LEDGER_KEY = re.compile(
    r"attempts/([^/]+/){5}((review|regrade)/\d+/)?record\.json|(repairs|annotations|stops)/\d+\.json|cancellation\.json"
)


class ListedObjects(Objects, Protocol):
    def sizes(self, prefix: str) -> Iterable[tuple[str, int]]: ...
    def download(self, key: str, path: Path) -> None: ...


def export_run(store: ListedObjects, plan: Plan, folder: Path) -> Results:
    try:
        _begin(folder, plan)
        ledger = read_ledger(store, plan)
        variants = variants_of_ledger(plan, ledger)
        counted = {attempt.address for variant in variants for attempt in variant.attempts}
        deciding = {
            TryId(attempt, len(history.tries) or 1): history
            for attempt, history in ledger.histories.items()
            if str(attempt) in counted
        }
        _download(store, plan, ledger, folder, deciding)
        # These are written as they were read, so that a run that goes on meanwhile leaves the export consistent.
        for key, document in _documents(plan, ledger):
            _write(folder / MIRROR / _relative(plan, key), document.encode())
        results = so_far(score(variants))
        _write_harbor_files(plan, folder, deciding, results)
        _write(folder / "results.json", results.encode())
        _write(folder / "results.csv", csv_text(spreadsheet_rows(results)).encode())
        _write(folder / "results.md", markdown(sections_of(results)).encode())
        (folder / UNFINISHED).unlink()
    except OSError as error:
        where = error.filename or folder
        raise ProctorError(f"Cannot write {where}: {error.strerror}. Mend that, or export to another folder.") from None
    return results


def _documents(plan: Plan, ledger: RunLedger) -> Iterator[tuple[str, Document]]:
    for history in ledger.histories.values():
        yield from ((layout.record(plan.run, record.work_id), record) for record in history.records)
    yield from ((layout.repair(plan.run, number), item) for number, item in enumerate(ledger.repairs, 1))
    yield from ((layout.annotation(plan.run, number), item) for number, item in enumerate(ledger.annotations, 1))
    yield from ((layout.stop(plan.run, number), item) for number, item in enumerate(ledger.stops, 1))
    if ledger.cancellation:
        yield layout.cancellation(plan.run), ledger.cancellation


def _begin(folder: Path, plan: Plan) -> None:
    """Marks the folder, so that half an export is never scored as a whole one."""
    mark = plan.run.uid.encode()
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()) and read_file(folder / UNFINISHED) != mark:
        raise ProctorError(f"{folder} is not empty. Name a new folder or an empty one.")
    _write(folder / UNFINISHED, mark)


def _objects(store: ListedObjects, plan: Plan, ledger: RunLedger) -> Iterator[tuple[str, str]]:
    """Each key, with its path below the run's folder. A reused record's evidence goes where the run's own would be."""
    yield from ((key, _relative(plan, key)) for key, _ in store.sizes(layout.run_folder(plan.run) + "/"))
    for record in (record for history in ledger.histories.values() for record in history.records if record.origin):
        there = layout.try_folder(*record.kept_in(plan.run))
        here = _relative(plan, layout.try_folder(plan.run, record.work_id))
        yield from ((key, here + key.removeprefix(there)) for key, _ in store.sizes(f"{there}/trial"))


def _download(
    store: ListedObjects, plan: Plan, ledger: RunLedger, folder: Path, deciding: dict[TryId, History]
) -> None:
    def fetch(item: tuple[str, str]) -> None:
        key, relative = item
        if {"", ".", ".."} & set(relative.split("/")):
            raise ProctorError(f"{store.url(key)} cannot be a file in {folder}, and is not Proctor's. Delete it.")
        if _LEDGER_KEY.fullmatch(relative):
            return
        place = trial_file(relative)
        at_top = place and place[0] in deciding and place[1] not in _REWRITTEN
        path = folder / trial_name(place[0]) / place[1] if place and at_top else folder / MIRROR / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        store.download(key, path)

    # A key that ends in a slash is a folder, as some S3 clients make them.
    keys = (item for item in _objects(store, plan, ledger) if not item[0].endswith("/"))
    with ThreadPoolExecutor(_DOWNLOADERS) as pool:
        for batch in batched(keys, _KEYS_HELD):
            list(pool.map(fetch, batch))


def _write_harbor_files(plan: Plan, folder: Path, deciding: dict[TryId, History], results: Results) -> None:
    for try_id, history in deciding.items():
        original = folder / MIRROR / _relative(plan, layout.trial_folder(plan.run, try_id)) / "result.json"
        result = harbor_files.trial_result(
            plan, try_id, harbor_files.standing_record(history), parse_object(read_file(original))
        )
        _write_json(folder / trial_name(try_id) / "result.json", result)
        _write_json(folder / trial_name(try_id) / "config.json", result["config"])
        if history.judgement:
            _write_json(
                folder / trial_name(try_id) / analysis.FILE, harbor_files.trial_analysis(try_id, history.judgement)
            )
    records = [record for history in deciding.values() if (record := history.grading)]
    _write_json(folder / "config.json", harbor_files.job_config(plan, folder.resolve().name))
    _write_json(folder / "result.json", harbor_files.job_result(plan, results, records))


def _relative(plan: Plan, key: str) -> str:
    return key.removeprefix(layout.run_folder(plan.run) + "/")


def _write_json(path: Path, data: object) -> None:
    _write(path, json.dumps(data, indent=1).encode() + b"\n")


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
