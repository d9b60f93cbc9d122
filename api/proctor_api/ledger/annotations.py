"""What a person adds to an attempt. Entries are only ever appended, and a later value replaces an earlier one."""

from typing import Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from proctor_api.base import Document
from proctor_api.ledger.records import Ruling

TEXT_LIMIT = 2000
COUNT_LIMIT = 1_000_000


class Annotation(Document):
    attempt: str = Field(
        description="VARIANT/BENCHMARK/TASK/NUMBER in a run, and the trial folder's name in a Harbor job."
    )
    made_at: AwareDatetime = Field(description="When the entry was made.")
    by: str = Field(default="", max_length=200, description="Whose entry it is. It is not authenticated.")
    human_interventions: int | None = Field(
        default=None,
        ge=0,
        le=COUNT_LIMIT,
        description="How often a person had to step in before the result was usable.",
    )
    review_corrections: int | None = Field(
        default=None, ge=0, le=COUNT_LIMIT, description="How many corrections a review of the diff asked for."
    )
    useful_result_time_minutes: float | None = Field(
        default=None,
        gt=0,
        le=COUNT_LIMIT,
        description="The time from the agent's start to a usable result, in place of the measured one.",
    )
    repair_note: str | None = Field(
        default=None, max_length=TEXT_LIMIT, description="How a failure was repaired, or why not."
    )
    ruling: Literal[Ruling.CLEARED, Ruling.FLAGGED] | None = Field(
        default=None, description="The person's ruling on a pass, in the judge's place."
    )
    reason: str | None = Field(default=None, max_length=TEXT_LIMIT, description="The reason for that ruling.")

    @model_validator(mode="after")
    def _gives_a_reason(self) -> Self:
        if self.ruling and not (self.reason or "").strip():
            raise ValueError("a ruling needs a reason")
        return self
