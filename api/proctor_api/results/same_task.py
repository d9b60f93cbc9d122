"""same-task.json: one record for each attempt, by the same-task protocol. Null means that nobody knows yet."""

from datetime import datetime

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


class SameTaskRecords(Document):
    timing_boundary: str
    same_prompt: bool | None  # for each task; null where a digest is not known
    prompt_differences: list[str]
    records: list[SameTaskRecord]
