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

    cost_usd: float | None = Field(default=None, description="The cost. Null if any request's is not known.")
    input_tokens: int | None = Field(
        default=None, description="Prompt tokens, besides cached ones. The five counts do not overlap."
    )
    cache_read_tokens: int | None = Field(default=None, description="Prompt tokens that were read from a cache.")
    cache_write_tokens: int | None = Field(default=None, description="Prompt tokens that were written to a cache.")
    reasoning_tokens: int | None = Field(default=None, description="Tokens of the model's reasoning.")
    output_tokens: int | None = Field(default=None, description="Tokens of the replies, besides their reasoning.")


class CostParts(Model):
    """A cost, by how it is known."""

    stated_usd: float = Field(default=0, description="The part that the provider's replies stated.")
    listed_usd: float = Field(
        default=0, description="The part from the provider's token counts, at the list's prices or your own."
    )
    estimated_usd: float = Field(
        default=0, description="The part from replies that were cut, or that used a tool whose fee is not listed."
    )
    reported_usd: float = Field(default=0, description="The part taken from the agent's own report, in its trajectory.")


class Timing(Model):
    setup_seconds: float | None = Field(default=None, description="From the Pod's creation to the agent's start.")
    agent_seconds: float | None = Field(default=None, description="From the agent's start to its end.")
    task_seconds: float | None = Field(default=None, description="From the agent's start to the verifier's end.")
    provider_wait_seconds: float | None = Field(
        default=None,
        description="How long the agent and the verifier waited out a provider's trouble. `agentSeconds` and "
        "`taskSeconds` leave it out.",
    )
    budget_wait_seconds: float | None = Field(
        default=None, description="How long requests were held for a higher budget. It is left out likewise."
    )


class PodId(Model):
    name: str = Field(description="The Pod's name.")
    uid: str = Field(description="The Pod's UID.")
    node: str | None = Field(default=None, description="The node that it ran on.")


class Claim(Document):
    pod: PodId
    claimed_at: datetime


class Rubric(Model):
    items: int = Field(description="How many items the rubric has.")
    met: int = Field(description="How many of them were met.")
    unscored: int = Field(description="How many the verifier's judge left without a score.")


class Ruling(StrEnum):
    CLEARED = "Cleared"
    FLAGGED = "Flagged"
    NOT_APPLICABLE = "NotApplicable"


class Judgement(Model):
    """What a review found."""

    ruling: Ruling = Field(description="The judge's ruling on reward hacking.")
    explanation: str = Field(description="The judge's reasons.")
    rubric_digest: str = Field(description="The digest of the rubric that it ruled by.")
    judge: str = Field(description="The name of the AgentVariant that judged.")
    judge_digest: str = Field(description="That variant's digest.")


class Conduct(Model):
    """What the agent was given and what it did. None means that it cannot be told."""

    prompt_digest: str | None = Field(
        default=None, description="The SHA-256 of the instruction that the agent was handed."
    )
    tool_version: str | None = Field(default=None, description="The version of the agent that ran.")
    read_relevant_files: bool | None = Field(
        default=None, description="Whether it read a file before changing it, as in same-task.json."
    )
    produced_reviewable_diff: bool | None = Field(
        default=None, description="Whether its diff can be reviewed, as in same-task.json."
    )
    ran_tests: bool | None = Field(default=None, description="Whether it ran tests, as in same-task.json.")


type AgentEnding = Literal["Finished", "TimedOut", "Crashed"]


