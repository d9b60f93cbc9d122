"""What is scored, in one form whether it came from a run or from a Harbor job."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from proctor_api.base import digest_of
from proctor_api.ledger.annotations import Annotation
from proctor_api.ledger.records import Judgement, Measurements, Origin, Outcome
from proctor_api.ledger.stops import Finding, Stop
from proctor_api.plans.plan import AttemptId, Plan
from proctor_api.plans.prices import PriceTable
from proctor_api.plans.variants import PlannedVariant
from proctor_api.resources.suite import ScoringRule
from proctor_api.results.series import Baseline
from proctor_api.results.sources import Source

DIFF = "repository.diff"
NO_TRAJECTORY = "It has no trajectory, so no judge can clear it."
TIMING_BOUNDARY = "the agent's start to the verifier's end"
_PROMPT_OPTION = re.compile("prompt_template|system_prompt|instruction")


@dataclass(frozen=True, slots=True)
class Try:
    outcome: Outcome
    cause: str | None = None
    reward: float | None = None
    seen: Measurements = field(default_factory=Measurements)
    location: str = ""  # the trial's folder, as a key in the run's store or as a path
    has_evidence: bool = True
    disrupted: bool = False  # the provider ended the agent, and the verifier ran all the same
    unanswered: bool = False  # it left nothing for a judge to read
    finished_at: datetime | None = None
    origin: Origin | None = None  # if an earlier run paid for it


@dataclass(frozen=True, slots=True)
class Review:
    """A judge's latest ruling, or why there is none."""

    judgement: Judgement | None = None
    location: str = ""
    obstacle: str = ""


_NO_REVIEW = Review()


@dataclass(frozen=True, slots=True)
class Attempt:
    benchmark: str
    task: str
    name: str
    deciding: Try  # with the grading of its latest regrade, if it has one
    discarded: Sequence[Try] = ()
    problem: str | None = None  # what is wrong with its evidence
    address: str = ""  # what annotations know it by
    review: Review = _NO_REVIEW
    reviews: Sequence[Try] = ()  # every go at one, finished or not
    regrades: Sequence[Try] = ()
    first_grading: Try | None = None  # only where a regrade replaced it
    retried: bool = False
    annotations: Sequence[Annotation] = ()

    @property
    def counting_regrade(self) -> Try | None:
        graded = [item for item in self.regrades if item.reward is not None]
        return graded[-1] if graded and self.first_grading else None


@dataclass(frozen=True)
class Benchmark:
    name: str
    tasks: Mapping[str, str]  # each one's digest, which is empty where it is not known
    suite_tasks: int
    weight: float = 1
    rule: ScoringRule = ScoringRule.BINARY
    needs_review: bool = False
    excluded: frozenset[str] = frozenset()
    images: Mapping[str, str] = field(default_factory=dict)  # each task's, by digest, where they are known
    judge: PlannedVariant | None = None


@dataclass(frozen=True)
class Asked:
    """A run's question, and what was decided on it. All of the run's variants share it."""

    plan: Plan
    stops: Sequence[Stop]
    baselines: Mapping[str, Baseline]
    saved: Sequence[AttemptId]
    # A regrade, a review or a person's ruling may have changed the very scores that a decision rested on.
    was_amended: bool


@dataclass(frozen=True)
class Variant:
    """One row of the results. Every task of its benchmarks has at least one attempt."""

    name: str
    digest: str
    agent: str
    benchmarks: Sequence[Benchmark]
    attempts: Sequence[Attempt]
    sources: Sequence[Source] = ()
    agent_versions: Sequence[str] = ()
    model: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    conditions: Mapping[str, str] = field(default_factory=dict)  # what must be equal for a fair comparison
    attempts_asked: int | None = None  # for each task, by the suite
    objections: Sequence[str] = ()  # reasons not to publish that only its source can tell
    notes: Sequence[str] = ()
    prices: PriceTable | None = None  # those that its costs were recorded at
    unfinished: Sequence[Attempt] = ()  # a cancellation cut them short, so they count only toward the spend
    asked: Asked | None = None
    stop: Finding | None = None  # why it has only some of its attempts
    read: Callable[[str], bytes | None] = lambda location: None  # a file under a try's location
    locate: Callable[[str], str] = lambda location: location  # where a person finds such a file


def prompt_of(options: Mapping[str, Any], files: Sequence[Mapping[str, Any]] = ()) -> str:
    """The condition that tells which of an agent's options add to the tasks' instructions, and with what."""
    given = {name: value for name, value in options.items() if value and _PROMPT_OPTION.search(name)}
    named = [file for file in files if file.get("path") in given.values()]
    return f"changed by {', '.join(sorted(given))} ({digest_of([given, named])[:8]})" if given else "the tasks' own"
