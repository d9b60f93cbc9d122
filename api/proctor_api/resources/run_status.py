"""What an EvalRun's status tells."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic import Field

from proctor_api.base import Model
from proctor_api.resources.gates import DeliveryStatus, GateStatus
from proctor_api.resources.status import Status
from proctor_api.resources.stopping import Answer


class Phase(StrEnum):
    PENDING = "Pending"
    PREPARING = "Preparing"
    RUNNING = "Running"
    SUSPENDED = "Suspended"
    STALLED = "Stalled"
    SCORING = "Scoring"
    COMPLETE = "Complete"
    FAILED = "Failed"
    CANCELLED = "Cancelled"
    SKIPPED = "Skipped"


ENDED_PHASES = (Phase.COMPLETE, Phase.FAILED, Phase.CANCELLED, Phase.SKIPPED)


def is_paused_midway(phase: str | None, progress: str | None) -> bool:
    """Whether a run stands still with attempts that it will pay for if it goes on."""
    finished, _, planned = (progress or "0/").partition("/")
    return phase in (Phase.SUSPENDED, Phase.STALLED) and finished != planned


class AttemptCounts(Model):
    planned: int = Field(description="Attempts in the plan, less those that stopWhen has saved.")
    active: int = Field(description="Attempts that have a Pod now.")
    graded: int = Field(description="Attempts with a valid reward.")
    agent_errors: int = Field(description="Attempts that scored 0 because the agent broke its sandbox.")
    verifier_errors: int = Field(description="Attempts that scored 0 because the verifier gave no valid reward.")
    infrastructure_errors: int = Field(description="Attempts that scored 0 because their tries were used up.")
    discarded_tries: int = Field(description="Tries that were lost to the infrastructure or the configuration.")
    reused: int | None = Field(default=None, description="Attempts that were taken from earlier runs, if any were.")


class ReviewCounts(Model):
    cleared: int = Field(description="Passes that the judge upheld, or found the rubric not to apply to.")
    flagged: int = Field(description="Passes that the judge found to be reward hacking.")
    pending: int = Field(description="Passes with no ruling so far.")


class CauseCount(Model):
    outcome: str = Field(description="As in the records.")
    cause: str = Field(description="As in the records. Empty when graded.")
    count: int = Field(description="How many tries ended so.")


class VariantCounts(Model):
    name: str = Field(description="The AgentVariant.")
    planned: int = Field(description="Attempts in the plan, less those saved.")
    saved: int | None = Field(default=None, description="Attempts that stopWhen has found needless.")
    active: int = Field(description="Attempts that have a Pod now.")
    finished: int = Field(description="Attempts that need no further try.")
    provisional_index: float | None = Field(
        default=None, description="The weighted mean of the benchmarks' finished attempts. Not a result."
    )
    spend_usd: float | None = Field(default=None, description="Its part of the run's spend, reviews included.")
    tokens: dict[str, int] = Field(default_factory=dict, description="Sums over all of its tries, by kind of token.")
    setup_seconds: float = Field(default=0, description="From a Pod's creation to the agent's start, summed.")
    timed_tries: int = Field(default=0, description="How many tries that sum covers.")
    tries: list[CauseCount] = Field(default_factory=list, description="How its tries ended, discarded ones too.")


class RepairStatus(Model):
    name: str = Field(description="As in spec.repairs.")
    attempts: int = Field(description="How many attempts it took up.")
    skipped: int = Field(default=0, description="How many it was meant for, but could not take up.")


class EvalRunStatus(Status):
    phase: Phase | None = Field(default=None, description="The state in one word. The conditions say more.")
    progress: str | None = Field(default=None, description="Finished attempts out of those planned.")
    attempts: AttemptCounts | None = Field(default=None, description="Totals, derived from the records.")
    variants: list[VariantCounts] | None = Field(default=None, description="Totals for each variant.")
    reviews: ReviewCounts | None = Field(default=None, description="The judges' rulings, before any annotation.")
    repairs: list[RepairStatus] | None = Field(default=None, description="Those that are done and scored.")
    spend_usd: float | None = Field(
        default=None, description="What was spent, by Pods under way too, with a guess where a cost is not known."
    )
    evidence: str | None = Field(default=None, description="The run's folder in the store, once its plan is frozen.")
    started_at: datetime | None = Field(default=None, description="When the plan was frozen.")
    finished_at: datetime | None = Field(default=None, description="When the run ended.")
    last_record_at: datetime | None = Field(default=None, description="When a try, review or regrade last ended.")
    report: str | None = Field(default=None, description="The report's first page in the store, once it is scored.")
    gate: GateStatus | None = Field(default=None, description="The verdict of spec.gates, once the run has ended.")
    webhook: DeliveryStatus | None = Field(default=None, description="The delivery of that verdict.")
    same_as: str | None = Field(
        default=None, description="For a skipped run, the evidence of the one that stands for it."
    )
    answer: Answer | None = Field(default=None, description="The answer to spec.stopWhen, written by the scorer Job.")
    index_summary: str | None = Field(default=None, description="Each variant's index, for people to read.")
    results: list[dict[str, Any]] | None = Field(
        default=None,
        description="Each variant's entry in results.json, written by the scorer Job. Past 90 KB, each entry is "
        "marked `abridged` and loses detail in three stages, until they fit. First go `settings` and "
        "all of each benchmark but its name, its counts of tasks and attempts, and `passAt1`. Then go "
        "`tiedWith`, `notes`, `zeros`, `discardedTries` and `reused`, and the `unpublishableReasons` "
        "are shortened. Last goes `benchmarks`.",
    )
