"""Reads a rubric verifier's counts, and decides whether a grading stands."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from proctor_api.evidence.metering import REFUSALS, Exchange, Failure, explain
from proctor_api.ledger.records import Rubric
from proctor_api.reading.loose_json import parse, value_at

ITEMS_FILE = "tests/rubrics.json"
RESULTS_FILE = "evaluation_results.json"
FILE_LIMIT_BYTES = 8 << 20
_COUNTS = ("num_rubrics", "num_passed", "num_unscored")
# Not those that follow from what was asked, such as an answer too long for the judge.
_TROUBLE = (Failure.NO_CREDIT, Failure.ACCOUNT_LIMIT, Failure.RATE_LIMITED, Failure.UNAVAILABLE)
_LEAST_SILENCE_SECONDS = 5


class Flaw(NamedTuple):
    cause: str
    message: str
    may_pass: bool  # whether another grading could be free of it


class Assessment(NamedTuple):
    rubric: Rubric | None
    flaw: Flaw | None = None


def _read(path: Path) -> object:
    try:
        with path.open("rb") as file:
            return parse(file.read(FILE_LIMIT_BYTES))
    except OSError:
        return None


def count_items(task_folder: Path) -> int | None:
    """None if the task lists none."""
    items = _read(task_folder / ITEMS_FILE)
    return len(items) if isinstance(items, list) and items else None


def read_results(verifier_folder: Path) -> object:
    """None if there is no such file. One that cannot be read has no counts."""
    path = verifier_folder / RESULTS_FILE
    return (_read(path) or {}) if path.exists() else None


def judge_error(requests: Sequence[Exchange]) -> str | None:
    """Why a question went unanswered, if it was not itself to blame. Many verifiers take that for a "no"."""
    lines = sorted((line for line in requests if line.inference), key=lambda line: line.ended_at)
    # After an earlier refusal, a verifier may well have turned to another model or API.
    if lines and lines[-1].failure in (*_TROUBLE, *REFUSALS):
        return f"The judge's last request failed. {explain(lines[-1])}"
    answered = {line.request_digest for line in lines if not (line.failure in _TROUBLE or line.unanswered)}
    # A verifier that has heard enough leaves its other requests open, but not for long.
    patience = max([_LEAST_SILENCE_SECONDS, *(2 * line.seconds for line in lines if line.worked)])
    for line in reversed([line for line in lines if line.request_digest not in answered]):
        if line.failure in _TROUBLE:
            return f"A request to the judge was never answered. {explain(line)}"
        if line.unanswered and line.seconds > patience:
            return f"The judge was silent for {line.seconds:.0f} s, and never answered that request."
    return None


def assess(results: object, reward: float | None, items: int | None, requests: Sequence[Exchange]) -> Assessment:
    """`items` is None unless the benchmark has a rubric rule. `requests` are this grading's, to the judge.

    Whether a flaw may pass never depends on how many items were met: that would keep the best of several gradings.
    """
    rubric, error = _rubric_of(results), judge_error(requests)
    if rubric and items not in (None, rubric.items):
        message = f"{RESULTS_FILE} counts {rubric.items} items, but {ITEMS_FILE} lists {items}. Mend the verifier."
        return Assessment(None, Flaw("InvalidRubric", message, may_pass=False))
    if rubric and rubric.unscored:
        message = f"The judge left {rubric.unscored} of {rubric.items} rubric items unscored. "
        message += error or "See verifier/test-stdout.txt."
        return Assessment(rubric, Flaw("UnscoredRubricItems", message, may_pass=True))
    if error:
        return Assessment(None, Flaw("JudgeFailed", error, may_pass=True))
    if rubric:
        return Assessment(rubric)
    if items is None or reward is None:
        return Assessment(None)
    if results is None and reward == 0 and not requests:
        # This is how a verifier says that there was no answer to judge.
        return Assessment(Rubric(items=items, met=0, unscored=0))
    message = f"The verifier must write {RESULTS_FILE}, with {', '.join(_COUNTS)} as whole numbers that add up."
    return Assessment(None, Flaw("NoRubric" if results is None else "InvalidRubric", message, may_pass=False))


def _rubric_of(results: object) -> Rubric | None:
    found = [value_at(results, name) for name in _COUNTS]
    counts = [count for count in found if type(count) is int and count >= 0]
    if len(counts) < len(_COUNTS):
        return None
    items, met, unscored = counts
    return Rubric(items=items, met=met, unscored=unscored) if items >= max(1, met + unscored) else None
