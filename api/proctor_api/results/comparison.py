"""How one variant differs from another, task by task."""

from proctor_api.base import Document, Model
from proctor_api.results.document import Difference, Estimate, Mean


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
