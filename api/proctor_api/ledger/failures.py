"""Whose failure it was: the one table by which both the runner and the operator turn findings into a record."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import Field

from proctor_api.base import Document, Model
from proctor_api.errors import shorten
from proctor_api.ledger.records import FollowUp, ImposedLimit, Measurements, Outcome, PodId, Record
from proctor_api.plans.plan import FollowUpId, Plan, WorkId

MESSAGE_LIMIT = 2000
SANDBOX_DIED = "SandboxDied"
OUT_OF_MEMORY = "OutOfMemory"
# Docker would have killed one process, and the agent might have passed. Only a person's retry pays for it again.
KILLED_WHOLE = "SandboxKilledWhole"
CANCELLED = "Cancelled"
BUDGET_EXHAUSTED = "BudgetExhausted"
NO_ANSWER = "NoAnswer"
NOT_REGRADABLE = "NotRegradable"
TESTS_NOT_RUN = "TestsNotRun"
WRONG_ARCHITECTURE = "WrongArchitecture"


class FaultKind(StrEnum):
    MISCONFIGURED = "Misconfigured"
    WORK_LOST = "WorkLost"  # the provider ended the agent, or we failed to carry its work to the verifier
    DISRUPTED = "Disrupted"  # preemption, node loss or pressure, an image pull, the runner's death
    SANDBOX_BROKEN = "SandboxBroken"  # out of its own memory or disk, killed from inside, an oversized artifact
    VERIFIER_FAILED = "VerifierFailed"


class Fault(Model):
    kind: FaultKind
    cause: str
    message: str
    imposed_limit: ImposedLimit | None = None


class Findings(Document):
    """What the runner knows of a try. It is stored first, so that a runner's death cannot lose a reward."""

    faults: list[Fault] = Field(default_factory=list)
    reward: float | None = None  # a valid one
    measurements: Measurements = Field(default_factory=Measurements)
    # The runner was signalled or a sandbox died, and only the Pod's status can tell why.
    cut_short: bool = False
    evidence_complete: bool = False


# The first match wins. Nothing here looks at how high a reward is, or a repeated try would be best-of-N.
_REWARDED = None
_TABLE = (
    (FaultKind.MISCONFIGURED, Outcome.CONFIGURATION_ERROR),
    (FaultKind.WORK_LOST, Outcome.INFRASTRUCTURE_ERROR),
    (_REWARDED, Outcome.GRADED),
    (FaultKind.DISRUPTED, Outcome.INFRASTRUCTURE_ERROR),
    (FaultKind.SANDBOX_BROKEN, Outcome.AGENT_ERROR),
    (FaultKind.VERIFIER_FAILED, Outcome.VERIFIER_ERROR),
)
_POD_LOST = Fault(kind=FaultKind.DISRUPTED, cause="PodLost", message="The Pod went away before it left a record.")


def classify(faults: Sequence[Fault], has_reward: bool) -> tuple[Outcome, Fault | None]:
    for kind, outcome in _TABLE:
        fault = next((fault for fault in faults if fault.kind == kind), None)
        if fault or (kind is _REWARDED and has_reward):
            return outcome, fault
    return Outcome.INFRASTRUCTURE_ERROR, _POD_LOST


def runner_can_decide(findings: Findings) -> bool:
    """Whether nothing in the Pod's status could outrank what the runner has seen."""
    _, fault = classify(findings.faults, findings.reward is not None)
    return not findings.cut_short or fault is None or fault.kind in (FaultKind.MISCONFIGURED, FaultKind.WORK_LOST)


def record_of(
    plan: Plan,
    try_id: WorkId,
    findings: Findings,
    *,
    pod_faults: Sequence[Fault] = (),
    pod: PodId | None,
    written_by: Literal["Runner", "Operator"],
    now: datetime,
) -> Record:
    # The Pod's status comes first, because it tells an OOM kill where the runner saw only a closed socket.
    outcome, fault = classify([*pod_faults, *findings.faults], findings.reward is not None)
    attempt = try_id.attempt
    follow_up = None
    if isinstance(try_id, FollowUpId):
        follow_up = FollowUp(kind=try_id.kind, number=try_id.number)
        try_id = try_id.try_id
    return Record(
        variant=attempt.variant,
        benchmark=attempt.benchmark,
        task=attempt.task,
        attempt=attempt.number,
        try_=try_id.number,
        follow_up=follow_up,
        outcome=outcome,
        cause=fault.cause if fault else None,
        message=shorten(fault.message, MESSAGE_LIMIT) if fault else "",
        imposed_limit=fault.imposed_limit if fault else None,
        reward=findings.reward if outcome == Outcome.GRADED else None,
        task_digest=plan.task_of(attempt).digest,
        variant_digest=plan.variant_of(attempt).digest,
        pod=pod,
        evidence_complete=findings.evidence_complete,
        written_by=written_by,
        finished_at=now,
        **dict(findings.measurements),
    )
