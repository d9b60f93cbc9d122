"""A run's frozen plan: all that defines the experiment, written once when the run starts."""

import hashlib
from collections.abc import Iterator
from datetime import datetime
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple, Self

from pydantic import Field

from proctor_api.base import Document, Model
from proctor_api.plans.prepared import PreparedBenchmark, PreparedTask
from proctor_api.plans.prices import PriceTable
from proctor_api.plans.sandboxes import SandboxSettings, WallSettings
from proctor_api.plans.variants import PlannedVariant
from proctor_api.resources.gates import Against, GateChecks
from proctor_api.resources.run import Fit, PodSettings, TaskSelection
from proctor_api.resources.stopping import StopWhen

# Harbor lets such an agent run for ever, but every Pod needs a deadline.
DEFAULT_AGENT_TIMEOUT_SECONDS = 8 * 3600


class RunId(Model):
    namespace: str = Field(description="The EvalRun's namespace.")
    name: str = Field(description="The EvalRun's name.")
    uid: str = Field(description="The EvalRun's UID, which tells it from other runs of the same name.")

    @classmethod
    def of(cls, evalrun: dict[str, Any]) -> Self:
        """One that restores a deleted run goes by that run's UID."""
        return cls.model_validate(
            evalrun["metadata"] | {"uid": evalrun["spec"].get("restores") or evalrun["metadata"]["uid"]}
        )


class AttemptId(NamedTuple):
    variant: str
    benchmark: str
    task: str
    number: int  # from 1

    def __str__(self) -> str:
        return f"{self.variant}/{self.benchmark}/{self.task}/{self.number}"


class TryId(NamedTuple):
    attempt: AttemptId
    number: int  # from 1

    def __str__(self) -> str:
        return f"{self.attempt}/{self.number}"

    @classmethod
    def parse(cls, text: str) -> Self:
        variant, benchmark, task, attempt, number = text.split("/")
        return cls(AttemptId(variant, benchmark, task, int(attempt)), int(number))


class FollowUpKind(StrEnum):
    REVIEW = "review"
    REGRADE = "regrade"


class FollowUpId(NamedTuple):
    """One Pod's go at reviewing or regrading a try that has ended."""

    try_id: TryId
    kind: FollowUpKind
    number: int  # from 1

    def __str__(self) -> str:
        return f"{self.try_id}/{self.kind}/{self.number}"

    @property
    def attempt(self) -> AttemptId:
        return self.try_id.attempt


# What one Pod does, and one record ends.
type WorkId = TryId | FollowUpId


def parse_work(text: str) -> WorkId:
    if text.count("/") == 4:
        return TryId.parse(text)
    try_path, kind, number = text.rsplit("/", 2)
    return FollowUpId(TryId.parse(try_path), FollowUpKind(kind), int(number))


def task_matches(pattern: str, benchmark: str, task: str) -> bool:
    """A pattern is `task` or `benchmark/task`, in which * matches anything."""
    return fnmatchcase(f"{benchmark}/{task}" if "/" in pattern else task, pattern)


class PlannedBenchmark(PreparedBenchmark):
    """`tasks` holds only those chosen for the run, and may be empty."""

    suite_tasks: int
    skipped_as_oversized: list[str] = Field(default_factory=list)


# Raise it when the runner would grade the same work differently. No run reuses attempts of another revision.
RUNNER_REVISION = 2


class Plan(Document):
    run: RunId
    created_at: datetime
    proctor_version: str
    runner_image: str
    runner_revision: int = 1
    suite: str
    suite_digest: str
    suite_attempts_per_task: int
    attempts_per_task: int
    benchmarks: list[PlannedBenchmark]
    variants: list[PlannedVariant]
    max_tries: int
    max_provider_wait_seconds: int | None = None
    judges: list[PlannedVariant] = Field(default_factory=list)  # those that the benchmarks' reviews name
    selection: TaskSelection = Field(default_factory=TaskSelection)
    fit: Fit = Field(default_factory=Fit)
    pod: PodSettings = Field(default_factory=PodSettings)
    # The chart's at the start, which tell runs apart. Pods get its current ones.
    pod_defaults: PodSettings = Field(default_factory=PodSettings)
    series: str | None = None
    against: Against | None = None
    gates: GateChecks | None = None
    stop_when: StopWhen | None = None
    verifier_prices: dict[str, PriceTable] = Field(default_factory=dict)  # by benchmark
    image_pull_secrets: list[str] = Field(default_factory=list)  # the suite's
    wall: WallSettings = Field(default_factory=WallSettings)
    sandbox: SandboxSettings = Field(default_factory=SandboxSettings)
    architecture: str | None = None  # of its nodes, unless nothing told which
    may_reuse: bool = False  # its ledger begins with reuse.json

    @cached_property
    def _tasks(self) -> dict[tuple[str, str], PreparedTask]:
        return {(benchmark.name, task.name): task for benchmark in self.benchmarks for task in benchmark.tasks}

    @property
    def attempt_count(self) -> int:
        return len(self._tasks) * len(self.variants) * self.attempts_per_task

    def task_of(self, attempt: AttemptId) -> PreparedTask:
        return self._tasks[attempt.benchmark, attempt.task]

    def variant_of(self, attempt: AttemptId) -> PlannedVariant:
        return next(variant for variant in self.variants if variant.name == attempt.variant)

    def benchmark_of(self, attempt: AttemptId) -> PlannedBenchmark:
        return next(benchmark for benchmark in self.benchmarks if benchmark.name == attempt.benchmark)

    def judge_of(self, attempt: AttemptId) -> PlannedVariant | None:
        review = self.benchmark_of(attempt).review
        return next((judge for judge in self.judges if review and judge.name == review.agent_variant), None)

    def agent_of(self, work: WorkId) -> PlannedVariant | None:
        """The variant that runs in this work's Pod. A regrade has none."""
        if isinstance(work, TryId):
            return self.variant_of(work.attempt)
        return self.judge_of(work.attempt) if work.kind == FollowUpKind.REVIEW else None

    @property
    def task_order(self) -> list[tuple[str, str]]:
        """The benchmark and name of each task, in launch order. Each benchmark is spread over the whole run."""
        # A question cannot be answered without some of every benchmark, so each then has a task at the start.
        offset = 0 if self.stop_when else 0.5
        spread = sorted(
            ((position + offset) / len(benchmark.tasks), benchmark.name, name)
            for benchmark in self.benchmarks
            for position, name in enumerate(self._shuffled([task.name for task in benchmark.tasks]))
        )
        return [(benchmark, task) for _, benchmark, task in spread]

    def _shuffled(self, names: list[str]) -> list[str]:
        """Stops in the ledger count attempts in this order, so it must stay the same in every release."""
        if self.stop_when is None:
            return names
        # It is not the order of a sample, or the tasks of the pilot that the variants were chosen by would come first.
        # A series meets other tasks first in each run, or it might never see a task that has broken.
        seed = f"order/{self.selection.seed}/{self.run.name if self.series or self.against else ''}"
        return sorted(names, key=lambda name: hashlib.sha256(f"{seed}/{name}".encode()).digest())

    def attempts(self) -> Iterator[AttemptId]:
        """Every attempt, in launch order.

        Variants alternate, so that all meet the same conditions.
        Every task gets its first attempt before any gets a second.
        """
        order = self.task_order
        for number in range(1, self.attempts_per_task + 1):
            for benchmark_name, task_name in order:
                for variant in self.variants:
                    yield AttemptId(variant.name, benchmark_name, task_name, number)
