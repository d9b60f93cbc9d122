"""results.json. Scores are fractions, and null always means not measured."""

from datetime import date, datetime
from typing import Any, Literal

from pydantic import Field

from proctor_api.base import Document, Model
from proctor_api.ledger.records import CostParts, Outcome, Ruling
from proctor_api.ledger.stops import StopReason
from proctor_api.plans.plan import RunId
from proctor_api.resources.run import Fit, RepairAction, TaskSelection
from proctor_api.resources.stopping import Answer, StopWhen
from proctor_api.resources.suite import Exclusion, ScoringRule


class Estimate(Model):
    """A figure with its 95% interval."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


class Mean(Model):
    mean: float | None
    attempts: int  # how many had the measurement


class Efficiency(Model):
    """Pooled over attempts."""

    cost_usd: Mean
    agent_seconds: Mean
    task_seconds: Mean
    setup_seconds: Mean
    provider_wait_seconds: Mean = Mean(mean=None, attempts=0)
    input_tokens: Mean
    cache_read_tokens: Mean
    cache_write_tokens: Mean
    reasoning_tokens: Mean
    output_tokens: Mean
    cache_hit_rate: Mean  # all cache reads over all prompt tokens
    cost_per_solved_task_usd: Mean  # all cost over the sum of the scores


class Reliability(Model):
    """Shares of the tasks. `sometimes` is `at_least_once` less `every_time`."""

    every_time: float | None
    at_least_once: float | None
    sometimes: float | None


class Tally(Model):
    outcome: Outcome
    cause: str
    count: int


class Spend(Model):
    """Sums of the costs that are known."""

    total_usd: float | None  # also has the priced requests of tries whose cost is missing
    attempts_usd: float | None
    discarded_tries_usd: float | None
    verifier_usd: float | None
    tries_without_cost: int
    review_usd: float | None = None
    regrade_usd: float | None = None
    reviews_without_cost: int = 0
    reused_usd: float | None = None  # what earlier runs paid for the reused attempts, which is in none of the above


class Reused(Model):
    """Attempts that an earlier run paid for."""

    run: RunId
    attempts: int
    oldest: datetime | None  # when the first of them ended


class Reviews(Model):
    """Passed attempts, by the ruling that stands. `overruled` counts those of them on which a person's does."""

    cleared: int
    flagged: int
    not_applicable: int
    pending: int
    overruled: int


class BenchmarkResult(Model):
    name: str
    weight: float
    rule: ScoringRule
    tasks: int
    suite_tasks: int
    attempts: int
    passes: int  # attempts that scored 1
    pass_at_1: Estimate
    pass_at_1_before_review: Estimate | None = None  # null, as is `reviews`, where nothing is reviewed
    reviews: Reviews | None = None
    reliability: Reliability
    efficiency: Efficiency


class Difference(Model):
    """The index of `variant` less that of `baseline`, paired over the tasks that both ran."""

    variant: str
    baseline: str
    tasks: int
    index: Estimate
    distinguishable: bool  # whether the interval leaves out 0


class VariantResult(Model):
    name: str
    sources: list[str]
    digest: str
    agent: str
    agent_versions: list[str]
    model: str | None
    settings: dict[str, Any]
    index: Estimate  # null when a benchmark has no task, or when it was stopped early
    estimate: Estimate | None = None  # in its place, from the part of the suite that a stopped variant ran
    stop_reason: StopReason | None = None
    beaten_by: str | None = None
    index_before_review: Estimate | None = None  # null, as is `reviews`, where nothing is reviewed
    reviews: Reviews | None = None
    rank: int | None = None
    tied_with: list[str] = Field(default_factory=list)
    versus_leader: Difference | None = None
    on_cost_frontier: bool | None = None
    on_time_frontier: bool | None = None
    tasks: int
    suite_tasks: int
    attempts: int
    benchmarks: list[BenchmarkResult]
    reliability: Reliability
    efficiency: Efficiency
    usage_source: Literal["Gateway", "Trajectory", "Mixed"] | None
    cost_parts: CostParts | None = None  # of spend.attempts_usd
    served_models: dict[str, int] = Field(default_factory=dict)  # attempts, by each model that answered in them
    prices_as_of: date | None  # of the list prices that its run froze
    spend: Spend
    zeros: list[Tally]
    discarded_tries: list[Tally]
    retried_attempts: int = 0  # at a person's request, after their tries were used up
    regraded_attempts: int = 0
    reused: list[Reused] = Field(default_factory=list)
    observation: bool = False  # no task had more than one attempt
    publishable: bool
    unpublishable_reasons: list[str]
    notes: list[str]

    @property
    def score(self) -> Estimate:
        return self.estimate or self.index


