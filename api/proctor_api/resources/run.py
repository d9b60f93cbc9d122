"""EvalRun: one experiment, of some variants on one suite."""

from enum import StrEnum
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from proctor_api.base import UID, Name, ObjectName
from proctor_api.resources import GROUP
from proctor_api.resources.gates import (
    AGAINST_RULES,
    CHECKS_UNCHANGEABLE,
    GATED_VARIANTS_RUN,
    POOLING_NEEDS_SERIES,
    SKIPPING_NEEDS_SERIES,
    Against,
    Gates,
)
from proctor_api.resources.reuse import Reuse
from proctor_api.resources.stopping import STOPPING_RULES, StopWhen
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
        default=1,
        gt=0,
        le=100,
        description="Scales the CPU and memory that a sandbox may use. A need that the task does not state "
        "has no limit.",
    )
    max_cpus: float | None = Field(default=None, gt=0, description="Caps a sandbox's CPU request and limit.")
    max_memory_mb: int | None = Field(default=None, ge=16, description="Caps its memory request and limit, in MiB.")
    max_storage_mb: int | None = Field(
        default=None, ge=16, description="Caps the disk that it reserves, in MiB. As under Docker, it may use more."
    )
    skip_oversized: bool = Field(
        default=False, description="Leave out the tasks that need more than the caps, instead of squeezing them."
    )
    timeout_multiplier: float = Field(
        default=1,
        gt=0,
        le=100,
        description="Scales all of a task's timeouts. An agent for which the task sets none has 8 hours.",
    )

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
        description="Run only these: `task` or `benchmark/task`, in which * matches anything. A name that matches "
        "nothing stalls the run.",
    )
    sample: int | None = Field(default=None, ge=1, description="Run at most this many tasks of each benchmark.")
    seed: int = Field(
        default=0, description="The same seed draws the same sample, and a larger sample holds the smaller."
    )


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
        description="Retry runs the attempts that were lost to the infrastructure or to a limit of the cluster's. "
        "Regrade grades again those that ended in a verifier error. Review repeats the reviews that are pending. "
        "Rescore only scores again."
    )
    all: bool = Field(
        default=False,
        description="With Regrade or Review: also repeat the gradings or reviews that did finish. The new result "
        "counts, whether it is higher or lower.",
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
    "against",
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
        default=4,
        ge=1,
        le=100_000,
        description="The most Pods at once, reviews and regrades included. Lowering it stops none. Editable.",
    )
    suspend: bool = Field(
        default=False,
        description="Start nothing more. Attempts under way finish, since stopping them would mean paying again. "
        "Editable.",
    )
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
        default=1800,
        ge=10,
        description="How long a Pod may wait for a node, and then again for its images. A Pod behind a scheduling "
        "gate, as in Kueue's queue, has no deadline. Editable.",
    )
    fit: Fit = Field(default_factory=Fit, description="Fits the tasks to the cluster. Disclosed with the results.")
    pod: PodSettings = Field(default_factory=PodSettings, description="Steers the run's Pods and Jobs.")
    series: Name | None = Field(default=None, description="Runs that name the same series share baselines and a trend.")
    against: Against | None = Field(
        default=None, description="Holds the run to a series' baseline without joining it, as for a pull request."
    )
    only_when_changed: bool = Field(
        default=False, description="Skip the run if it would measure the same as the last of its series."
    )
    gates: Gates | None = Field(
        default=None,
        description="What the results must meet. Each variant is judged on its own, and the worst check gives the "
        "verdict. Only webhook and requiredForReady can be edited, so that a limit cannot be fitted to "
        "a result.",
    )
    stop_when: StopWhen | None = Field(default=None, description="Stop as soon as this question is answered.")

    rules: ClassVar[tuple[Rule, ...]] = (
        *(unchangeable(field, "it defines the experiment, so create a new EvalRun") for field in _EXPERIMENT),
        CHECKS_UNCHANGEABLE,
        GATED_VARIANTS_RUN,
        POOLING_NEEDS_SERIES,
        *AGAINST_RULES,
        SKIPPING_NEEDS_SERIES,
        *STOPPING_RULES,
    )
