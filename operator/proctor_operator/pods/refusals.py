"""What keeps a run's Pods from being made: all of them, or those of one task."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from proctor_api.clients.kube import KubeError
from proctor_api.plans.plan import TryId, WorkId
from proctor_operator.states import Health, State

ASK_AGAIN = timedelta(seconds=60)
_REMEDIES = {
    "PodSecurity": "Label the namespace pod-security.kubernetes.io/enforce=privileged: the runner needs NET_ADMIN.",
    "capability 'NET_ADMIN'": (
        "Run `gcloud container clusters update` with --workload-policies=allow-net-admin: the wall needs it."
    ),
    **dict.fromkeys(
        ("sysctl", "Sysctl"),
        "Have the policy allow them. Or set sandbox.sysctls=false in the chart, if no task needs ping or a low port.",
    ),
}


def refused(error: KubeError) -> State:
    if "exceeded quota" in str(error):
        return State(Health.RECONCILING, "QuotaFull", f"{error}. More attempts start as others end.")
    remedies = (remedy for sign, remedy in _REMEDIES.items() if sign in str(error))
    remedy = next(remedies, "Correct spec.pod in a new EvalRun, or the namespace's rules.")
    return State(Health.STALLED, "PodRefused", f"The API server refuses the attempt Pods: {error}. {remedy}")


def never_fits(work: WorkId, refusal: str) -> State:
    message = (
        f"The Pod of {work.attempt} can never fit: {refusal}. Change the namespace's ResourceQuota or "
        "LimitRange, or create a new EvalRun with other spec.fit. The attempts that fit go on."
    )
    return State(Health.STALLED, "PodDoesNotFit", message)


class Shape(NamedTuple):
    """Work that agrees in this has Pods of one size."""

    variant: str
    benchmark: str
    task: str
    kind: str


def shape_of(work: WorkId) -> Shape:
    attempt = work.attempt
    return Shape(attempt.variant, attempt.benchmark, attempt.task, "" if isinstance(work, TryId) else work.kind)


class Misfits:
    """The Pods that the namespace has no room for, or would limit too much. They step aside, and use no try."""

    def __init__(self) -> None:
        self._refused: dict[Shape, tuple[datetime, WorkId, State]] = {}

    def add(self, work: WorkId, state: State, now: datetime) -> None:
        self._refused[shape_of(work)] = now + ASK_AGAIN, work, state

    def discard(self, work: WorkId) -> None:
        self._refused.pop(shape_of(work), None)

    def rests_until(self, work: WorkId, now: datetime) -> datetime | None:
        until = self._refused.get(shape_of(work), (now,))[0]
        return until if until > now else None

    def state(self, is_open: Callable[[WorkId], bool], *, others_run: bool) -> State | None:
        state = next((state for _, work, state in self._refused.values() if is_open(work)), None)
        return replace(state, health=Health.RECONCILING) if state and others_run else state
