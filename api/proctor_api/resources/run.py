"""EvalRun: one experiment, of some variants on one suite."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from proctor_api.base import UID, Model, Name, ObjectName
from proctor_api.resources import GROUP
from proctor_api.resources.gates import (
    CHECKS_UNCHANGEABLE,
    GATED_VARIANTS_RUN,
    POOLING_NEEDS_SERIES,
    SKIPPING_NEEDS_SERIES,
    DeliveryStatus,
    Gates,
    GateStatus,
)
from proctor_api.resources.reuse import Reuse
from proctor_api.resources.status import Status
from proctor_api.resources.stopping import STOPPING_RULES, Answer, StopWhen
from proctor_api.resources.validation import UNIQUE, Rule, Spec, keyed_by, unchangeable


class Toleration(Spec):
    key: str | None = Field(default=None, max_length=317, description="The taint's key. None matches all.")
    operator: Literal["Equal", "Exists"] = Field(default="Equal", description="How the value is matched.")
    value: str | None = Field(default=None, max_length=63, description="The taint's value, for Equal.")
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"] | None = Field(
        default=None, description="The taint's effect. None matches all."
    )
    toleration_seconds: int | None = Field(default=None, description="How long a NoExecute taint is tolerated.")


class SecretName(Spec):
    name: ObjectName = Field(description="A Secret in the same namespace.")


class PodSettings(Spec):
    node_selector: dict[str, str] = Field(default_factory=dict, max_length=64, description="As in a Pod.")
    tolerations: list[Toleration] = Field(default_factory=list, max_length=64, description="As in a Pod.")
    affinity: dict[str, Any] | None = Field(default=None, description="As in a Pod.")
    priority_class_name: ObjectName | None = Field(default=None, description="As in a Pod.")
    runtime_class_name: ObjectName | None = Field(default=None, description="As in a Pod.")
    image_pull_secrets: list[SecretName] = Field(default_factory=list, max_length=16, description="As in a Pod.")
    labels: dict[str, str] = Field(
        default_factory=dict, max_length=64, description=f"Added to each Pod. Those under {GROUP}/ are Proctor's."
    )
    annotations: dict[str, str] = Field(default_factory=dict, max_length=64, description="Added to each Pod.")


class Fit(Spec):
    request_multiplier: float = Field(
        default=1, gt=0, le=100, description="Scales the CPU, memory and disk that a sandbox reserves."
    )
    limit_multiplier: float = Field(
        default=1, gt=0, le=100, description="Scales the CPU, memory and disk that a sandbox may use."
    )
    max_cpus: float | None = Field(default=None, gt=0, description="Caps a sandbox's CPU request and limit.")
    max_memory_mb: int | None = Field(default=None, ge=16, description="Caps its memory request and limit, in MiB.")
    max_storage_mb: int | None = Field(default=None, ge=16, description="Caps its disk request and limit, in MiB.")
    skip_oversized: bool = Field(
        default=False, description="Leave out the tasks that need more than the caps, instead of squeezing them."
    )
    timeout_multiplier: float = Field(default=1, gt=0, le=100, description="Scales all of a task's timeouts.")

    rules = (
        Rule(
            "double(self.requestMultiplier) <= double(self.limitMultiplier)",
            "requestMultiplier must not exceed limitMultiplier: lower the first or raise the second",
            lambda fit: fit.request_multiplier <= fit.limit_multiplier,
        ),
    )


class TaskSelection(Spec):
    names: list[Annotated[str, Field(min_length=1, max_length=200)]] = Field(
        default_factory=list,
        max_length=1000,
        description="Run only these: `task` or `benchmark/task`, in which * matches anything.",
    )
    sample: int | None = Field(default=None, ge=1, description="Run at most this many tasks of each benchmark.")
    seed: int = Field(default=0, description="The same seed draws the same sample.")


LONGEST_BUDGET_WAIT_SECONDS = 3600


class Budget(Spec):
    usd: float = Field(
        ge=0,
        le=1e9,
        description="No attempt starts once the spend so far, with an estimate for those under way, reaches this.",
    )
    max_overshoot: float = Field(
        default=0.25,
        ge=0,
        le=100,
        description="The share of `usd` by which attempts under way may pass it. Then their requests are held.",
    )
    wait_seconds: int = Field(
        default=600,
        ge=10,
        le=LONGEST_BUDGET_WAIT_SECONDS,
        description="How long an attempt that is held waits for a higher budget, before it ends ungraded.",
    )

    @property
    def limit_usd(self) -> float:
        return self.usd * (1 + self.max_overshoot)


class RepairAction(StrEnum):
    RETRY = "Retry"
    REGRADE = "Regrade"
    REVIEW = "Review"
    RESCORE = "Rescore"


class RepairRequest(Spec):
    name: Name = Field(description="Each name is carried out once, however often it is applied.")
    action: RepairAction = Field(
        description="Retry runs the attempts that were lost to the infrastructure. Regrade grades again those that "
        "ended in a verifier error. Review repeats the reviews that are pending. Rescore only scores again."
    )
    all: bool = Field(
        default=False, description="With Regrade or Review: also repeat the gradings or reviews that did finish."
    )

    rules = (
        Rule(
            "!self.all || self.action in ['Regrade', 'Review']",
            "all goes with Regrade or Review only: a graded agent is never run again",
            lambda repair: not repair.all or repair.action in (RepairAction.REGRADE, RepairAction.REVIEW),
        ),
    )


REPAIR_LIMIT = 200
VARIANT_LIMIT = 50
_EXPERIMENT = (
    "suite",
    "variants",
    "attempts_per_task",
    "tasks",
    "max_tries",
    "max_provider_wait_seconds",
    "fit",
    "pod",
    "series",
    "only_when_changed",
    "stop_when",
    "restores",
)


class EvalRunSpec(Spec):
    suite: Name = Field(description="The BenchmarkSuite to run, in the same namespace.")
    variants: list[Name] = Field(
        min_length=1, max_length=VARIANT_LIMIT, description="The AgentVariants to compare.", json_schema_extra=UNIQUE
    )
    parallelism: int = Field(
        default=4, ge=1, le=100_000, description="The most Pods at once, reviews and regrades included. Editable."
    )
    suspend: bool = Field(default=False, description="Start nothing more; attempts under way finish. Editable.")
    cancel: bool = Field(
        default=False,
        description="Stop the attempts under way, and score the run as far as it got. This is final. "
        "During a repair it stops only the repair.",
    )
    repairs: list[RepairRequest] = Field(
        default_factory=list,
        max_length=REPAIR_LIMIT,
        description="Carried out in order once all else is done, and then the run is scored again. Editable.",
        json_schema_extra=keyed_by("name"),
    )
    budget: Budget | None = Field(default=None, description="Limits the spend, discarded tries included. Editable.")
    attempts_per_task: int | None = Field(default=None, ge=1, le=100, description="Overrides the suite's number.")
    tasks: TaskSelection = Field(default_factory=TaskSelection, description="Run a part of the suite, as a pilot.")
    reuse: Reuse | None = Field(
        default=None,
        description="Which earlier attempts are taken up, not paid for again. Editable until a Pod starts.",
    )
    restores: str | None = Field(
        default=None,
        max_length=36,
        pattern=f"^{UID}$",
        description="The UID of a deleted run of this name. Carries on with its plan and in its folder, for repairs.",
    )
    max_tries: int = Field(
        default=3,
        ge=1,
        le=20,
        description="How many tries an attempt may lose to the infrastructure before it scores 0.",
    )
    max_provider_wait_seconds: int | None = Field(
        default=None,
        ge=0,
        le=86_400,
        description="The most that waits for a provider add to an agent's or a verifier's time limit. If left out, "
        "that limit again. With 0 the gateway repeats no request.",
    )
    start_deadline_seconds: int = Field(
        default=1800, ge=10, description="How long a Pod may wait for a node, and then again for its images. Editable."
    )
    fit: Fit = Field(default_factory=Fit, description="Fits the tasks to the cluster. Disclosed with the results.")
    pod: PodSettings = Field(default_factory=PodSettings, description="Steers the run's Pods.")
    series: Name | None = Field(default=None, description="Runs that name the same series share baselines and a trend.")
    only_when_changed: bool = Field(
        default=False, description="Skip the run if it would measure the same as the last of its series."
    )
    gates: Gates | None = Field(default=None, description="What the results must meet.")
    stop_when: StopWhen | None = Field(default=None, description="Stop as soon as this question is answered.")

    rules: ClassVar[tuple[Rule, ...]] = (
        *(unchangeable(field, "it defines the experiment, so create a new EvalRun") for field in _EXPERIMENT),
        CHECKS_UNCHANGEABLE,
        GATED_VARIANTS_RUN,
        POOLING_NEEDS_SERIES,
        SKIPPING_NEEDS_SERIES,
        *STOPPING_RULES,
    )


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
        default=None, description="Each variant's entry in results.json, written by the scorer Job."
    )
