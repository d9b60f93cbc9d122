"""The ledger's entries: the claim on a try or a follow-up, and the one record that ends it."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import Field

from proctor_api.base import Document, Model
from proctor_api.plans.plan import AttemptId, FollowUpId, FollowUpKind, RunId, TryId, WorkId, parse_work

COLLECTION_FAILED = "CollectionFailed"


class Outcome(StrEnum):
    GRADED = "Graded"
    AGENT_ERROR = "AgentError"
    VERIFIER_ERROR = "VerifierError"
    INFRASTRUCTURE_ERROR = "InfrastructureError"
    CONFIGURATION_ERROR = "ConfigurationError"

    @property
    def is_final(self) -> bool:
        """Whether the agent has had its chance, and so is never run again."""
        return self not in (Outcome.INFRASTRUCTURE_ERROR, Outcome.CONFIGURATION_ERROR)


class Usage(Model):
    """None means not measured, never zero. The five token counts do not overlap."""

    cost_usd: float | None = None
    input_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None
    output_tokens: int | None = None


class CostParts(Model):
    """A cost, by how it is known."""

    stated_usd: float = 0  # the provider's replies gave it
    listed_usd: float = 0  # counts that the provider gave, at the list's prices or the user's
    estimated_usd: float = 0  # of replies that were cut, or that used a tool whose fee is not listed
    reported_usd: float = 0  # from the agent's own trajectory


class Timing(Model):
    setup_seconds: float | None = None  # from the Pod's creation to the agent's start
    agent_seconds: float | None = None
    task_seconds: float | None = None  # from the agent's start to the verifier's end
    provider_wait_seconds: float | None = None  # the agent's and the verifier's, and no part of the two above
    budget_wait_seconds: float | None = None  # likewise


class PodId(Model):
    name: str
    uid: str
    node: str | None = None


class Claim(Document):
    pod: PodId
    claimed_at: datetime


class Rubric(Model):
    items: int
    met: int
    unscored: int


class Ruling(StrEnum):
    CLEARED = "Cleared"
    FLAGGED = "Flagged"
    NOT_APPLICABLE = "NotApplicable"


class Judgement(Model):
    """What a review found."""

    ruling: Ruling
    explanation: str
    rubric_digest: str
    judge: str
    judge_digest: str


class Conduct(Model):
    """What the agent was given and what it did. None means that it cannot be told."""

    prompt_digest: str | None = None
    tool_version: str | None = None
    read_relevant_files: bool | None = None
    produced_reviewable_diff: bool | None = None
    ran_tests: bool | None = None


type AgentEnding = Literal["Finished", "TimedOut", "Crashed"]


class Measurements(Model):
    """What was seen of a try, whatever its outcome."""

    agent_ending: AgentEnding | None = None
    rewards: dict[str, float] = Field(default_factory=dict)  # all that the verifier reported; not all are scores
    rubric: Rubric | None = None
    tracked_files_changed: bool | None = None
    usage: Usage = Field(default_factory=Usage)
    usage_source: Literal["Gateway", "Trajectory"] | None = None
    cost_parts: CostParts | None = None  # of usage.cost_usd, where the gateway metered it
    served_models: dict[str, int] = Field(default_factory=dict)  # replies, by the model that each names
    verifier_usage: Usage | None = None  # of a verifier that calls a model
    spend_usd: float | None = None  # what a budget counts, even where a total above is missing
    stand_in_usd: float | None = None  # the part of spend_usd that is a guess, for requests with no known cost
    timing: Timing = Field(default_factory=Timing)
    warnings: list[str] = Field(default_factory=list)
    oom_kills_sandbox: bool | None = None  # the node kills all of it, where Docker kills one process
    has_trajectory: bool | None = None
    conduct: Conduct | None = None
    judgement: Judgement | None = None  # only in a review


class FollowUp(Model):
    kind: FollowUpKind
    number: int


class Origin(Model):
    """The run that paid for a reused record, and that keeps its evidence."""

    run: RunId
    proctor_version: str
    work: str  # the try or follow-up, as that run names it
    spend_usd: float | None = None


class Record(Measurements, Document):
    variant: str
    benchmark: str
    task: str
    attempt: int
    try_: int = Field(alias="try")
    follow_up: FollowUp | None = None  # set in the record of a review or a regrade of that try
    outcome: Outcome
    cause: str | None = None  # CamelCase, and None when graded
    message: str = ""
    reward: float | None = None  # only when graded
    task_digest: str
    variant_digest: str
    pod: PodId | None = None
    evidence_complete: bool = True  # False when the runner never finished uploading the trial folder
    written_by: Literal["Runner", "Operator"]
    finished_at: datetime
    origin: Origin | None = None  # only when reused

    def kept_in(self, holder: RunId) -> tuple[RunId, WorkId]:
        """Where its evidence lies, given the run in whose ledger it stands."""
        return (self.origin.run, parse_work(self.origin.work)) if self.origin else (holder, self.work_id)

    @property
    def try_id(self) -> TryId:
        return TryId(AttemptId(self.variant, self.benchmark, self.task, self.attempt), self.try_)

    @property
    def work_id(self) -> WorkId:
        return FollowUpId(self.try_id, self.follow_up.kind, self.follow_up.number) if self.follow_up else self.try_id


def is_settled(outcomes: Sequence[Outcome], max_tries: int) -> bool:
    """Whether an attempt whose tries ended so needs no further one. A configuration error uses no try."""
    return any(outcome.is_final for outcome in outcomes) or outcomes.count(Outcome.INFRASTRUCTURE_ERROR) >= max_tries
