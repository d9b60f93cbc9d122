"""The scorer Job's last step: the report, beside the run's results."""

import sys
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import batched
from typing import Protocol

from proctor_api.base import Document
from proctor_api.clients.store import Objects, read_if_sound
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.plans.plan import Plan
from proctor_api.results.document import Results
from proctor_scorer.attempts import Variant
from proctor_scorer.report import addresses
from proctor_scorer.report.history import read_history
from proctor_scorer.report.pages import Page, Report
from proctor_scorer.report.trials import FILE_LIMIT_MIB

# The run is Complete only when its Job has ended, and that has an hour in all.
TIME_LIMIT_SECONDS = 15 * 60
_WRITERS = 8
_PAGES_HELD = 64
_CONTENTS = "contents.json"
_WITHDRAWN = b"<!doctype html><title>Proctor</title><p>The run was scored again. Make its report with proctor report.\n"


class PartlyReadObjects(Objects, Protocol):
    def get(self, key: str, limit: int | None = None) -> bytes | None: ...


class Contents(Document):
    """The attempts' pages that are there, each with the digest of what it was made from."""

    pages: dict[str, str]


def store_report(
    store: PartlyReadObjects,
    plan: Plan,
    variants: Sequence[Variant],
    results: Results,
    clock: Callable[[], float] = time.monotonic,
) -> None:
    """Never raises. The scores are stored by now, and a Job that failed would keep the run from completing."""
    deadline = clock() + TIME_LIMIT_SECONDS
    try:
        bounded = [replace(variant, read=partial(store.get, limit=(FILE_LIMIT_MIB << 20) + 1)) for variant in variants]
        folder = layout.report_folder(plan.run)
        with _first_page_withdrawn_on_failure(store, folder):
            report = Report(bounded, results, read_history(store, plan))
            written = _store_first_page(store, folder, report)
        _store_other_pages(store, folder, report, written, lambda: clock() < deadline)
    except Exception as error:
        if not isinstance(error, ProctorError):
            traceback.print_exc()
        print(f"The report is unfinished, and `proctor report` can make it: {error}", file=sys.stderr)


@contextmanager
def _first_page_withdrawn_on_failure(store: Objects, folder: str) -> Iterator[None]:
    """After a repair, the page that is there would go on showing the earlier scores."""
    try:
        yield
    except Exception:
        if store.get(f"{folder}/{addresses.FIRST_PAGE}") is not None:
            store.put(f"{folder}/{addresses.FIRST_PAGE}", _WITHDRAWN)
        raise


def _put_if_changed(store: Objects, key: str, data: bytes) -> None:
    if store.get(key) != data:
        store.put(key, data)


def _put_overview(store: Objects, folder: str, report: Report, written: dict[str, str]) -> None:
    _put_if_changed(store, f"{folder}/{_CONTENTS}", Contents(pages=dict(sorted(written.items()))).encode())
    first_page = report.first_page(unwritten=report.attempt_count - len(written))
    _put_if_changed(store, f"{folder}/{addresses.FIRST_PAGE}", first_page)


def _store_first_page(store: Objects, folder: str, report: Report) -> dict[str, str]:
    """Before the others, so that it is true even if the Job is killed. Returns the attempts' pages that still hold."""
    earlier = _contents(store, f"{folder}/{_CONTENTS}")
    written = {page.path: page.inputs for page in report.attempt_pages() if earlier.get(page.path) == page.inputs}
    _put_overview(store, folder, report, written)
    return written


def _store_other_pages(
    store: Objects, folder: str, report: Report, written: dict[str, str], has_time: Callable[[], bool]
) -> None:
    def put(page: Page) -> None:
        if has_time():
            store.put(f"{folder}/{page.path}", page.make())
            written[page.path] = page.inputs

    for page in report.summary_pages():
        _put_if_changed(store, f"{folder}/{page.path}", page.make())
    if len(written) == report.attempt_count:
        return
    try:
        with ThreadPoolExecutor(_WRITERS) as pool:
            for batch in batched((page for page in report.attempt_pages() if page.path not in written), _PAGES_HELD):
                list(pool.map(put, batch))
                if len(written) < report.attempt_count and not has_time():
                    raise ProctorError(f"its attempts' pages took more than {TIME_LIMIT_SECONDS // 60} minutes.")
    finally:
        _put_overview(store, folder, report, written)


def _contents(store: Objects, key: str) -> dict[str, str]:
    contents = read_if_sound(store, key, Contents)
    return contents.pages if contents else {}