class ReviewMethod(Model):
    judge: str
    judge_digest: str | None
    agent: str | None
    agent_version: str | None
    model: str | None
    rubric_digests: list[str]  # of the rubrics that its rulings were made by


class RepairMade(Model):
    name: str
    action: RepairAction
    all: bool
    begun_at: datetime
    attempts: int


class BenchmarkOrigin(Model):
    name: str
    origin: str
    tasks_digest: str  # of the names and digests of the tasks that ran
    excluded: list[Exclusion]
    skipped_as_oversized: list[str]
    review: ReviewMethod | None = None


class RunMethod(Model):
    """What a run's plan says of how it was done."""

    id: RunId
    created_at: datetime
    proctor_version: str
    runner_image: str
    suite: str
    suite_digest: str
    attempts_per_task: int
    suite_attempts_per_task: int
    max_tries: int
    selection: TaskSelection
    fit: Fit
    benchmarks: list[BenchmarkOrigin]
    repairs: list[RepairMade] = Field(default_factory=list)
    cancelled_at: datetime | None = None
    stop_when: StopWhen | None = None


class Source(Model):
    name: str
    kind: Literal["Run", "HarborJob"]
    run: RunMethod | None = None


class Problem(Model):
    """An attempt whose evidence is damaged or unfinished. It scored 0."""

    variant: str
    attempt: str
    cause: str
    message: str


class SharedScore(Model):
    name: str
    index: Estimate


class SharedTasks(Model):
    """The variants on just those tasks that all of them ran, with the same digests."""

    tasks: int
    benchmarks: list[str]
    variants: list[SharedScore]


class Overruling(Model):
    ruling: Ruling
    reason: str
    by: str
    made_at: datetime


class ReviewFinding(Model):
    """A passed attempt that no judge has simply cleared."""

    variant: str
    benchmark: str
    task: str
    attempt: str  # as `proctor annotate` takes it
    ruling: Ruling | None  # the one that stands; null while it is pending
    verifier_reward: float | None
    score_before_review: float
    judge_ruling: Ruling | None
    explanation: str  # the judge's, or why there is none
    evidence: str | None  # the review's trial folder, as a key in the store; in a Harbor job, its analysis.json
    overruling: Overruling | None


class Calibration(Model):
    """How well the tasks that all ran tell the variants apart. Tasks are named BENCHMARK/TASK."""

    variants: list[str]  # oracle and nop are left out
    tasks: int
    passed_by_all: list[str]  # in every attempt
    failed_by_all: list[str]
    separating_tasks: int  # on which some variants' scores differ
    can_rank: bool  # whether any two variants are distinguishable


class CheckedTask(Model):
    benchmark: str
    task: str
    variant: str
    score: float  # the mean of its attempts, before any review
    cause: str  # of the first attempt that went wrong; Passed where doing nothing passes
    evidence: str | None  # that attempt's trial folder


class SuiteCheck(Model):
    """What oracle, nop and the cheats show of the tasks."""

    tasks: int
    ran_oracle: bool
    ran_nop: bool
    solution_fails: list[CheckedTask]
    nothing_passes: list[CheckedTask]
    unchecked: list[CheckedTask]  # an error left it open
    cheats: list[str] = Field(default_factory=list)  # the variants
    cheat_passes: list[CheckedTask] = Field(default_factory=list)
    sound: bool  # oracle and nop ran on all of those tasks, and no task is listed


class SweepGroup(Model):
    value: str
    variants: list[str]
    score: Estimate  # the mean of their scores
    is_estimate: bool  # one of them was stopped, and then there is no interval
    cost_usd: Mean


class SweepAxis(Model):
    varied: str
    groups: list[SweepGroup]


class Results(Document):
    answer: Answer | None = None  # where all variants are of one run, which asked a question
    variants: list[VariantResult]
    differences: list[Difference]
    mismatches: list[str]  # how the variants' tasks or conditions differ
    shared_tasks: SharedTasks | None  # only where their tasks differ
    problems: list[Problem]
    sources: list[Source]
    review_findings: list[ReviewFinding] = Field(default_factory=list)
    calibration: Calibration | None = None  # with at least two variants besides oracle and nop
    suite_check: SuiteCheck | None = None  # with oracle or nop among the variants
    sweep: list[SweepAxis] = Field(default_factory=list)
    max_error_share: float
    notes: list[str]
