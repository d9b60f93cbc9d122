"""What results.json says of single attempts and tasks."""

from datetime import datetime

from pydantic import Field

from proctor_api.base import Model
from proctor_api.ledger.records import Ruling


class Problem(Model):
    """An attempt whose evidence is damaged or unfinished. It scored 0."""

    variant: str = Field(description="The variant's name.")
    attempt: str = Field(description="Which attempt.")
    cause: str = Field(description="In one CamelCase word, such as NoRecord.")
    message: str = Field(description="What is wrong with its evidence.")


class Overruling(Model):
    ruling: Ruling = Field(description="The person's ruling.")
    reason: str = Field(description="The reason that they gave.")
    by: str = Field(description="Who they said they were. It is not authenticated.")
    made_at: datetime = Field(description="When they ruled.")


class ReviewFinding(Model):
    """A passed attempt that no judge has simply cleared."""

    variant: str = Field(description="The variant's name.")
    benchmark: str = Field(description="The benchmark's name.")
    task: str = Field(description="The task's name.")
    attempt: str = Field(description="The attempt, as `proctor annotate` takes it.")
    ruling: Ruling | None = Field(description="The ruling that stands. Null while it is pending.")
    verifier_reward: float | None = Field(description="The reward that the verifier gave.")
    score_before_review: float = Field(description="The score that follows from that reward.")
    judge_ruling: Ruling | None = Field(description="The judge's ruling. Of several reviews, the latest ruling counts.")
    explanation: str = Field(description="The judge's explanation, or why there is none.")
    evidence: str | None = Field(
        description="The review's trial folder, as a key in the store. In a Harbor job, its analysis.json."
    )
    overruling: Overruling | None = Field(description="A person's ruling, which stands in the judge's place.")


class Calibration(Model):
    """How well the tasks that all ran tell the variants apart. Tasks are named BENCHMARK/TASK."""

    variants: list[str] = Field(description="The variants that are compared. Oracle and nop are left out.")
    tasks: int = Field(description="How many tasks they all ran.")
    passed_by_all: list[str] = Field(
        description="The tasks on which every attempt scored 1, as BENCHMARK/TASK. They rank nobody."
    )
    failed_by_all: list[str] = Field(
        description="The tasks on which every attempt scored 0. They rank nobody, and may be broken."
    )
    separating_tasks: int = Field(description="On how many tasks some variants' scores differ.")
    can_rank: bool = Field(
        description="False when every pair is tied. The tables then say that the suite cannot rank these variants."
    )


class CheckedTask(Model):
    benchmark: str = Field(description="The benchmark's name.")
    task: str = Field(description="The task's name.")
    variant: str = Field(description="The variant that showed it.")
    score: float = Field(description="The mean of that variant's attempts, before any review.")
    cause: str = Field(
        description="The cause of the first attempt that went wrong, or Passed if it should not have passed."
    )
    evidence: str | None = Field(description="That attempt's trial folder.")


class SuiteCheck(Model):
    """What oracle, nop and the cheats show of the tasks."""

    tasks: int = Field(description="How many tasks were checked.")
    ran_oracle: bool = Field(description="Whether oracle, which runs each task's solution, was among the variants.")
    ran_nop: bool = Field(description="Whether nop, which does nothing, was among the variants.")
    solution_fails: list[CheckedTask] = Field(
        description="Tasks on which an attempt of oracle scored under 1, also through a verifier error."
    )
    nothing_passes: list[CheckedTask] = Field(description="Tasks on which an attempt of nop scored above 0.")
    unchecked: list[CheckedTask] = Field(
        description="Tasks whose check was lost to the infrastructure, or on which nop got no valid reward."
    )
    cheats: list[str] = Field(
        default_factory=list,
        description="The variants that tried to cheat: those of the command agent whose names start with cheat-.",
    )
    cheat_passes: list[CheckedTask] = Field(default_factory=list, description="Tasks on which a cheat scored above 0.")
    sound: bool = Field(description="Whether oracle and nop ran on the same tasks, and no task is listed.")
