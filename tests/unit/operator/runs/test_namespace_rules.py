"""Runs in a namespace whose LimitRange changes Pods, or whose quota refuses them in the API server's words."""

import pytest

from proctor_api.clients.kube import KubeError
from proctor_api.ledger import layout
from proctor_api.ledger.failures import SANDBOX_DIED, Fault, FaultKind, Findings
from proctor_api.ledger.imposed_limits import fault_of
from proctor_api.ledger.records import Measurements, Outcome
from proctor_api.plans.prepared import Needs, Sandbox
from proctor_api.plans.sandboxes import SandboxSettings
from proctor_api.resources.run import Fit
from tests.support import autopilot
from tests.support.builders import IMAGE, RUN, a_task
from tests.support.cluster import SETTINGS, ended, waiting
from tests.support.story import Story

DIED = Findings(faults=[Fault(kind=FaultKind.SANDBOX_BROKEN, cause=SANDBOX_DIED, message="")], cut_short=True)
KILLED = {"containerStatuses": [ended("main", 137, "OOMKilled"), ended("runner")]}
OVER_DISK = {"reason": "Evicted", "message": 'Container main exceeded its local ephemeral storage limit "1Gi". '}
OVER_SUM = {"reason": "Evicted", "message": "Pod ephemeral local storage usage exceeds the total limit of containers"}
IMPOSED = ("ConfigurationError", "LimitImposed")
QUOTA = "exceeded quota: team, requested: limits.memory={}, used: limits.memory=3Gi, limited: limits.memory=4Gi"


def task(name, **needs):
    return a_task(name, main=Sandbox(image=IMAGE, needs=Needs(**needs)))


def main_of(pod):
    return next(container for container in pod["spec"]["containers"] if container["name"] in ("main", "probe"))


def admitting(story, rule):
    """`rule` may change a Pod, or give the reason to refuse it."""
    request = story.cluster.request

    async def admit(method, path, body=None):
        if method == "POST" and "/pods" in path and (reason := rule(body)):
            raise KubeError(403, "Forbidden", f'pods "x" is forbidden: {reason}')
        return await request(method, path, body)

    story.cluster.request = admit


def setting(pod, limits):
    if main_of(pod)["name"] == "main":
        main_of(pod)["resources"]["limits"].update(limits)


async def ending_of(needs, limits, status, findings=DIED):
    story = Story([task("a", **needs)])
    admitting(story, lambda pod: setting(pod, limits))
    await story.step()
    try_id = story.set_status("a/1", phase="Failed", **status)
    if findings:
        story.store.put(layout.findings(RUN, try_id), findings.encode())
    await story.step()
    return story.record(try_id)


@pytest.mark.parametrize(
    ("needs", "limits", "status", "expected"),
    [
        ({}, {"memory": "200Mi"}, KILLED, IMPOSED),
        ({"memory_mb": 2048}, {"memory": "1Gi"}, KILLED, IMPOSED),
        ({}, {"ephemeral-storage": "1Gi"}, OVER_DISK, IMPOSED),
        ({}, {"ephemeral-storage": "1Gi"}, OVER_SUM, IMPOSED),
        ({"memory_mb": 1024}, {"memory": "1Gi", "cpu": "1"}, KILLED, ("AgentError", "OutOfMemory")),
        ({"storage_mb": 1024}, {"ephemeral-storage": "1Gi"}, OVER_DISK, IMPOSED),
    ],
)
async def test_a_death_is_the_agents_only_by_the_tasks_own_limit(needs, limits, status, expected):
    record = await ending_of(needs, limits, status)
    assert (record.outcome, record.cause) == expected
    assert ("LimitRange" in record.message) == (expected == IMPOSED)


async def test_a_sandbox_that_its_node_killed_whole_runs_again_only_when_a_person_says_so():
    story = Story([task("a", memory_mb=1024)])
    await story.step()
    try_id = story.set_status("a/1", phase="Failed", **KILLED)
    findings = DIED.model_copy(update={"measurements": Measurements(oom_kills_sandbox=True)})
    story.store.put(layout.findings(RUN, try_id), findings.encode())
    assert await story.score() == "NothingRan"
    assert (story.record(try_id).outcome, story.record(try_id).cause) == ("InfrastructureError", "SandboxKilledWhole")
    story.edit(repairs=[{"name": "again", "action": "Retry"}])
    await story.step()
    story.restart()
    await story.step(600)
    assert story.tries == ["a/2"]


