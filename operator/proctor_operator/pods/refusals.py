"""What the API server's refusals of a run's Pods mean: for all of them, or for those of one task."""

from collections.abc import Callable
from datetime import datetime, timedelta

from proctor_api.clients.kube import KubeError
from proctor_api.plans.plan import TryId, WorkId
from proctor_operator.pods import quotas
from proctor_operator.states import Health, State

_ASK_AGAIN = timedelta(seconds=60)


def refused(error: KubeError) -> State:
    if "exceeded quota" in str(error):
        return State(Health.RECONCILING, "QuotaFull", f"{error}. More attempts start as others end.")
    remedy = "Correct spec.pod in a new EvalRun, or the namespace's rules."
    if "PodSecurity" in str(error):
        remedy = "Label the namespace pod-security.kubernetes.io/enforce=privileged: the runner needs NET_ADMIN."
    elif quotas.demanded_limits(str(error)):
        remedy = "Add a LimitRange with default limits, or set spec.fit.maxCpus and maxMemoryMb in a new EvalRun."
    return State(Health.STALLED, "PodRefused", f"The API server refuses the attempt Pods: {error}. {remedy}")


def _shape_of(work: WorkId) -> tuple[str, ...]:
    """Work that agrees in this has Pods of one size."""
    attempt = work.attempt
    return attempt.variant, attempt.benchmark, attempt.task, "" if isinstance(work, TryId) else work.kind


class Misfits:
    """The Pods that the namespace has no room for even when it is empty. They step aside, and use no try."""

    def __init__(self) -> None:
        self._refused: dict[tuple[str, ...], tuple[datetime, WorkId, str]] = {}

    def add(self, work: WorkId, refusal: str, now: datetime) -> None:
        self._refused[_shape_of(work)] = now + _ASK_AGAIN, work, refusal

    def discard(self, work: WorkId) -> None:
        self._refused.pop(_shape_of(work), None)

    def rests_until(self, work: WorkId, now: datetime) -> datetime | None:
        until = self._refused.get(_shape_of(work), (now,))[0]
        return until if until > now else None

    def state(self, is_open: Callable[[WorkId], bool], *, others_run: bool) -> State | None:
        for _, work, refusal in self._refused.values():
            if is_open(work):
                message = (
                    f"The Pod of {work.attempt} can never fit: {refusal}. Change the namespace's ResourceQuota or "
                    "LimitRange, or create a new EvalRun with other spec.fit. The attempts that fit go on."
                )
                return State(Health.RECONCILING if others_run else Health.STALLED, "PodDoesNotFit", message)
        return None
