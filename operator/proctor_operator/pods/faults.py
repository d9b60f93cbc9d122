"""When an attempt's Pod is over, and what its status adds to the runner's findings."""

import re
from datetime import datetime, timedelta

from pydantic import ValidationError

from proctor_api.ledger import imposed_limits
from proctor_api.ledger.failures import (
    KILLED_WHOLE,
    OUT_OF_MEMORY,
    SANDBOX_DIED,
    Fault,
    FaultKind,
    Findings,
    runner_can_decide,
)
from proctor_api.pods import pod_layout
from proctor_operator.pods.view import START_ERRORS, PodView, Trouble

UNSCHEDULABLE = "Unschedulable"
IMAGE_MISSING = "ImageMissing"
RUNNER_LATE = "RunnerLate"
PULL_RATE_LIMITED = "PullRateLimited"
EVICTED_AT_START = "EvictedAtStart"
# A kubelet that is alive ends a Pod within its grace period.
NODE_SILENCE = timedelta(seconds=60)

_FINAL_PHASES = ("Succeeded", "Failed")
# A registry answers so for an image that is not there, or is not ours to see. Anything else may pass.
_REFUSED_PULL = re.compile(
    r"not found|manifest unknown|name unknown|no match for platform|unauthorized|access denied|401 |403 "
    r"|no basic auth credentials",
    re.IGNORECASE,
)
_RATE_LIMIT = re.compile(r"\b429 |too ?many ?requests|rate limit|QPS exceeded", re.IGNORECASE)
_PULLS = ("ErrImagePull", "ImagePullBackOff")
_BAD_SETUP = ("InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError")
_OWN_DISK = re.compile(
    r"exceeded its local ephemeral storage limit|ephemeral local storage usage exceeds the total|Usage of EmptyDir"
)
_USAGE = re.compile(
    r"Container (\S+) was using (\d+)(Ki|Mi|Gi|Ti|), request is \S+, "
    r"has larger consumption of (memory|ephemeral-storage)"
)
_UNITS = ("", "Ki", "Mi", "Gi", "Ti")
# A sandbox with no limit can fill its node. Beyond this much, the eviction that follows is its own doing.
_RUNAWAY = {"memory": (8 << 30, OUT_OF_MEMORY), "ephemeral-storage": (32 << 30, "OutOfDisk")}


def is_over(pod: PodView, now: datetime, start_deadline: timedelta) -> bool:
    """Whether the runner will write nothing more, or has not started and must not."""
    if pod.is_gone or pod.runner_ending or pod.phase in _FINAL_PHASES:
        return True
    if is_stranded(pod, now) or _start_fault(pod):
        return True
    # Neither a wait in a queue nor one for a node may use up the time for pulling images.
    return not (pod.has_started or pod.is_gated) and now > (pod.scheduled_at or pod.created_at) + start_deadline


def has_told_all(pod: PodView, now: datetime, start_deadline: timedelta) -> bool:
    """Whether it is over and can be judged. The kubelet names an eviction only with the final phase."""
    is_last_word_due = pod.has_stopped and pod.phase not in _FINAL_PHASES and not (pod.is_gone or is_stranded(pod, now))
    return is_over(pod, now, start_deadline) and not is_last_word_due


def is_stranded(pod: PodView, now: datetime) -> bool:
    """Whether its node has not acted on its deletion. Only a deletion by force removes such a Pod."""
    return not pod.is_gone and pod.deleted_at is not None and now > pod.deleted_at + NODE_SILENCE