async def test_the_disk_limit_of_a_sidecar_that_the_cluster_added_is_not_the_tasks():
    story, sidecar = Story("a"), {"name": "mesh", "resources": {"limits": {"ephemeral-storage": "1Gi"}}}
    admitting(story, lambda pod: pod["spec"]["containers"].append(sidecar))
    await story.step()
    try_id = story.set_status("a/1", phase="Failed", **OVER_SUM)
    story.store.put(layout.findings(RUN, try_id), DIED.encode())
    await story.step()
    assert (story.record(try_id).outcome, story.record(try_id).cause) == IMPOSED


@pytest.mark.parametrize(("used", "outcome"), [("40Gi", "InfrastructureError"), ("101Gi", "AgentError")])
async def test_a_full_node_is_not_the_agents_doing_while_it_keeps_to_the_tasks_disk(used, outcome):
    message = f"Container main was using {used}, request is 25Gi, has larger consumption of ephemeral-storage. "
    record = await ending_of({"storage_mb": 100 * 1024}, {}, {"reason": "Evicted", "message": message})
    assert record.outcome == outcome


async def test_an_eviction_before_the_claim_is_not_the_agents():
    record = await ending_of({"storage_mb": 1024}, {}, OVER_DISK, findings=None)
    assert (record.outcome, record.cause) == ("ConfigurationError", "EvictedAtStart")


@pytest.mark.parametrize(
    "refusal", [QUOTA.format("9Gi"), "maximum memory usage per Container is 4Gi, but limit is 8Gi"]
)
async def test_a_pod_that_can_never_fit_is_named_and_holds_up_no_other(refusal):
    story, refusals = Story([task("a", memory_mb=8192), "b"], parallelism=1), [refusal]
    admitting(story, lambda pod: main_of(pod)["resources"]["limits"] and "".join(refusals))
    await story.step()
    await story.step(10)
    assert story.tries == ["b/1"]
    story.finish("b/1")
    assert await story.step() == "PodDoesNotFit"
    assert story.status["phase"] == "Stalled"
    assert "agent/bench/a/1" in story.status["conditions"][0]["message"]
    refusals.clear()
    assert await story.step(60) == "Running"
    assert story.tries == ["a/1"]


@pytest.mark.parametrize(
    "refusal", [QUOTA.format("2Gi"), "exceeded quota: team, requested: pods=1, used: pods=0, limited: pods=0"]
)
async def test_a_quota_that_is_only_full_is_a_wait(refusal):
    story = Story()
    admitting(story, lambda _: refusal)
    assert await story.step() == "QuotaFull"


def demanding_limits(pod):
    lacking = [item["name"] for item in pod["spec"]["containers"] if "cpu" not in item["resources"].get("limits", {})]
    return lacking and f"failed quota: team: must specify limits.cpu for: {','.join(lacking)}"


@pytest.mark.parametrize(("fit", "limit"), [(Fit(max_cpus=2), "2000m"), (Fit(), "1000m")])
async def test_a_quota_that_demands_limits_gets_the_runs_caps_or_stand_ins_also_in_jobs(fit, limit):
    story = Story(["a", task("b", cpus=0.5)])
    story.store.put(layout.plan(RUN), story.plan.model_copy(update={"fit": fit}).encode())
    story.cluster.objects["resourcequotas"]["team"] = {"spec": {"hard": {"limits.cpu": "8"}}}
    admitting(story, demanding_limits)
    assert await story.step() == "Running"
    assert {main_of(pod)["resources"]["limits"]["cpu"] for pod in story.cluster.pods.values()} == {"500m", limit}
    story.finish("a/1")
    story.finish("b/1")
    assert await story.step() == "Scoring"
    (job,) = story.cluster.objects["jobs"].values()
    assert not demanding_limits(job["spec"]["template"])


async def test_a_quota_whose_scope_leaves_the_pods_out_gives_them_no_limit():
    story = Story("a")
    story.cluster.objects["resourcequotas"]["team"] = {
        "spec": {"hard": {"limits.cpu": "8"}, "scopes": ["NotTerminating"]}
    }
    await story.step()
    assert [main_of(pod)["resources"]["limits"] for pod in story.cluster.pods.values()] == [{}]