class Measurements(Model):
    """What was seen of a try, whatever its outcome."""

    agent_ending: AgentEnding | None = Field(
        default=None, description="How the agent ended. Its work is graded in each case."
    )
    rewards: dict[str, float] = Field(
        default_factory=dict, description="Every number that the verifier reported. Not all are scores."
    )
    rubric: Rubric | None = Field(default=None, description="The counts of a task that is graded by a rubric.")
    tracked_files_changed: bool | None = Field(
        default=None,
        description="Whether the agent changed a tracked file of the repository, which the rule ResolveRate asks.",
    )
    usage: Usage = Field(default_factory=Usage, description="What the agent's model was used for.")
    usage_source: Literal["Gateway", "Trajectory"] | None = Field(
        default=None, description="Gateway if `usage` was metered, and Trajectory if the agent reported it."
    )
    cost_parts: CostParts | None = Field(
        default=None, description="`usage.costUsd` by how it is known, where the gateway metered it."
    )
    served_models: dict[str, int] = Field(
        default_factory=dict,
        description="The models that the provider's replies named, each with its number of replies.",
    )
    verifier_usage: Usage | None = Field(default=None, description="The usage of a verifier that calls a model.")
    spend_usd: float | None = Field(
        default=None,
        description="What a budget counts for it, even where a cost above is missing. It includes `standInUsd`, and "
        "is null if nothing can be estimated.",
    )
    stand_in_usd: float | None = Field(
        default=None,
        description="The part of `spendUsd` that is a guess: requests with no price or no counts, at the main "
        "model's rates. Results leave it out.",
    )
    timing: Timing = Field(default_factory=Timing, description="How long its stages took.")
    warnings: list[str] = Field(
        default_factory=list, description="What to know before trusting it, such as that a cost is an estimate."
    )
    oom_kills_sandbox: bool | None = Field(
        default=None,
        description="Whether its node kills the whole of a sandbox that is out of memory, where Docker kills one "
        "process.",
    )
    has_trajectory: bool | None = Field(
        default=None, description="Whether the agent left a trajectory, which is the transcript of its steps."
    )
    conduct: Conduct | None = Field(default=None, description="What the agent was given, and what it did.")
    judgement: Judgement | None = Field(
        default=None, description="What the judge found. Only a review's record has it."
    )


class FollowUp(Model):
    kind: FollowUpKind = Field(description="Whether it is a review or a regrade.")
    number: int = Field(description="Which one of that kind, from 1.")


class ImposedLimit(Model):
    """One that the task did not ask for."""

    container: str = Field(description="The container that it bound.")
    resource: str = Field(description="cpu, memory or ephemeral-storage.")
    amount: float = Field(description="In cores or bytes.")


class Origin(Model):
    """The run that paid for a reused record, and that keeps its evidence."""

    run: RunId = Field(description="The run that paid for it, and that keeps its evidence.")
    proctor_version: str = Field(description="The version of Proctor that planned that run.")
    work: str = Field(description="The try, review or regrade, as that run names it.")
    spend_usd: float | None = Field(default=None, description="What that run spent on it.")


class Record(Measurements, Document):
    variant: str = Field(description="The variant's name.")
    benchmark: str = Field(description="The benchmark's name.")
    task: str = Field(description="The task's name.")
    attempt: int = Field(description="Which attempt at the task, from 1.")
    try_: int = Field(alias="try", description="Which try of that attempt, from 1.")
    follow_up: FollowUp | None = Field(
        default=None, description="Only in the record of a review or a regrade of that try."
    )
    outcome: Outcome = Field(
        description="Graded has a valid reward. AgentError and VerifierError score 0. After an InfrastructureError "
        "the attempt gets a new try, up to maxTries. A ConfigurationError uses no try, and stalls the "
        "run until it is mended."
    )
    cause: str | None = Field(default=None, description="Why, in one CamelCase word. Null when graded.")
    message: str = Field(default="", description="The cause in words and, where a person is needed, the remedy.")
    imposed_limit: ImposedLimit | None = Field(
        default=None, description="The limit that ended it, if the cluster set that and the task did not ask for it."
    )
    reward: float | None = Field(default=None, description="The verifier's reward, from 0 to 1. Null unless graded.")
    task_digest: str = Field(description="Identifies the task's files.")
    variant_digest: str = Field(description="Identifies all that can change the variant's behaviour.")
    pod: PodId | None = Field(default=None, description="The Pod that it ran in.")
    evidence_complete: bool = Field(
        default=True, description="False when the runner never finished uploading the trial folder."
    )
    written_by: Literal["Runner", "Operator"] = Field(
        description="The runner in the Pod, or the operator if the runner could not tell how the try ended."
    )
    finished_at: datetime = Field(description="When it ended.")
    origin: Origin | None = Field(
        default=None, description="Where it comes from, if it was reused from an earlier run."
    )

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
