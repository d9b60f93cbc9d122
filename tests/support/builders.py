"""Small plans and records for unit tests."""

from datetime import UTC, datetime

from proctor_api.ledger.records import Outcome, Record
from proctor_api.plans.plan import Plan, PlannedBenchmark, RunId
from proctor_api.plans.prepared import Image, PreparedTask, Sandbox
from proctor_api.plans.variants import PlannedVariant
from proctor_api.resources.suite import Scoring
from proctor_api.resources.variant import AgentVariantSpec

NOW = datetime(2026, 1, 1, tzinfo=UTC)
RUN = RunId(namespace="evals", name="nightly", uid="11111111-2222-3333-4444-555555555555")
IMAGE = Image(reference="tasks.test/base:1", pinned="tasks.test/base@sha256:" + "a" * 64)


def a_task(name="task", **fields):
    usual = {
        "digest": f"digest-of-{name}",
        "main": Sandbox(image=IMAGE),
        "setup_timeout_seconds": 600,
        "agent_timeout_seconds": 900,
        "verifier_timeout_seconds": 300,
        "needs_wall": False,
        "has_solution": True,
    }
    return PreparedTask(name=name, **usual | fields)


def a_benchmark(name="bench", tasks=("task",), **fields):
    usual = {"weight": 1, "scoring": Scoring(), "origin": "s3://memory/tasks", "suite_tasks": len(tasks)}
    tasks = [a_task(task) if isinstance(task, str) else task for task in tasks]
    return PlannedBenchmark(name=name, tasks=tasks, **usual | fields)


def a_variant(name="agent", **spec):
    return PlannedVariant.of(name, AgentVariantSpec.model_validate({"agent": {"name": "nop"}} | spec))


def a_plan(benchmarks=None, variants=("agent",), attempts=1, **fields):
    usual = {
        "run": RUN,
        "created_at": NOW,
        "proctor_version": "0.1.0",
        "runner_image": "proctor.test/proctor:1",
        "suite": "suite",
        "suite_digest": "digest-of-suite",
        "suite_attempts_per_task": attempts,
        "attempts_per_task": attempts,
        "max_tries": 3,
    }
    variants = [a_variant(variant) if isinstance(variant, str) else variant for variant in variants]
    return Plan(benchmarks=benchmarks or [a_benchmark()], variants=variants, **usual | fields)


def a_record(attempt, try_=1, outcome=Outcome.GRADED, **fields):
    usual = {
        "reward": 1 if outcome == Outcome.GRADED else None,
        "cause": None if outcome == Outcome.GRADED else "SomeCause",
        "task_digest": f"digest-of-{attempt.task}",
        "variant_digest": "digest-of-variant",
        "written_by": "Runner",
        "finished_at": NOW,
    }
    return Record(
        variant=attempt.variant,
        benchmark=attempt.benchmark,
        task=attempt.task,
        attempt=attempt.number,
        try_=try_,
        outcome=outcome,
        **usual | fields,
    )
