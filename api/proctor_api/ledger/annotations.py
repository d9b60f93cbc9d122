"""What a person adds to an attempt. Entries are only ever appended, and a later value replaces an earlier one."""

from typing import Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from proctor_api.base import Document
from proctor_api.ledger.records import Ruling

TEXT_LIMIT = 2000
COUNT_LIMIT = 1_000_000


class Annotation(Document):
    attempt: str  # VARIANT/BENCHMARK/TASK/NUMBER in a run, and the trial folder's name in a Harbor job
    made_at: AwareDatetime
    by: str = Field(default="", max_length=200)
    human_interventions: int | None = Field(default=None, ge=0, le=COUNT_LIMIT)
    review_corrections: int | None = Field(default=None, ge=0, le=COUNT_LIMIT)
    useful_result_time_minutes: float | None = Field(default=None, gt=0, le=COUNT_LIMIT)
    repair_note: str | None = Field(default=None, max_length=TEXT_LIMIT)
    ruling: Literal[Ruling.CLEARED, Ruling.FLAGGED] | None = None
    reason: str | None = Field(default=None, max_length=TEXT_LIMIT)

    @model_validator(mode="after")
    def _gives_a_reason(self) -> Self:
        if self.ruling and not (self.reason or "").strip():
            raise ValueError("a ruling needs a reason")
        return self
