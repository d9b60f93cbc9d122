"""What an attempt's page says."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from proctor_api.ledger.annotations import Annotation
from proctor_api.ledger.records import Record, Usage
from proctor_api.wording import dollars, percent, seconds
from proctor_scorer.attempts import Attempt, Try, Variant
from proctor_scorer.report.drawing import tokens
from proctor_scorer.report.grid import UNFINISHED, Mark
from proctor_scorer.report.method import Fact, fact, moment
from proctor_scorer.report.trials import OUTPUT_LIMIT, PARSING, File, Folder, read_verifier_output
from proctor_scorer.scoring.same_task import record_of_attempt

_NOT_MEASURED = "not measured"
_ANNOTATED = {
    "ruling": "ruling",
    "reason": "reason",
    "human_interventions": "interventions",
    "review_corrections": "review corrections",
    "useful_result_time_minutes": "minutes to a useful result",
    "repair_note": "repair note",
}


class Event(NamedTuple):
    """A try, a regrade or a review."""

    what: str
    ending: str
    message: str
    cost: str
    evidence: str


def figures_of(mark: Mark) -> list[tuple[str, str]]:
    deciding = mark.attempt.deciding
    cost, timing = deciding.seen.usage.cost_usd, deciding.seen.timing
    return [
        ("Score", "none yet" if mark.look is UNFINISHED else percent(mark.verdict.score)),
        ("Verifier's reward", "none" if deciding.reward is None else f"{deciding.reward:g}"),
        ("Cost", _NOT_MEASURED if cost is None else dollars(cost)),
        ("Agent time", _NOT_MEASURED if timing.agent_seconds is None else seconds(timing.agent_seconds)),
        ("Task time", _NOT_MEASURED if timing.task_seconds is None else seconds(timing.task_seconds)),
        *([("Provider wait", seconds(timing.provider_wait_seconds))] if timing.provider_wait_seconds else []),
    ]


def warnings_of(attempt: Attempt) -> list[str]:
    deciding = attempt.deciding
    partial = "" if deciding.has_evidence else "Its evidence was not uploaded in full."
    return [*filter(None, (attempt.problem, _message(deciding), partial)), *fact("", deciding.seen.warnings).lines]


def facts_of_attempt(mark: Mark, folder: Folder) -> list[Fact]:
    attempt, seen = mark.attempt, mark.attempt.deciding.seen
    rubric, origin = seen.rubric, attempt.deciding.origin
    return [
        fact("Attempt", [attempt.address or attempt.name]),
        fact("Reused from", [f"{origin.run.name}/{origin.run.uid}: {origin.work}"] if origin else []),
        fact("Outcome", [mark.verdict.outcome]),
        fact("The agent", [seen.agent_ending] if seen.agent_ending else []),
        fact("Rewards", [f"{name}: {value:g}" for name, value in seen.rewards.items()]),
        fact("Rubric", [f"{rubric.met} of {rubric.items} items met, {rubric.unscored} unscored"] if rubric else []),
        fact("Tokens", [*_tokens(seen.usage)] or [_NOT_MEASURED]),
        fact("Raw evidence", [folder.address or "none"]),
    ]


def facts_of_record(variant: Variant, mark: Mark, folder: Folder) -> list[Fact]:
    """By the names of the protocol's fields, as same-task.json has them."""
    with PARSING:
        record = record_of_attempt(replace(variant, read=folder.reread), mark.attempt, mark.verdict, mark.standing)
    elsewhere = {"variant", "benchmark", "task", "attempt", "annotations", "missing", "raw_evidence_path"}
    fields = record.model_dump(exclude=elsewhere)
    return [
        *(fact(name, [_spelled(value)]) for name, value in fields.items()),
        fact("missing", [", ".join(record.missing) or "nothing"]),
    ]


def facts_of_annotations(attempt: Attempt) -> list[Fact]:
    return [Fact(f"{moment(item.made_at)} {item.by}", [*_entries(item)]) for item in attempt.annotations]


def events_of(variant: Variant, attempt: Attempt) -> list[Event]:
    """Empty where one try is all that there was."""
    tries = [
        *(("Discarded try", item) for item in attempt.discarded),
        ("Deciding try", attempt.first_grading or attempt.deciding),
        *((f"Regrade {number}", item) for number, item in enumerate(attempt.regrades, 1)),
        *((f"Review {number}", item) for number, item in enumerate(attempt.reviews, 1)),
    ]
    return [_event(what, item, Folder(variant, item.location)) for what, item in tries if len(tries) > 1]


def regraded_output(variant: Variant, attempt: Attempt) -> File | None:
    """Of the regrade that counts."""
    regrade = attempt.counting_regrade
    return read_verifier_output(Folder(variant, regrade.location), OUTPUT_LIMIT) if regrade else None


def _event(what: str, item: Try, folder: Folder) -> Event:
    judgement = item.seen.judgement
    cost = (item.seen.verifier_usage or Usage() if what.startswith("Regrade") else item.seen.usage).cost_usd
    if judgement:
        ending = str(judgement.ruling)
    else:
        ending = f"{item.cause or 'Unknown'} ({item.outcome})" if item.reward is None else f"reward {item.reward:g}"
    return Event(what, ending, _message(item), "n/a" if cost is None else dollars(cost), folder.address)


def _message(item: Try) -> str:
    return item.seen.message if isinstance(item.seen, Record) else ""


def _tokens(usage: Usage) -> Iterator[str]:
    for kind, name in tokens.KINDS.items():
        if (count := getattr(usage, kind)) is not None:
            yield f"{count:,} {name.lower()}"


def _entries(annotation: Annotation) -> Iterator[str]:
    for field, name in _ANNOTATED.items():
        if (value := getattr(annotation, field)) is not None:
            yield f"{name}: {value}"


def _spelled(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return moment(value)
    return "not known" if value is None else f"{value:,.4g}" if isinstance(value, float) else str(value)