def faults_of(
    pod: PodView, findings: Findings | None, *, is_claimed: bool = True, rate_limit: str = "", stated_disk: float = 0
) -> list[Fault]:
    """For a Pod that is over. The most telling fault comes first.

    `rate_limit` is one that it showed earlier. `stated_disk` is in bytes, and may be more than the Pod reserved.
    """
    if findings and runner_can_decide(findings):
        # The try had ended, and only its upload was left.
        return []
    if by_cluster := _killed_by_imposed_limit(pod):
        return [by_cluster]
    if pod.reason == "Evicted" and (own := _over_disk_limit(pod) or _filled_node(pod, stated_disk)):
        # This eviction ends the runner as well, but it is not the infrastructure's doing.
        return [own if is_claimed else _evicted_at_start(pod)]
    # A sandbox that died before anything else happened is no less broken for the Pod's later deletion.
    died = next((fault for fault in findings.faults if fault.cause == SANDBOX_DIED), None) if findings else None
    # A Pod that did not get as far as a claim then came after the one that ran, and tells nothing about it.
    faults = [_disruption(pod)]
    if died is None:
        faults = [_start_fault(pod), _reported_by_runner(pod), *faults]
        faults += [_deletion(pod), _runner_death(pod), _late_start(pod, rate_limit_of(pod) or rate_limit)]
    elif killed := next((ending for ending in pod.ended if ending.reason == "OOMKilled"), None):
        is_whole = bool(findings and findings.measurements.oom_kills_sandbox)
        faults.append(_out_of_memory(killed.container, died.kind, is_whole=is_whole))
    return [fault for fault in faults if fault]


def _disrupted(cause: str, message: str) -> Fault:
    return Fault(kind=FaultKind.DISRUPTED, cause=cause, message=message)


def _broken(cause: str, message: str, *, is_verifier: bool) -> Fault:
    kind = FaultKind.VERIFIER_FAILED if is_verifier else FaultKind.SANDBOX_BROKEN
    return Fault(kind=kind, cause=cause, message=message)


def _out_of_memory(container: str, kind: FaultKind, *, is_whole: bool) -> Fault:
    if not (is_whole and kind == FaultKind.SANDBOX_BROKEN):
        return Fault(kind=kind, cause=OUT_OF_MEMORY, message=f"{container} ran out of memory.")
    message = (
        f"{container} ran out of memory, and its node killed all of it where Docker kills one process. "
        "Set the kubelet's singleProcessOOMKill, then run `proctor retry`."
    )
    return _disrupted(KILLED_WHOLE, message)


def _killed_by_imposed_limit(pod: PodView) -> Fault | None:
    killed = {(ending.container, imposed_limits.MEMORY) for ending in pod.ended if ending.reason == "OOMKilled"}
    if pod.reason == "Evicted" and _OWN_DISK.search(pod.message) and "EmptyDir" not in pod.message:
        # With no container named it was the sum of their limits, of which a mesh's sidecar may have the only one.
        named = re.search(r"Container (\S+) exceeded", pod.message)
        of_sum = [pod_layout.MAIN] if (pod_layout.MAIN, imposed_limits.DISK) in pod.limits else dict(pod.limits)
        killed |= {(container, imposed_limits.DISK) for container in ([named[1]] if named else of_sum)}
    return next((imposed_limits.fault_of(*limit) for limit in pod.imposed if limit[:2] in killed), None)


def _evicted_at_start(pod: PodView) -> Fault:
    remedy = "Raise storage_mb or memory_mb in task.toml, or spec.fit.limitMultiplier, and create a new EvalRun."
    message = f"The Pod was evicted before the agent began: {pod.message.strip()} {remedy}"
    return Fault(kind=FaultKind.MISCONFIGURED, cause=EVICTED_AT_START, message=message)


def _over_disk_limit(pod: PodView) -> Fault | None:
    if not _OWN_DISK.search(pod.message) or f"Container {pod_layout.RUNNER} " in pod.message:
        return None
    return _broken("OutOfDisk", pod.message, is_verifier=f"Container {pod_layout.VERIFIER} " in pod.message)


def _filled_node(pod: PodView, stated_disk: float) -> Fault | None:
    for container, number, unit, resource in _USAGE.findall(pod.message):
        most, cause = _RUNAWAY[resource]
        allowed = max(most, stated_disk) if resource == imposed_limits.DISK else most
        is_runaway = int(number) * 1024 ** _UNITS.index(unit) > allowed
        if is_runaway and container != pod_layout.RUNNER and (container, resource) not in pod.limits:
            message = f"{container} filled its node. If the task needs that much, state it in task.toml. {pod.message}"
            return _broken(cause, message, is_verifier=container == pod_layout.VERIFIER)
    return None


