"""Faults that last while an attempt is struck. Each yields once it holds, and returns the evidence of its effect."""

import json
import math
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass

from proctor_operator.pods.faults import RUNNER_LATE
from proctor_operator.watching import lease
from tests.chaos import nodes
from tests.chaos.stage import OPERATORS, container_of
from tests.chaos.store_proxy import Harm
from tests.chaos.strikes import Via


@dataclass(frozen=True)
class Condition:
    name: str
    hold: Callable
    suits: tuple[Via, ...]
    is_confined: bool  # to its namespace
    blinds: bool  # the operator, which may then find a Pod gone and never learn why


CONDITIONS = {}


def condition(*suits, is_confined=True, blinds=False):
    def add(hold):
        name = hold.__name__.replace("_", "-")
        CONDITIONS[name] = Condition(name, hold, suits or (Via.POD, Via.PROVIDER, Via.STORE), is_confined, blinds)

    return add


def _trapped(stage, harm, pattern):
    with stage.store_proxy.trap(harm, pattern) as trap:
        yield
        return stage.struck(trap)


@condition()
def store_down_at_claim(stage, target):
    return _trapped(stage, Harm.REFUSE, "PUT .*/claim.json")


@condition()
def store_slow_at_claim(stage, target):
    return _trapped(stage, Harm.SLOW, "/claim.json")


@condition()
def store_loses_answer_to_claim(stage, target):
    return _trapped(stage, Harm.LOSE_ANSWER, "PUT .*/claim.json")


@condition(Via.POD)
def store_down_for_all(stage, target):
    with stage.store_proxy.trap(Harm.REFUSE, "", refusals=math.inf) as trap:
        yield
        stage.until(lambda: stage.reason() == "StoreUnavailable", "the run to say that the store is down")
        return f"the run said StoreUnavailable; {trap}"


def _killed_at_record(stage, target, harm):
    with stage.store_proxy.trap(harm, f"PUT .*/{target.folder}/record.json", b"Operator") as trap:
        yield
        return f"{stage.struck(trap)}; {stage.kill_operator()}"


@condition(Via.POD, blinds=True)
def operator_killed_before_a_record(stage, target):
    return _killed_at_record(stage, target, Harm.SWALLOW)


@condition(Via.POD)
def operator_killed_after_a_record(stage, target):
    return _killed_at_record(stage, target, Harm.HOLD_ANSWER)


@condition(blinds=True)
def operator_killed_at_a_launch(stage, target):
    """The next operator finds a Pod that has left no trace in the store."""
    with stage.store_proxy.trap(Harm.HOLD, "PUT .*/claim.json") as trap:
        yield
        return f"{stage.struck(trap)}; {stage.kill_operator()}"


@condition(blinds=True)
def operator_killed(stage, target):
    evidence = stage.kill_operator()
    yield
    return evidence


@condition(blinds=True)
def operator_rolled_out(stage, target):
    (old,) = stage.operators()
    stage.kubectl("rollout", "restart", "deployment/proctor")
    yield
    stage.until(lambda: not stage.pod(old["metadata"]["name"]), "the old operator to go")
    return f"{stage.operators()[0]['metadata']['name']} replaced {old['metadata']['name']}"


@condition(blinds=True)
def two_operators(stage, target):
    """The first is frozen until the second has taken over, and then wakes with what it knew before."""

    def holder():
        return stage.get("lease", lease.NAME)["spec"]["holderIdentity"]

    (first,) = stage.operators()
    name = first["metadata"]["name"]
    stage.until(lambda: holder() == name, "the operator to hold the Lease")
    stage.signal(first, "operator", "STOP")
    try:
        stage.kubectl("scale", "deployment/proctor", "--replicas=2")
        yield
        stage.until(lambda: holder() != name, "the second operator to take over")
        stage.wait_for_object(target, "record.json")
        # On a slow machine its liveness probe may have replaced the frozen one by now.
        stage.operators(2)
        stage.signal(stage.pod(name), "operator", "CONT")
        stage.linger()
        evidence = f"{name} woke while {holder()} was serving"
    finally:
        stage.kubectl("scale", "deployment/proctor", "--replicas=1")
    stage.until(lambda: len(stage.pods(OPERATORS)) == 1, "one operator to be left")
    return evidence


