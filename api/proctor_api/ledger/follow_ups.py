"""What may come after an attempt's tries: regrades, reviews, and the repairs and cancellations that people ask for."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic import Field

from proctor_api.base import Document
from proctor_api.ledger.annotations import Annotation
from proctor_api.ledger.records import Judgement, Outcome, Record
from proctor_api.ledger.rewards import (
    AMBIGUOUS_REWARD,
    REWARD,
    Reading,
    ambiguous_reward_message,
    by_late_keys,
    by_other_key,
    invalid_reward_message,
)
from proctor_api.plans.plan import Plan
from proctor_api.plans.variants import PlannedVariant
from proctor_api.resources.run import RepairAction


class Repair(Document):
    """A request from spec.repairs, with the attempts that it took up."""

    name: str
    action: RepairAction
    all: bool = False
    begun_at: datetime
    # By attempt, how many tries, regrades or reviews it had by then. It may lose maxTries more from there.
    after: dict[str, int] = Field(default_factory=dict)
    skipped: int = 0
    cancels: bool = False  # what the repairs before it have left undone stays undone
    set_aside: dict[str, list[str]] = Field(default_factory=dict)  # by attempt, what the cancelled one had finished
    judges: list[PlannedVariant] = Field(default_factory=list)  # those that the plan lacks, or that replace its own
    reward_keys: dict[str, str] = Field(default_factory=dict)  # by benchmark; the suite was given them mid-run
    excused: list[str] = Field(default_factory=list)  # attempts for whose verifier errors the run stalls no longer
    excused_limits: list[str] = Field(default_factory=list)  # work whose death by an imposed limit holds no more
    is_early: bool = False  # begun to end a stall, before the run had finished


def late_reward_keys(repairs: Sequence[Repair], benchmark: str) -> list[str]:
    return [repair.reward_keys[benchmark] for repair in repairs if benchmark in repair.reward_keys]


def with_late_reward(record: Record, repairs: Sequence[Repair]) -> Record:
    """As it would have been written, had the key been there."""
    if record.cause != AMBIGUOUS_REWARD:
        return record
    reading = Reading(record.rewards, is_ambiguous=True)
    return _with_reading(record, by_late_keys(reading, late_reward_keys(repairs, record.benchmark)))


def with_reward_key(record: Record, key: str | None) -> Record:
    """As a run whose suite has this key would have written it. Not for a task of several steps."""
    has_numbers = record.outcome == Outcome.GRADED or record.cause in (AMBIGUOUS_REWARD, "InvalidReward")
    return (
        _with_reading(record, by_other_key(record.rewards, key)) if key and has_numbers and record.rewards else record
    )


def _with_reading(record: Record, reading: Reading) -> Record:
    outcome, numbers = Outcome.VERIFIER_ERROR, dict(reading.numbers)
    if reading.reward is not None:
        outcome, cause, message = Outcome.GRADED, None, ""
    elif reading.is_ambiguous:
        cause, message = AMBIGUOUS_REWARD, ambiguous_reward_message(numbers)
    else:
        cause, message = "InvalidReward", invalid_reward_message(numbers.get(REWARD, numbers))
    ending = {"outcome": outcome, "cause": cause, "message": message}
    return record.model_copy(update={**ending, "reward": reading.reward, "rewards": numbers})


def with_late_judges(plan: Plan, repairs: Sequence[Repair]) -> Plan:
    late = [judge for repair in repairs for judge in repair.judges]
    latest = {judge.name: judge for judge in (*plan.judges, *late)}
    return plan.model_copy(update={"judges": list(latest.values())}) if late else plan


class Cancellation(Document):
    cancelled_at: datetime


@dataclass(frozen=True, slots=True)
class History:
    """An attempt's records, each kind in its order. The follow-ups are all of the last try."""

    tries: Sequence[Record] = ()
    regrades: Sequence[Record] = ()
    reviews: Sequence[Record] = ()
    annotations: Sequence[Annotation] = ()  # those that came along when it was reused

    @property
    def records(self) -> list[Record]:
        return [*self.tries, *self.regrades, *self.reviews]

    @property
    def grading(self) -> Record | None:
        """The record whose reward counts: the latest regrade that gave one, however low, or else the last try."""
        regraded = (record for record in reversed(self.regrades) if record.outcome == Outcome.GRADED)
        return next(regraded, self.tries[-1] if self.tries else None)

    @property
    def judgement(self) -> Judgement | None:
        """The latest."""
        return next((judgement for record in reversed(self.reviews) if (judgement := judgement_in(record))), None)


def judgement_in(review: Record) -> Judgement | None:
    return review.judgement if review.outcome == Outcome.GRADED else None
