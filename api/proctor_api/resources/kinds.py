"""The kinds of resource, with what kubectl shows of each."""

from dataclasses import dataclass

from proctor_api.resources import run, run_status, schedule, suite, variant
from proctor_api.resources.status import Status
from proctor_api.resources.validation import Spec


@dataclass(frozen=True)
class Column:
    name: str
    path: str
    type: str = "string"
    wide_only: bool = False


@dataclass(frozen=True)
class Kind[S: Spec]:
    name: str
    plural: str
    description: str
    spec: type[S]
    status: type[Status]
    columns: tuple[Column, ...]


_READY = Column("Ready", '.status.conditions[?(@.type=="Ready")].status')
_AGE = Column("Age", ".metadata.creationTimestamp", "date")
_MESSAGE = Column("Status", '.status.conditions[?(@.type=="Ready")].message')

SUITE = Kind(
    "BenchmarkSuite",
    "benchmarksuites",
    "Benchmarks of Harbor-format tasks, and how they add up to an index.",
    suite.BenchmarkSuiteSpec,
    suite.BenchmarkSuiteStatus,
    (Column("Tasks", ".status.tasks", "integer"), _READY, _AGE, _MESSAGE),
)
VARIANT = Kind(
    "AgentVariant",
    "agentvariants",
    "An agent with everything that can change its behaviour: one row of the results.",
    variant.AgentVariantSpec,
    variant.AgentVariantStatus,
    (Column("Agent", ".spec.agent.name"), _READY, _AGE, _MESSAGE),
)
RUN = Kind(
    "EvalRun",
    "evalruns",
    "Runs every task of a suite with each variant, and scores the attempts.",
    run.EvalRunSpec,
    run_status.EvalRunStatus,
    (
        Column("Suite", ".spec.suite", wide_only=True),
        Column("Phase", ".status.phase"),
        Column("Progress", ".status.progress"),
        Column("Index", ".status.indexSummary"),
        _AGE,
        _MESSAGE,
    ),
)
SCHEDULE = Kind(
    "EvalSchedule",
    "evalschedules",
    "Creates an EvalRun at each tick of a cron expression.",
    schedule.EvalScheduleSpec,
    schedule.EvalScheduleStatus,
    (
        Column("Schedule", ".spec.schedule"),
        Column("Zone", ".spec.timeZone", wide_only=True),
        Column("Last Tick", ".status.lastScheduleTime", "date"),
        Column("Gates", ".status.lastRun.verdict"),
        _READY,
        _AGE,
        _MESSAGE,
    ),
)
KINDS = (SUITE, VARIANT, RUN, SCHEDULE)
