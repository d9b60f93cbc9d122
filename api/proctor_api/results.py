"""results.json. Scores are fractions, and null always means not measured."""

from datetime import date, datetime
from typing import Any, Literal

from pydantic import Field

from proctor_api.base import Document, Model
from proctor_api.plan import RunId
from proctor_api.records import Outcome
from proctor_api.resources.run import Fit, TaskSelection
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


class BenchmarkResult(Model):
    name: str
    weight: float
    rule: ScoringRule
    tasks: int
    suite_tasks: int
    attempts: int
    passes: int  # attempts that scored 1
    pass_at_1: Estimate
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
    index: Estimate  # null when a benchmark has no task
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
    prices_as_of: date | None  # of the list prices that its run froze
    spend: Spend
    zeros: list[Tally]
    discarded_tries: list[Tally]
    publishable: bool
    unpublishable_reasons: list[str]
    notes: list[str]


class BenchmarkOrigin(Model):
    name: str
    origin: str
    tasks_digest: str  # of the names and digests of the tasks that ran
    excluded: list[Exclusion]
    skipped_as_oversized: list[str]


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


class Results(Document):
    variants: list[VariantResult]
    differences: list[Difference]
    mismatches: list[str]  # how the variants' tasks or conditions differ
    shared_tasks: SharedTasks | None  # only where their tasks differ
    problems: list[Problem]
    sources: list[Source]
    max_error_share: float
    notes: list[str]


class TaskChange(Model):
    benchmark: str
    task: str
    baseline: float
    variant: float


class BenchmarkChange(Model):
    name: str
    tasks: int
    baseline: float
    variant: float
    difference: Estimate


class Change(Model):
    baseline: Mean
    variant: Mean
    change: float | None


class Comparison(Document):
    """What `proctor compare` gives. Every figure is of the tasks that both ran, and a change is from the baseline."""

    difference: Difference
    baseline_index: Estimate
    variant_index: Estimate
    benchmarks: list[BenchmarkChange]
    flipped: list[TaskChange]  # from the greatest loss to the greatest gain
    cost_usd: Change
    agent_seconds: Change
    task_seconds: Change
    mismatches: list[str]
    notes: list[str]
