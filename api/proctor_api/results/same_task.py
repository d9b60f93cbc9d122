"""same-task.json: one record for each attempt, by the same-task protocol. Null means that nobody knows yet."""

from datetime import datetime

from pydantic import Field

from proctor_api.base import Document, Model
from proctor_api.ledger.annotations import Annotation


class SameTaskRecord(Model):
    variant: str
    benchmark: str
    task: str
    attempt: str  # as `proctor annotate` takes it
    prompt_digest: str | None
    tool_version: str | None
    checked_at: datetime | None
    useful_result_time_minutes: float | None
    human_interventions: int | None
    review_corrections: int | None
    read_relevant_files: bool | None
    produced_reviewable_diff: bool | None
    ran_tests: bool | None
    first_attempt_passed: bool | None
    human_intervention: bool | None
    raw_evidence_path: str | None
    repair_note: str | None
    complete: bool
    missing: list[str]  # what keeps it from being complete
    annotations: list[Annotation]


class AgentSummary(Model):
    """One agent's complete records. The others count toward nothing but `records`."""

    variant: str
    records: int
    complete: int
    first_attempt_passes: int | None
    # Means. The first is over the records that have a useful result.
    useful_result_time_minutes: float | None
    human_interventions: float | None
    review_corrections: float | None


class SameTaskRecords(Document):
    timing_boundary: str
    same_prompt: bool | None  # for each task; null where a digest is not known
    prompt_differences: list[str]
    agents: list[AgentSummary] = Field(default_factory=list)  # by name, since this is no ranking
    records: list[SameTaskRecord]
