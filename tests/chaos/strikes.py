"""Faults that hit one attempt. Each returns the evidence of its effect."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from proctor_api.pods.pod_layout import RUNNER
from tests.chaos import nodes
from tests.chaos.provider import ASK_ON, BEHAVE, CUT, DROP, EARLY_CUT
from tests.chaos.stage import BUDGET, runtime_id
from tests.chaos.store_proxy import Harm

LOST, GRADED, STALLED = "InfrastructureError", "Graded", "ConfigurationError"
_LONG_OUTAGE_SECONDS = 180


class Via(Enum):
    POD = auto()  # after which the operator writes the record
    PROVIDER = auto()
    STORE = auto()
    ALONE = auto()  # needs a working operator, and so comes under no condition


@dataclass(frozen=True)
class Strike:
    name: str
    act: Callable
    via: Via
    outcome: str
    cause: str | None
    is_confined: bool  # to its namespace
    hits_node: bool  # so its target must be on one that can be spared


STRIKES = {}


def strike(via, outcome, cause=None, *, is_confined=True, hits_node=False):
    def add(act):
        name = act.__name__.replace("_", "-")
        STRIKES[name] = Strike(name, act, via, outcome, cause, is_confined and not hits_node, hits_node)

    return add


def _ended(stage, target, how):
    stage.wait_for_ending(target)
    return f"it was {how} while its agent waited, and its runner ended"


@strike(Via.POD, LOST, "PodDeleted")
def pod_deleted(stage, target):
    stage.delete_pod(target.name)
    return _ended(stage, target, "deleted")


@strike(Via.POD, LOST, "EvictionByEvictionAPI")
def pod_evicted(stage, target):
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": target.name}}
    stage.core.create_namespaced_pod_eviction(target.name, stage.namespace, eviction, _preload_content=False)
    return _ended(stage, target, "evicted")


@strike(Via.POD, LOST, "PreemptionByScheduler", is_confined=False)
def pod_preempted(stage, target):
    """A Pod of higher priority that will not share a node with this one makes the scheduler choose it."""
    name = f"over-{target.name[-12:]}"
    task = {key: value for key, value in target.pod["metadata"]["labels"].items() if key.endswith("/task")}
    term = {"labelSelector": {"matchLabels": task}, "topologyKey": "kubernetes.io/hostname"}
    spec = {
        "priorityClassName": "chaos",
        "nodeSelector": {"kubernetes.io/hostname": target.pod["spec"]["nodeName"]},
        "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}},
        "containers": [{"name": "idle", "image": target.pod["spec"]["containers"][0]["image"], "command": ["true"]}],
        "restartPolicy": "Never",
    }
    stage.apply(
        {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "chaos"}, "value": 1000},
    )
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}
    stage.kubectl("create", "-f", "-", stdin=json.dumps(pod))
    preempted = f"--field-selector=involvedObject.name={target.name},reason=Preempted"
    stage.until(lambda: stage.kubectl("get", "events", preempted, "-o", "name"), "the scheduler to preempt it")
    stage.delete_pod(name, grace=0)
    return _ended(stage, target, "preempted")


@strike(Via.POD, LOST, "RunnerDied")
def runner_killed(stage, target):
    stage.signal(target.pod, RUNNER)
    return _ended(stage, target, "killed")


def _answer(stage, target, *fates):
    target.start.fates = list(fates)
    stage.until(lambda: target.start.requests == len(fates), "the request to be repeated")
    return f"its requests met {', '.join(fates)}"


@strike(Via.PROVIDER, LOST, "Unavailable")
def provider_cuts_streams(stage, target):
    return _answer(stage, target, CUT, CUT)


# The agent gives up at its second error, so only the gateway can get it through the next three.
@strike(Via.PROVIDER, GRADED)
def provider_rate_limits(stage, target):
    return _answer(stage, target, *["rate_limit"] * 4, BEHAVE)


@strike(Via.PROVIDER, GRADED)
def provider_has_an_outage(stage, target):
    return _answer(stage, target, "server_error", DROP, "overloaded", BEHAVE)


@strike(Via.PROVIDER, GRADED)
def provider_cuts_streams_before_their_content(stage, target):
    return _answer(stage, target, EARLY_CUT, EARLY_CUT, BEHAVE)


@strike(Via.ALONE, STALLED, "NoCredit")
def account_runs_empty_and_is_refilled(stage, target):
    struck = stage.all_waiting(target.start.run)
    for start in struck:
        start.fates, start.is_interrupted = ["no_credit"], True
    stage.until(lambda: stage.reason() == "NoCredit", "the run to stall")
    first = stage.next_target(target.start.run)
    first.start.fates = [BEHAVE]
    stage.wait_for_object(first, "record.json")
    stage.until(lambda: stage.reason() != "NoCredit", "the run to go on")
    return f"{len(struck)} agents were refused; the run said NoCredit, and went on by itself"


@strike(Via.ALONE, STALLED, "BudgetExhausted")
def budget_met_while_the_operator_is_down(stage, target):
    left = 6 * len(stage.all_waiting(target.start.run))
    stage.until(lambda: abs(stage.run.status["spendUsd"] - stage.counted_usd()) < 0.01, "spend under way to count")
    budget = {"usd": stage.run.status["spendUsd"] + left, "maxOvershoot": 0, "waitSeconds": 10}
    stage.run.edit(budget=budget)
    stage.until(lambda: stage.allowance_of(target)["waitSeconds"] == 10, "the runner to learn of the lower budget")
    before = target.start.answers
    with stage.without_operator():
        target.start.fates = [ASK_ON]
        try:
            stage.wait_for_object(target, "record.json")
        finally:
            stage.run.edit(budget=BUDGET)
    billed = target.start.answers - before
    assert 1 < billed <= left + 1, f"${billed} was billed, with ${left} left"
    return f"with no operator, an agent that asks without end was billed ${billed} of the ${left} left"


def _finish_into(stage, target, harm, name, then=lambda: None):
    with stage.store_proxy.trap(harm, f"PUT .*/{target.folder}/{name}") as trap:
        target.start.fates = [BEHAVE]
        evidence = stage.struck(trap)
        then()
    return evidence


@strike(Via.STORE, GRADED)
def store_down_at_findings(stage, target):
    return _finish_into(stage, target, Harm.REFUSE, "findings.json")


@strike(Via.STORE, GRADED)
def store_down_in_upload(stage, target):
    return _finish_into(stage, target, Harm.REFUSE, "trial/")


@strike(Via.STORE, GRADED)
def store_slow_in_upload(stage, target):
    return _finish_into(stage, target, Harm.SLOW, "", lambda: stage.wait_for_object(target, "record.json"))


@strike(Via.STORE, GRADED)
def store_down_at_record(stage, target):
    return _finish_into(stage, target, Harm.REFUSE, "record.json")


@strike(Via.STORE, GRADED)
def store_loses_answer_to_record(stage, target):
    return _finish_into(stage, target, Harm.LOSE_ANSWER, "record.json")


@strike(Via.STORE, GRADED)
def runner_killed_in_upload(stage, target):
    return _finish_into(stage, target, Harm.HOLD, "trial/", lambda: stage.signal(target.pod, RUNNER))


@strike(Via.ALONE, GRADED)
def pod_vanishes_in_upload(stage, target):
    def vanish():
        stage.delete_pod(target.name, grace=0)
        stage.wait_for_object(target, "record.json")

    return _finish_into(stage, target, Harm.HOLD, "trial/", vanish)


@strike(Via.ALONE, LOST, "PodDeleted")
def pod_vanishes_and_its_findings_land_late(stage, target):
    with stage.store_proxy.trap(Harm.HOLD, f"PUT .*/{target.folder}/findings.json") as trap:
        target.start.fates = [BEHAVE]
        stage.struck(trap)
        stage.delete_pod(target.name, grace=0)
        stage.wait_for_object(target, "record.json")
    return f"a reward of {stage.wait_for_object(target, 'findings.json')['reward']} came after the record"


@strike(Via.ALONE, GRADED, is_confined=False)
def store_down_for_minutes(stage, target):
    """The real server is killed."""
    before = {start.pod for start in stage.all_waiting(target.start.run)}
    with stage.cluster.outage("weed"):
        target.start.fates = [BEHAVE]
        stage.until(lambda: stage.reason() == "StoreUnavailable", "the run to say that the store is down")
        time.sleep(_LONG_OUTAGE_SECONDS)
        running = {pod["metadata"]["name"] for pod in stage.pods_of_run() if pod["status"]["phase"] == "Running"}
        assert before <= running, f"{before - running} did not outlast the outage"
    return f"for over {_LONG_OUTAGE_SECONDS} s, in which its agent finished; the run said StoreUnavailable"


@strike(Via.ALONE, LOST, "PodDeleted", hits_node=True)
def node_vanishes_and_its_pod_reports_late(stage, target):
    """The kubelet is gone and the containers run on. The deletion is the one that a lost node's taint leads to."""
    with stage.cluster.outage("kubelet", on=stage.node_of(target.pod)):
        stage.delete_pod(target.name, grace=1)
        stage.wait_for_object(target, "record.json")
        stage.until(lambda: not stage.pod(target.name), "the operator to remove the stranded Pod")
        with stage.store_proxy.trap(Harm.WATCH, f"PUT .*/{target.folder}/record.json") as trap:
            target.start.fates = [BEHAVE]
            stage.struck(trap)
    return f"the Pod was removed by force, and the store answered its late record with {trap.statuses[0]}"


