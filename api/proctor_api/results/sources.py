"""What results.json says of where its attempts came from."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from proctor_api.base import Model
from proctor_api.plans.plan import RunId
from proctor_api.resources.run import Fit, RepairAction, TaskSelection
from proctor_api.resources.stopping import StopWhen
from proctor_api.resources.suite import Exclusion


class ReviewMethod(Model):
    judge: str = Field(description="The name of the AgentVariant that judged.")
    judge_digest: str | None = Field(description="That variant's digest.")
    agent: str | None = Field(description="The judge's agent.")
    agent_version: str | None = Field(description="The version of that agent.")
    model: str | None = Field(description="The judge's model.")
    rubric_digests: list[str] = Field(description="The digests of the rubrics that its rulings were made by.")


class RepairMade(Model):
    name: str = Field(description="As in the run's spec.repairs.")
    action: RepairAction = Field(description="What was done.")
    all: bool = Field(description="Whether gradings or reviews that had finished were repeated too.")
    begun_at: datetime = Field(description="When it began.")
    attempts: int = Field(description="How many attempts it took up.")


class BenchmarkOrigin(Model):
    name: str = Field(description="The benchmark's name.")
    origin: str = Field(description="Where its tasks were fetched from.")
    tasks_digest: str = Field(description="A digest of the names and digests of the tasks that ran.")
    excluded: list[Exclusion] = Field(description="The tasks that the suite leaves out.")
    skipped_as_oversized: list[str] = Field(description="The tasks that fit.skipOversized left out.")
    review: ReviewMethod | None = Field(
        default=None, description="Who reviewed its passes, and by what. Null where nothing is reviewed."
    )


class RunMethod(Model):
    """What a run's plan says of how it was done."""

    id: RunId = Field(description="Which run it is.")
    created_at: datetime = Field(description="When its plan was frozen.")
    proctor_version: str = Field(description="The version of Proctor that planned it.")
    runner_image: str = Field(description="Proctor's own image, in which the attempts were run and recorded.")
    suite: str = Field(description="The BenchmarkSuite's name.")
    suite_digest: str = Field(description="Names the prepared suite in the store.")
    attempts_per_task: int = Field(description="How many attempts the run planned at each task.")
    suite_attempts_per_task: int = Field(description="How many the suite asks for.")
    max_tries: int = Field(description="How many tries an attempt could lose to the infrastructure.")
    selection: TaskSelection = Field(description="The run's spec.tasks.")
    fit: Fit = Field(description="The run's spec.fit.")
    benchmarks: list[BenchmarkOrigin] = Field(description="Where each benchmark came from.")
    repairs: list[RepairMade] = Field(default_factory=list, description="The repairs that were made.")
    cancelled_at: datetime | None = Field(default=None, description="When it was cancelled, if it was.")
    stop_when: StopWhen | None = Field(default=None, description="The question at whose answer it was to stop, if any.")


class Source(Model):
    name: str = Field(description="The name by which the variants' `sources` refer to it.")
    kind: Literal["Run", "HarborJob"] = Field(
        description="Whether it is one of Proctor's runs, or a Harbor or Pier job."
    )
    run: RunMethod | None = Field(default=None, description="How a run was done. Null for a job.")
