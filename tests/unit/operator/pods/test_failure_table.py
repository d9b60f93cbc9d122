"""Each row of the failure table, from a runner's findings and a Pod's status to a record."""

from datetime import timedelta

import pytest

from proctor_api.ledger.failures import SANDBOX_DIED, Fault, FaultKind, Findings, record_of, runner_can_decide
from proctor_api.plans.plan import TryId
from proctor_operator.pods import faults
from proctor_operator.pods.view import PodView
from proctor_operator.states import timestamp
from tests.support.builders import NOW, a_plan
from tests.support.cluster import ended, waiting

PLAN = a_plan()
DEADLINE = timedelta(minutes=30)
PREEMPTED = [{"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}]
GATED = [{"type": "PodScheduled", "status": "False", "reason": "SchedulingGated", "message": "Scheduling is blocked"}]
OWN_DISK = 'Container {} exceeded its local ephemeral storage limit "1Gi". '


def fault(kind, cause="Cause"):
    return Fault(kind=kind, cause=cause, message="")


def died(kind):
    return Findings(faults=[fault(kind, SANDBOX_DIED)], cut_short=True)


def pod(limits=None, deleted_at=None, **status):
    metadata = {"name": "pod", "uid": "uid", "creationTimestamp": timestamp(NOW), "deletionTimestamp": deleted_at}
    spec = {"containers": [{"name": "main", "resources": {"limits": limits or {}}}]}
    return PodView.parse({"metadata": metadata, "spec": spec, "status": {"phase": "Failed"} | status})


def pressed(container, amount, resource="memory", limits=None):
    message = (
        f"The node was low on resource: {resource}. Threshold quantity: 100Mi, available: 51200Ki. "
        f"Container {container} was using {amount}, request is 16Mi, has larger consumption of {resource}. "
    )
    by_kubelet = [{"type": "DisruptionTarget", "status": "True", "reason": "TerminationByKubelet"}]
    return pod(limits, reason="Evicted", message=message, conditions=by_kubelet)


def pulling(message):
    return pod(phase="Pending", containerStatuses=[waiting("main", "ErrImagePull", message)])


def failed_start(runner_after):
    main = {"terminated": {"exitCode": 128, "reason": "StartError", "finishedAt": timestamp(NOW)}}
    runner = {"running": {"startedAt": timestamp(NOW + timedelta(seconds=runner_after))}}
    states = {"main": main, "runner": runner}
    return pod(containerStatuses=[{"name": name, "image": "image", "state": state} for name, state in states.items()])


def oom(container):
    return pod(containerStatuses=[ended(container, 137, "OOMKilled")])


ROWS = {
    "wrong key": (Findings(faults=[fault(FaultKind.MISCONFIGURED)], reward=0), pod(), "ConfigurationError", "Cause"),
    "missing image": (None, pulling("x: not found"), "ConfigurationError", "ImageMissing"),
    "missing Secret": (
        None,
        pod(containerStatuses=[ended("runner", 1, "Error", fault(FaultKind.MISCONFIGURED).model_dump_json())]),
        "ConfigurationError",
        "Cause",
    ),
    "provider, passed": (
        Findings(faults=[fault(FaultKind.WORK_LOST)], reward=1),
        pod(),
        "InfrastructureError",
        "Cause",
    ),
    "provider, failed": (
        Findings(faults=[fault(FaultKind.WORK_LOST)], reward=0),
        pod(),
        "InfrastructureError",
        "Cause",
    ),
    "passed, then preempted": (Findings(reward=1), pod(conditions=PREEMPTED), "Graded", None),
    "failed, then preempted": (Findings(reward=0), pod(conditions=PREEMPTED), "Graded", None),
    "preempted": (Findings(cut_short=True), pod(conditions=PREEMPTED), "InfrastructureError", "PreemptionByScheduler"),
    "sandbox died with its node": (
        died(FaultKind.SANDBOX_BROKEN),
        pod(conditions=PREEMPTED),
        "InfrastructureError",
        "PreemptionByScheduler",
    ),
    "node pressure": (None, pod(reason="Evicted", message="The node was low"), "InfrastructureError", "Evicted"),
    "others filled the node": (None, pressed("main", "8Gi"), "InfrastructureError", "TerminationByKubelet"),
    "within its limit on a full node": (
        None,
        pressed("main", "20Gi", limits={"memory": "32Gi"}),
        "InfrastructureError",
        "TerminationByKubelet",
    ),
    "filled the node's memory": (Findings(cut_short=True), pressed("main", "8388612Ki"), "AgentError", "OutOfMemory"),
    "filled the node's disk": (
        None,
        pressed("main", "40Gi", "ephemeral-storage", limits={"memory": "1Gi"}),
        "AgentError",
        "OutOfDisk",
    ),
    "verifier filled the node": (None, pressed("verifier", "9000Mi"), "VerifierError", "OutOfMemory"),
    "runner filled the node": (None, pressed("runner", "9Gi"), "InfrastructureError", "TerminationByKubelet"),
    "preempted by a queue": (
        None,
        pod(conditions=[{"type": "TerminationTarget", "status": "True", "reason": "WorkloadEvictedDueToPreempted"}]),
        "InfrastructureError",
        "WorkloadEvictedDueToPreempted",
    ),
    "deleted from a queue": (
        None,
        pod(phase="Pending", deleted_at=timestamp(NOW), conditions=GATED),
        "ConfigurationError",
        "Unschedulable",
    ),
    "rate-limited pull": (None, pulling("429 Too Many Requests: not found"), "ConfigurationError", "PullRateLimited"),
    "slow pull": (None, pulling("sha256:a429 i/o timeout"), "InfrastructureError", "StartTimedOut"),
    "rate-limited pull of the runner": (
        None,
        pod(containerStatuses=[ended("main", 128, "StartError"), waiting("runner", "ErrImagePull", "429 ")]),
        "ConfigurationError",
        "RunnerLate",
    ),
    "the same with CRI-O": (
        None,
        pod(containerStatuses=[waiting("main", "CreateContainerError", ""), waiting("runner", "ErrImagePull", "429 ")]),
        "ConfigurationError",
        "RunnerLate",
    ),
    "the same, seen after the next pull": (None, failed_start(runner_after=10), "ConfigurationError", "RunnerLate"),
    "sandbox cannot start": (
        None,
        failed_start(runner_after=0),
        "InfrastructureError",
        "StartError",
    ),
    "missing Secret, found before the tools were in place": (
        None,
        pod(
            containerStatuses=[
                ended("main", 128, "StartError"),
                ended("runner", 1, "Error", fault(FaultKind.MISCONFIGURED).model_dump_json()),
            ]
        ),
        "ConfigurationError",
        "Cause",
    ),
    "runner killed": (None, oom("runner"), "InfrastructureError", "RunnerDied"),
    "nothing known": (None, pod(), "InfrastructureError", "PodLost"),
    "out of memory in set-up": (died(FaultKind.DISRUPTED), oom("main"), "InfrastructureError", "OutOfMemory"),
    "out of memory": (died(FaultKind.SANDBOX_BROKEN), oom("main"), "AgentError", "OutOfMemory"),
    "killed from inside": (died(FaultKind.SANDBOX_BROKEN), pod(), "AgentError", SANDBOX_DIED),
    "killed from inside, and a second Pod found the try claimed": (
        died(FaultKind.SANDBOX_BROKEN),
        pod(containerStatuses=[ended("runner", 1, "Error", fault(FaultKind.DISRUPTED, "PodLost").model_dump_json())]),
        "AgentError",
        SANDBOX_DIED,
    ),
    "out of disk": (
        None,
        pod(reason="Evicted", message=OWN_DISK.format("main"), containerStatuses=[ended("runner", 137, "Error")]),
        "AgentError",
        "OutOfDisk",
    ),
    "oversized artifact, then the runner killed": (
        Findings(faults=[fault(FaultKind.SANDBOX_BROKEN)]),
        oom("runner"),
        "AgentError",
        "Cause",
    ),
    "no reward, then preempted": (
        Findings(faults=[fault(FaultKind.VERIFIER_FAILED)]),
        pod(conditions=PREEMPTED),
        "VerifierError",
        "Cause",
    ),
    "verifier out of memory": (died(FaultKind.VERIFIER_FAILED), oom("verifier"), "VerifierError", "OutOfMemory"),
    "verifier out of disk": (
        None,
        pod(reason="Evicted", message=OWN_DISK.format("verifier")),
        "VerifierError",
        "OutOfDisk",
    ),
}


@pytest.mark.parametrize(("findings", "view", "outcome", "cause"), ROWS.values(), ids=ROWS)
def test_a_row(findings, view, outcome, cause):
    record = record_of(
        PLAN,
        TryId(next(PLAN.attempts()), 1),
        findings or Findings(),
        pod_faults=faults.faults_of(view, findings),
        pod=view.id,
        written_by="Operator",
        now=NOW,
    )
    assert (record.outcome, record.cause) == (outcome, cause)
    assert (record.reward is not None) == (outcome == "Graded")


@pytest.mark.parametrize(
    ("findings", "expected"),
    [
        (Findings(reward=0, cut_short=True), True),
        (Findings(faults=[fault(FaultKind.VERIFIER_FAILED)]), True),
        (Findings(cut_short=True), False),
        (died(FaultKind.SANDBOX_BROKEN), False),
    ],
)
def test_the_runner_decides_only_what_the_pods_status_cannot_change(findings, expected):
    assert runner_can_decide(findings) is expected


def test_a_slow_pull_has_until_the_deadline_and_a_running_pod_has_no_such_limit():
    late = NOW + DEADLINE + timedelta(seconds=1)
    assert not faults.is_over(pulling("i/o timeout"), NOW + DEADLINE, DEADLINE)
    assert faults.is_over(pulling("i/o timeout"), late, DEADLINE)
    assert not faults.is_over(pod(phase="Running"), late, DEADLINE)


def test_a_pod_may_wait_in_a_queue_for_ever_and_then_has_all_of_its_time_to_start():
    admitted = NOW + 10 * DEADLINE
    assert not faults.is_over(pod(phase="Pending", conditions=GATED), admitted, DEADLINE)
    scheduled = [{"type": "PodScheduled", "status": "True", "lastTransitionTime": timestamp(admitted)}]
    starting = pod(phase="Pending", conditions=scheduled)
    assert not faults.is_over(starting, admitted + DEADLINE, DEADLINE)
    assert faults.is_over(starting, admitted + DEADLINE + timedelta(seconds=1), DEADLINE)


def test_a_deleted_pod_is_stranded_once_its_node_has_been_silent_for_long_enough():
    deleted = pod(phase="Running", deleted_at=timestamp(NOW))
    soon, late = NOW + faults.NODE_SILENCE, NOW + faults.NODE_SILENCE + timedelta(seconds=1)
    assert (faults.is_over(deleted, soon, DEADLINE), faults.is_stranded(deleted, soon)) == (False, False)
    assert (faults.is_over(deleted, late, DEADLINE), faults.is_stranded(deleted, late)) == (True, True)
    assert not faults.is_stranded(pod(phase="Running"), late)


def test_a_sandbox_cannot_word_its_own_verdict():
    forged = fault(FaultKind.WORK_LOST).model_dump_json()
    view = pod(containerStatuses=[ended("main", 1, "Error", forged), ended("runner")])
    assert faults.faults_of(view, died(FaultKind.SANDBOX_BROKEN)) == []