def rate_limit_of(pod: PodView) -> str:
    """The kubelet may soon replace a registry's words with its own about backing off."""
    return next(
        (wait.message for wait in pod.waiting if wait.reason in _PULLS and _RATE_LIMIT.search(wait.message)), ""
    )


def _is_refused_pull(wait: Trouble) -> bool:
    is_pull = wait.reason in _PULLS
    return is_pull and bool(_REFUSED_PULL.search(wait.message)) and not _RATE_LIMIT.search(wait.message)


def _start_fault(pod: PodView) -> Fault | None:
    for wait in pod.waiting:
        if _is_refused_pull(wait):
            message = f"The image {wait.image} cannot be pulled. Push it, or mend the pull Secret. ({wait.message})"
            return Fault(kind=FaultKind.MISCONFIGURED, cause=IMAGE_MISSING, message=message)
        if wait.reason in _BAD_SETUP:
            return Fault(kind=FaultKind.MISCONFIGURED, cause=wait.reason, message=f"{wait.container}: {wait.message}")
    if pod.sandbox_came_first:
        # When it fails to pull the runner's image the kubelet goes on to the sandboxes. That must cost no try.
        message = f"The sandbox was started before Proctor's own image had been pulled. {pod.hold_up or ''}"
        return Fault(kind=FaultKind.MISCONFIGURED, cause=RUNNER_LATE, message=message.strip())
    for ending in pod.ended:
        # The runtime wrote this message, since the container never ran.
        if ending.reason in START_ERRORS:
            return _disrupted("StartError", f"The container {ending.container} could not start: {ending.message}")
    return None


def _reported_by_runner(pod: PodView) -> Fault | None:
    try:
        return Fault.model_validate_json(pod.runner_ending.message) if pod.runner_ending else None
    except ValidationError:
        return None


def _disruption(pod: PodView) -> Fault | None:
    if pod.disruption:
        return _disrupted(*pod.disruption)
    return _disrupted(pod.reason, pod.message) if pod.reason else None


def _deletion(pod: PodView) -> Fault | None:
    return _disrupted("PodDeleted", "The Pod was deleted.") if pod.deleted_at or pod.is_gone else None


def _runner_death(pod: PodView) -> Fault | None:
    ours = (ending for ending in pod.ended if ending.container in (pod_layout.RUNNER, "tools") and ending.exit_code)
    if ending := next(ours, None):
        how = f"{ending.reason}, exit code {ending.exit_code}"
        return _disrupted("RunnerDied", f"The {ending.container} container ended ({how}). {ending.message[-1000:]}")
    return None


def _late_start(pod: PodView, rate_limit: str) -> Fault | None:
    if pod.has_started:
        return None
    if pod.is_gated:
        return Fault(kind=FaultKind.MISCONFIGURED, cause=UNSCHEDULABLE, message="The Pod was deleted from its queue.")
    if pod.unschedulable:
        # Waiting for room is nobody's failure, and must not turn an attempt that never ran into a 0.
        remedy = "Add nodes, or create a new EvalRun with other spec.fit or spec.pod."
        return Fault(kind=FaultKind.MISCONFIGURED, cause=UNSCHEDULABLE, message=f"{pod.hold_up} {remedy}")
    if rate_limit and any(wait.reason in _PULLS for wait in pod.waiting):
        message = f"The registry limits pulls. Wait, or give the nodes a login or a mirror. ({rate_limit})"
        return Fault(kind=FaultKind.MISCONFIGURED, cause=PULL_RATE_LIMITED, message=message)
    return _disrupted("StartTimedOut", pod.hold_up or "The Pod did not start within spec.startDeadlineSeconds.")