def _finish_unseen(stage, target, let_through):
    """The provider is outside the cluster, so the agent goes on."""
    let_through(stage.provider_url)
    target.start.fates = [BEHAVE]
    stage.until(lambda: target.start.answers == 2, "the agent to get its answer")
    nodes.wait_until_tainted(stage, stage.node_of(target.pod))


@strike(Via.ALONE, GRADED, hits_node=True)
def node_cut_off_and_back(stage, target):
    with nodes.cut_off(stage, stage.node_of(target.pod)) as let_through:
        _finish_unseen(stage, target, let_through)
        stage.linger()
        assert not stage.store.exists(f"{stage.run.folder}/{target.folder}/findings.json"), "it reached the store"
    return "its agent went on while Kubernetes held the node to be unreachable"


@strike(Via.ALONE, LOST, "DeletionByTaintManager", hits_node=True)
def node_cut_off_until_its_pod_is_given_up(stage, target):
    node = stage.node_of(target.pod)
    impatience = [{"op": "replace", "path": "/spec/tolerations/0/tolerationSeconds", "value": 1}]
    stage.kubectl("patch", "pod", target.name, "--type=json", "-p", json.dumps(impatience))
    with nodes.cut_off(stage, node) as let_through:
        _finish_unseen(stage, target, let_through)
        stage.wait_for_object(target, "record.json")
        # The store comes back first, or the kubelet might stop the runner before it has reported.
        with stage.store_proxy.trap(Harm.WATCH, f"PUT .*/{target.folder}/record.json") as trap:
            let_through(stage.store_url)
            stage.struck(trap)
    sandbox = runtime_id(target.pod, "main")
    stage.until(lambda: sandbox not in stage.ctr(node, "containers", "list", "--quiet"), "the node to clear it away")
    return f"its agent finished unseen, and on its return the store answered its record with {trap.statuses[0]}"


@strike(Via.ALONE, LOST, "EvictionByEvictionAPI", hits_node=True)
def node_drained(stage, target):
    node = stage.node_of(target.pod)
    struck = nodes.waiting_on(stage, node, target.start.run)
    for start in struck:
        start.is_interrupted = True
    with nodes.cordoned(stage, node):
        stage.kubectl("drain", node.name, "--delete-emptydir-data", f"--timeout={stage.patience}s")
        for start in struck:
            start.fates = [BEHAVE]
    return f"kubectl drain evicted {len(struck)} attempts"
