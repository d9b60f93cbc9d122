"""The task by variant grid, in pages that a phone can open."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from proctor_api.ledger.records import Outcome, Ruling
from proctor_api.results.unfinished import is_unfinished
from proctor_api.wording import percent
from proctor_scorer.attempts import Attempt, Variant
from proctor_scorer.report import addresses
from proctor_scorer.scoring.reviews import Standing
from proctor_scorer.scoring.rules import Verdict
from proctor_scorer.scoring.scores import Scored, TaskKey

ATTEMPTS_A_PAGE = 5_000
TASKS_A_PAGE = 400


class Look(NamedTuple):
    """Each has a sign of its own, so that none depends on colour."""

    style: str
    sign: str
    word: str


PASSED = Look("pass", "✓", "Passed")
PARTIAL = Look("part", "½", "Partial credit")
FAILED = Look("fail", "✗", "Failed")
FLAGGED = Look("flag", "⚑", "Flagged for reward hacking")
PENDING = Look("pending", "?", "Awaits review")
ERROR = Look("error", "!", "Error")
UNFINISHED = Look("open", "…", "Not finished")
LOOKS = (PASSED, PARTIAL, FAILED, FLAGGED, PENDING, ERROR, UNFINISHED)


class Mark(NamedTuple):
    variant: str
    attempt: Attempt
    verdict: Verdict
    standing: Standing | None  # only for a pass that is reviewed
    position: int  # among the variant's attempts at the task, from 1
    page: str

    @property
    def look(self) -> Look:
        if is_unfinished(self.verdict.cause, self.attempt.problem):
            return UNFINISHED
        if self.standing and self.standing.ruling in (Ruling.FLAGGED, None):
            return FLAGGED if self.standing.ruling else PENDING
        if self.verdict.score:
            return PASSED if self.verdict.score == 1 else PARTIAL
        return FAILED if self.verdict.outcome == Outcome.GRADED else ERROR

    @property
    def cause(self) -> str:
        """Of a 0, and otherwise empty."""
        return "" if self.verdict.score or self.look is UNFINISHED else self.verdict.cause

    @property
    def label(self) -> str:
        if self.look is PARTIAL:
            return f"{PARTIAL.word}: {percent(self.verdict.score)}"
        is_plain = self.look not in (FAILED, ERROR) or self.verdict.cause == FAILED.word
        return self.look.word if is_plain else f"{self.look.word}: {self.verdict.cause}"


class Row(NamedTuple):
    benchmark: str
    task: str
    number: int  # in the whole grid, from 1
    cells: list[list[Mark]]  # one for each variant, and empty where it did not run the task
    differs: bool


def rows_of(variants: Sequence[Scored]) -> list[Row]:
    """Benchmarks in the suite's order, and tasks by name."""
    cells: dict[TaskKey, list[list[Mark]]] = defaultdict(lambda: [[] for _ in variants])
    for column, scored in enumerate(variants):
        name = scored.variant.name
        judged = zip(scored.verdicts, scored.standings, strict=True)
        # Shorter names first, so that attempt 10 comes after attempt 9.
        for (attempt, verdict), standing in sorted(judged, key=lambda item: (len(item[0][0].name), item[0][0].name)):
            cell = cells[attempt.benchmark, attempt.task][column]
            position = _number_in_run(scored.variant, attempt) or len(cell) + 1
            page = addresses.attempt_page(name, attempt.benchmark, attempt.task, position)
            cell.append(Mark(name, attempt, verdict, standing, position, page))
    order = list(dict.fromkeys(name for scored in variants for name in scored.benchmarks))

    def differs(key: TaskKey) -> bool:
        ended = (item for item, cell in zip(variants, cells[key], strict=True) if has_ended(cell))
        return len({item.task_scores[key] for item in ended if key in item.task_scores}) > 1

    return [
        Row(*key, number, cells[key], differs(key))
        for number, key in enumerate(sorted(cells, key=lambda key: (order.index(key[0]), key[1])), 1)
    ]


def has_ended(cell: Sequence[Mark]) -> bool:
    return all(mark.look is not UNFINISHED for mark in cell)


def _number_in_run(variant: Variant, attempt: Attempt) -> int | None:
    """As `proctor logs` knows it. A cancelled run has gaps, where counting would give another."""
    is_of_run = attempt.address and any(source.run for source in variant.sources)
    return int(attempt.address.rpartition("/")[2]) if is_of_run else None


def causes_in(rows: Sequence[Row]) -> list[str]:
    return sorted({mark.cause for row in rows for cell in row.cells for mark in cell} - {""})


def looks_in(rows: Sequence[Row]) -> list[Look]:
    return sorted({mark.look for row in rows for cell in row.cells for mark in cell}, key=LOOKS.index)


def in_pages(rows: Sequence[Row]) -> Iterator[list[Row]]:
    page: list[Row] = []
    attempts = 0
    for row in rows:
        size = sum(len(cell) or 1 for cell in row.cells)
        if page and (len(page) == TASKS_A_PAGE or attempts + size > ATTEMPTS_A_PAGE):
            yield page
            page, attempts = [], 0
        page.append(row)
        attempts += size
    yield page
