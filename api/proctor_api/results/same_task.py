"""same-task.json: one record for each attempt, by the same-task protocol. Null means that nobody knows yet."""

from datetime import datetime

from pydantic import Field

from proctor_api.base import Document, Model
from proctor_api.ledger.annotations import Annotation


class SameTaskRecord(Model):
    variant: str = Field(description="The variant's name.")
    benchmark: str = Field(description="The benchmark's name.")
    task: str = Field(description="The task's name.")
    attempt: str = Field(description="The attempt, as `proctor annotate` takes it.")
    prompt_digest: str | None = Field(
        description="The SHA-256 of the instruction that the agent was handed. Harbor keeps no copy of that, so in "
        "a Harbor job it is a digest of the task's checksum and the settings that add to the prompt, "
        "and cannot be compared with a run's."
    )
    tool_version: str | None = Field(description="The version of the agent that ran.")
    checked_at: datetime | None = Field(description="When the attempt ended.")
    useful_result_time_minutes: float | None = Field(
        description="For a pass, the time from the agent's start to the verifier's end. Installation and sign-in "
        "are outside it. A failure has none, unless a person gives the time to a repaired result."
    )
    human_interventions: int | None = Field(
        description="How often a person had to step in. Null until a person annotates it."
    )
    review_corrections: int | None = Field(
        description="How many corrections a review of the diff asked for. Null until a person annotates it."
    )
    read_relevant_files: bool | None = Field(
        description="Whether the agent read, before writing to it, at least one existing file that its diff "
        "changes. If it only added files, a file in the folder of one of those counts. Null if a search "
        "or a program may have shown them, if the diff does not tell which files were relevant, or if "
        "some of its work may be unrecorded."
    )
    produced_reviewable_diff: bool | None = Field(
        description="Whether the diff changes text, in at most 5,000 lines besides lock files. Null if there is no "
        "repository, or the diff was not captured. In a Harbor job the diff is the trial's "
        "repository.diff, or else a model.patch among its artifacts."
    )
    ran_tests: bool | None = Field(
        description="Whether a command started a test runner, a test script or a test file, whether or not the "
        "tests passed. Null if it ran something that may hold tests, such as `./ci.sh`, or if some of "
        "its work may be unrecorded: there is no trajectory, it used a tool that Proctor does not know, "
        "or a subagent's steps are missing."
    )
    first_attempt_passed: bool | None = Field(
        description="Whether it scored 1, unaided and after any review. Null after an infrastructure or verifier "
        "error, and while its review is pending."
    )
    human_intervention: bool | None = Field(
        description="Whether `humanInterventions` is above 0. Corrections in review do not count."
    )
    raw_evidence_path: str | None = Field(
        description="The trial's folder, with agent/trajectory.json and repository.diff."
    )
    repair_note: str | None = Field(
        description="How a failure was repaired, or why not. Null until a person annotates it."
    )
    complete: bool = Field(
        description="Whether the record counts: no field is null, and it has a trajectory. A pass needs no "
        "`repairNote`. A failure needs one, and no `usefulResultTimeMinutes`. An attempt outside a "
        "repository has no diff, and so is never complete."
    )
    missing: list[str] = Field(description="What keeps it from being complete.")
    annotations: list[Annotation] = Field(
        description="Every entry that people have added, oldest first. The latest value of a field counts."
    )


class AgentSummary(Model):
    """One agent's complete records. The others count toward nothing but `records`."""

    variant: str = Field(description="The variant's name.")
    records: int = Field(description="How many records it has.")
    complete: int = Field(description="How many of them are complete. With none, the figures below are null.")
    first_attempt_passes: int | None = Field(description="How many of the complete records passed unaided.")
    useful_result_time_minutes: float | None = Field(
        description="The mean over the complete records that have a useful result."
    )
    human_interventions: float | None = Field(description="The mean over the complete records.")
    review_corrections: float | None = Field(description="The mean over the complete records.")


class SameTaskRecords(Document):
    timing_boundary: str = Field(description="In words, from when to when the minutes are measured.")
    same_prompt: bool | None = Field(
        description="False if two attempts at a task have different prompt digests, or if variants differ in a "
        "setting that adds to the prompt, such as a template. An agent's own system prompt is part of "
        "the agent. Null where a digest is not known."
    )
    prompt_differences: list[str] = Field(
        description="Sentences that name the tasks and variants whose prompts differ."
    )
    agents: list[AgentSummary] = Field(
        default_factory=list,
        description="The agents, compared by their complete records alone. The list is by name, and is no ranking.",
    )
    records: list[SameTaskRecord] = Field(description="A record for each attempt.")
