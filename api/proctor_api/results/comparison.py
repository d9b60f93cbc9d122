"""How one variant differs from another, task by task."""

from pydantic import Field

from proctor_api.base import Document, Model
from proctor_api.results.figures import Difference, Estimate, Mean


class TaskChange(Model):
    benchmark: str = Field(description="The benchmark's name.")
    task: str = Field(description="The task's name.")
    baseline: float = Field(description="A's score on the task.")
    variant: float = Field(description="B's score on the task.")


class BenchmarkChange(Model):
    name: str = Field(description="The benchmark's name.")
    tasks: int = Field(description="How many of its tasks both ran.")
    baseline: float = Field(description="A's score on those tasks.")
    variant: float = Field(description="B's score on those tasks.")
    difference: Estimate = Field(description="B's score less A's.")


class Change(Model):
    baseline: Mean = Field(description="A's mean.")
    variant: Mean = Field(description="B's mean.")
    change: float | None = Field(description="B's mean less A's. Null if either is not known.")


class Comparison(Document):
    """What `proctor compare` gives. Every figure is of the tasks that both ran, and a change is from the baseline."""

    difference: Difference = Field(description="B's index less A's.")
    baseline_index: Estimate = Field(description="A's index on the shared tasks.")
    variant_index: Estimate = Field(description="B's index on the shared tasks.")
    benchmarks: list[BenchmarkChange] = Field(description="Both scores on each benchmark.")
    flipped: list[TaskChange] = Field(
        description="Every task whose score changed, from the greatest loss to the greatest gain."
    )
    cost_usd: Change = Field(description="The cost of an attempt.")
    agent_seconds: Change = Field(description="The time from the agent's start to its end.")
    task_seconds: Change = Field(description="The time from the agent's start to the verifier's end.")
    mismatches: list[str] = Field(
        description="Sentences that say how the two differ in tasks, conditions or the models that answered."
    )
    notes: list[str] = Field(description="Why either is not publishable, and its other notes.")