def _withheld(stage, target, *, then_cut):
    proxy = stage.watch_proxy
    stage.until(lambda: proxy.clients, "the operator to watch")
    before, proxy.is_stale = proxy.withheld_bytes, True
    try:
        yield
        stage.wait_for_ending(target)
        stage.until(lambda: proxy.withheld_bytes > before, "an event to be withheld")
        stage.linger()
        return stage.listeners.call(proxy.cut()) if then_cut else 0
    finally:
        proxy.is_stale = False


@condition(blinds=True)
def watches_stale(stage, target):
    yield from _withheld(stage, target, then_cut=False)
    return "the Pod's events were withheld until after it had ended"


@condition(blinds=True)
def watches_cut(stage, target):
    count = yield from _withheld(stage, target, then_cut=True)
    stage.until(lambda: stage.watch_proxy.clients, "the operator to watch again")
    return f"{count} connections were cut with events undelivered"


def _restarted(stage, target, daemon):
    (operator,) = stage.operators()
    with stage.cluster.outage(daemon):
        yield
        probe = ("get", "--raw=/readyz", "--request-timeout=5s")
        stage.until(lambda: not stage.cluster.kubectl(*probe, check=False), "the API server to fail")
    stage.until(lambda: not stage.pod(target.name), "the operator to be at work again")
    before, after = (container_of(pod, "operator")["restartCount"] for pod in (operator, *stage.operators()))
    return f"it was killed and started again; the operator restarted {after - before} times"


@condition(Via.PROVIDER, Via.STORE, is_confined=False)
def api_server_restarted(stage, target):
    return _restarted(stage, target, "kube-apiserver")


@condition(Via.PROVIDER, Via.STORE, is_confined=False)
def etcd_restarted(stage, target):
    return _restarted(stage, target, "etcd")


@condition()
def run_suspended(stage, target):
    stage.run.edit(suspend=True)
    stage.until(lambda: stage.reason() == "Suspended", "the run to be suspended")
    before = {pod["metadata"]["name"] for pod in stage.pods_of_run()}
    try:
        yield
        stage.until(lambda: not stage.pod(target.name), "the Pod to go")
        stage.linger()
        new = {pod["metadata"]["name"] for pod in stage.pods_of_run()} - before
        assert not new, f"a suspended run started {new}"
    finally:
        stage.run.edit(suspend=False)
    return "the run said Suspended, and left a free place empty"


@condition(Via.PROVIDER, Via.STORE)
def quota_full(stage, target):
    metadata = {"name": "full"}
    stage.apply({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": {"hard": {"pods": "0"}}})
    stage.until(lambda: stage.get("resourcequota", "full").get("status", {}).get("used"), "the quota to count")
    try:
        yield
        stage.until(lambda: stage.reason() == "QuotaFull", "the run to meet the quota")
    finally:
        stage.kubectl("delete", "resourcequota", "full")
    return "the run said QuotaFull"


@contextmanager
def _without_image(stage, target, container):
    """No other is missing. A Pod that lacks the runner's image too would never come to pull its task's."""
    images = {item["name"]: item["image"] for item in target.pod["spec"]["containers"]}
    missing = images.pop(container)
    stage.all_waiting(target.start.run)
    for image in images.values():
        nodes.pull_everywhere(stage, image)
    with stage.cluster.outage("docker-registry"):
        nodes.remove_everywhere(stage, missing)
        yield


@condition(is_confined=False)
def image_cannot_be_pulled(stage, target):
    def failure():
        waits = (container_of(pod, "main").get("state", {}).get("waiting", {}) for pod in stage.pods_of_run())
        return next((wait for wait in waits if wait.get("reason") in ("ErrImagePull", "ImagePullBackOff")), None)

    with _without_image(stage, target, "main"):
        yield
        return json.dumps(stage.until(failure, "a pull to fail"))[:300]


@condition(is_confined=False)
def runners_image_cannot_be_pulled(stage, target):
    def waits_for_image(pod):
        starters = pod["status"].get("initContainerStatuses", ())
        return any("Pull" in item["state"].get("waiting", {}).get("reason", "") for item in starters)

    with _without_image(stage, target, "runner"):
        yield
        pod = stage.until(lambda: next(filter(waits_for_image, stage.pods_of_run()), None), "a Pod to wait for it")
    late = [record for record in stage.run.records() if record["cause"] == RUNNER_LATE]
    assert late, "no Pod had started its sandbox first"
    return f"{len(late)} Pods ended as {RUNNER_LATE}, and then {pod['metadata']['name']} waited for the image"
