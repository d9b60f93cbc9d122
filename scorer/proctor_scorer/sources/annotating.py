"""Checks what a person wants to add to an attempt, and appends it to a run."""

from collections.abc import Sequence
from itertools import count

from proctor_api.clients.store import Objects
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.ledger.annotations import Annotation
from proctor_api.ledger.records import Ruling
from proctor_api.plans.plan import AttemptId, Plan, RunId
from proctor_api.wording import some_of
from proctor_scorer.attempts import Attempt


def attempt_named(plan: Plan, name: str) -> AttemptId:
    """VARIANT/BENCHMARK/TASK/NUMBER. Any part but the first may be left out where that leaves no doubt."""
    variant, *rest = name.split("/")
    found = [item for item in plan.attempts() if item.variant == variant and _is_within(rest, [*map(str, item[1:])])]
    if len(found) == 1:
        return found[0]
    if found:
        raise ProctorError(f"{name} could be any of {some_of(map(str, found))}. Name one of them.")
    raise ProctorError(
        f"The run has no attempt {name}. Write VARIANT/BENCHMARK/TASK/NUMBER, such as {next(plan.attempts())}. "
        "`proctor score --same-task` lists them."
    )


def _is_within(parts: Sequence[str], whole: Sequence[str]) -> bool:
    remaining = iter(whole)
    return all(part in remaining for part in parts)


def check_applies(annotation: Annotation, attempt: Attempt, has_passed: bool) -> None:
    """An entry that could have no effect is refused, since none can be taken back."""
    name = attempt.address
    if attempt.problem:
        raise ProctorError(f"{name} has not finished. {attempt.problem} Annotate it once it has a result.")
    if annotation.ruling and not has_passed:
        raise ProctorError(f"{name} did not pass its verifier, so there is no ruling to overrule. It scores 0.")
    flagged_before = any(item.ruling == Ruling.FLAGGED for item in attempt.annotations)
    if annotation.ruling == Ruling.CLEARED and not attempt.review.judgement and not flagged_before:
        raise ProctorError(
            f"No judge has ruled on {name}, and a person cannot clear a pass in its place. "
            + (attempt.review.obstacle + " " if attempt.review.obstacle else "")
            + "Have it reviewed first, by `proctor regrade` or in a Harbor job by `harbor analyze`."
        )


def append_annotation(store: Objects, run: RunId, annotation: Annotation) -> str:
    """Under the first free number, so that two people who write at once both succeed. Gives its key."""
    data = annotation.encode()
    for number in count(1):
        key = layout.annotation(run, number)
        # The second test finds our own write, if its answer was lost.
        if (store.get(key) is None and store.create(key, data)) or store.get(key) == data:
            break
    return key