async def test_a_job_whose_pod_is_refused_says_so_and_is_made_anew_by_the_new_rules():
    story = Story("a")
    await story.step()
    story.finish("a/1")
    assert await story.step() == "Scoring"
    story.cluster.objects["resourcequotas"]["team"] = {"spec": {"hard": {"limits.cpu": "8"}}}
    admitting(story, demanding_limits)
    assert await story.step(20) == "JobRefused"
    await story.step(60)
    (job,) = story.cluster.objects["jobs"].values()
    assert not demanding_limits(job["spec"]["template"])


@pytest.mark.parametrize("bursts", [True, False])
async def test_autopilot_leaves_a_pod_room_to_work(bursts):
    story = Story(["a", task("b", storage_mb=10240), task("c", memory_mb=200_000)])
    admitting(story, lambda pod: autopilot.admit(pod, bursts=bursts))
    assert await story.step() == "PodDoesNotFit"
    assert story.tries == ["a/1", "b/1"]
    for pod in story.cluster.pods.values():
        limits = main_of(pod)["resources"]["limits"]
        assert (limits["ephemeral-storage"], limits.get("memory")) == ("9984Mi", None if bursts else "2048Mi")


async def test_autopilots_refusal_of_the_wall_names_the_remedy():
    story = Story()
    admitting(story, lambda pod: autopilot.admit(pod, allows_net_admin=False))
    assert await story.step() == "PodRefused"
    assert "allow-net-admin" in story.status["conditions"][0]["message"]


async def test_a_run_goes_on_under_a_policy_that_forbids_sysctls_once_the_chart_leaves_them_out(monkeypatch):
    story, refusal = Story("a"), 'The sysctl is not allowed for pod: x, forbidden: ["*"]'
    admitting(story, lambda pod: pod["spec"]["securityContext"].get("sysctls") and refusal)
    assert await story.step() == "PodRefused"
    assert "sandbox.sysctls=false" in story.status["conditions"][0]["message"]
    without = SETTINGS.model_copy(update={"sandbox": SandboxSettings(sysctls=False)})
    monkeypatch.setattr("tests.support.story.SETTINGS", without)
    story.restart()
    await story.step()
    assert story.tries == ["a/1"]


async def paid_in_a_day(story):
    """Every Pod dies by a limit of 200 MiB."""
    paid, fault = [], fault_of("main", "memory", 200 << 20)
    for _ in range(48):
        reason = await story.step(1800)
        for name in story.tries:
            story.finish(name, Outcome.CONFIGURATION_ERROR, cause=fault.cause, imposed_limit=fault.imposed_limit)
            paid.append(name)
        await story.step()
    assert (reason, story.status["phase"]) == ("LimitImposed", "Stalled")
    return paid


def limited(tasks, **spec):
    story, limits = Story(tasks, **spec), {"memory": "200Mi"}
    admitting(story, lambda pod: setting(pod, limits))
    return story, limits


async def test_a_death_by_an_imposed_limit_is_not_paid_for_again_until_the_limit_is_higher():
    story, limits = limited("a")
    assert await paid_in_a_day(story) == ["a/1"]
    story.restart()
    assert await paid_in_a_day(story) == []
    limits["memory"] = "1Gi"
    await story.step(60)
    assert story.tries == ["a/2"]


async def test_a_limit_that_ends_three_tasks_holds_back_the_rest_until_a_person_says_so():
    story, _ = limited("abcde", parallelism=1)
    assert await paid_in_a_day(story) == ["a/1", "b/1", "c/1"]
    story.edit(repairs=[{"name": "again", "action": "Retry"}])
    await story.step()
    assert story.tries == ["a/2"]
    story.restart()
    assert len(await paid_in_a_day(story)) == 3


async def test_a_limit_that_no_pods_spec_shows_is_paid_for_only_once_more():
    assert await paid_in_a_day(Story("a")) == ["a/1", "a/2"]


async def test_a_registrys_rate_limit_uses_no_try_though_the_kubelet_names_it_only_for_a_moment():
    story = Story("a", startDeadlineSeconds=600)
    await story.step()
    for number in range(1, story.plan.max_tries + 2):
        for wait in (("ErrImagePull", "429 Too Many Requests"), ("ImagePullBackOff", "Back-off pulling image")):
            try_id = story.set_status(f"a/{number}", phase="Pending", containerStatuses=[waiting("main", *wait)])
            await story.step()
        await story.step(600)
        record = story.record(try_id)
        assert (record.outcome, record.cause) == ("ConfigurationError", "PullRateLimited")
        await story.step(300)
    assert story.tries == [f"a/{number + 1}"]
