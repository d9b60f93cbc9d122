"""Whole runs, pass by pass, with a clock, an API server and a store that the test controls."""

import copy

import pytest

from proctor_api.clients.kube import KubeError
from proctor_api.ledger import layout
from proctor_api.ledger.failures import SANDBOX_DIED, Fault, FaultKind, Findings
from proctor_api.ledger.records import Outcome
from proctor_operator.reconciling.worker import LIVE_READ_INTERVAL
from proctor_operator.states import timestamp
from tests.support.builders import RUN, a_variant
from tests.support.cluster import ended, waiting
from tests.support.story import Story, metered

SANDBOX_GONE = Fault(kind=FaultKind.SANDBOX_BROKEN, cause=SANDBOX_DIED, message="The sandbox died.")


async def test_parallelism_holds_and_can_be_raised():
    story = Story("abcd", parallelism=2)
    assert await story.step() == "Running"
    assert story.tries == ["a/1", "b/1"]
    story.finish("a/1")
    await story.step()
    assert (story.tries, story.status["progress"]) == (["b/1", "c/1"], "1/4")
    story.edit(parallelism=3)
    await story.step()
    assert story.tries == ["b/1", "c/1", "d/1"]


async def test_evicted_then_passes_after_a_pause():
    story = Story("a")
    await story.step()
    try_id = story.evict("a/1")
    await story.step()
    assert (story.record(try_id).outcome, story.record(try_id).cause, story.tries) == (
        "InfrastructureError",
        "Evicted",
        [],
    )
    await story.step(10)
    story.finish("a/2")
    assert await story.score() == "Scored"
    assert (story.status["phase"], story.status["attempts"]["discardedTries"]) == ("Complete", 1)
    assert not story.cluster.objects["jobs"]


async def test_a_run_whose_tries_are_all_used_up_fails():
    story = Story("a")
    for number in (1, 2, 3):
        await story.step(300)
        story.evict(f"a/{number}")
        await story.step()
    assert await story.score() == "NothingRan"
    assert (story.status["phase"], story.status["attempts"]["infrastructureErrors"]) == ("Failed", 1)


async def test_an_ended_run_notes_an_edit_and_starts_nothing():
    story = Story("a")
    await story.step()
    story.finish("a/1")
    await story.score()
    story.restart()
    story.store.down = True
    story.edit(parallelism=9)
    assert (await story.step(), story.status["observedGeneration"], story.tries) == ("Scored", 2, [])


async def test_a_reward_outlives_the_runner_that_found_it():
    story = Story("a")
    await story.step()
    try_id = story.evict("a/1")
    story.store.put(layout.findings(RUN, try_id), Findings(reward=0).encode())
    assert await story.step() == "Scoring"
    assert (story.record(try_id).outcome, story.record(try_id).evidence_complete) == ("Graded", False)


async def test_while_the_store_is_down_nothing_is_launched_deleted_or_declared_lost():
    story = Story("abc", parallelism=1)
    await story.step()
    story.store.down = True
    story.edit(parallelism=2)
    assert await story.step() == "StoreUnavailable"
    story.finish("a/1")
    assert await story.step(10_000) == "StoreUnavailable"
    assert story.tries == ["a/1"]
    story.store.down = False
    assert await story.step() == "Running"
    assert (story.tries, story.status["attempts"]["discardedTries"]) == (["b/1", "c/1"], 0)


async def test_a_restart_at_every_step_changes_nothing():
    story = Story("abc", parallelism=2)
    for name in ("a/1", "b/1", "c/1"):
        story.restart()
        await story.step()
        assert len(story.tries) <= 2
        story.restart()
        story.finish(name)
    story.restart()
    assert await story.score() == "Scored"
    assert [write[0] for write in story.cluster.writes if write[1] == "pods"].count("create") == 3
    assert not story.cluster.pods


async def test_a_stale_event_ends_no_try():
    story = Story("a")
    await story.step()
    (pod,) = story.cluster.pods.values()
    pod["status"] = {"phase": "Running"}
    story.worker.attempts.see(pod, is_gone=True)
    await story.step()
    assert story.tries == ["a/1"]
    assert not [key for key in story.store.objects if key.endswith("record.json")]


async def test_a_deletion_that_the_watch_missed_is_found():
    story = Story("a")
    await story.step()
    try_id = story.set_status("a/1", phase="Running")
    story.cluster.pods.clear()
    await story.step(200)
    assert story.record(try_id).cause == "PodDeleted"


async def test_a_pod_on_a_silent_node_is_given_up_only_after_its_grace():
    story = Story("a")
    await story.step()
    (pod,) = story.cluster.pods.values()
    pod["metadata"]["deletionTimestamp"] = timestamp(story.cluster.now)
    try_id = story.set_status("a/1", phase="Running")
    await story.step(50)
    assert story.record(try_id) is None
    await story.step(20)
    assert story.record(try_id).outcome == "InfrastructureError"


async def test_a_pod_that_ends_while_the_pods_are_listed_does_not_wait_for_the_next_listing(monkeypatch):
    story = Story("ab", parallelism=1)
    await story.step()
    story.set_status("a/1", phase="Running")
    request = story.cluster.request

    async def overtaken(method, path, body=None):
        answer = copy.deepcopy(await request(method, path, body))
        if "/pods?" in path and story.tries == ["a/1"]:
            story.finish("a/1")
        return answer

    monkeypatch.setattr(story.cluster, "request", overtaken)
    await story.step(LIVE_READ_INTERVAL.total_seconds())
    assert story.tries == ["b/1"]


async def test_a_pod_that_fits_nowhere_says_why_and_uses_no_try():
    story = Story("a", startDeadlineSeconds=60)
    unschedulable = [{"type": "PodScheduled", "status": "False", "message": "0/1 nodes: Insufficient cpu."}]
    for number in range(1, 6):
        await story.step(300)
        story.set_status(f"a/{number}", conditions=unschedulable)
        await story.step()
        assert "Insufficient cpu" in story.status["conditions"][0]["message"]
        assert await story.step(60) == "Unschedulable"
    assert story.status["progress"] == "0/1"


async def test_a_failed_pull_of_the_runner_uses_no_try_and_later_pods_can_wait_for_it():
    def starters():
        return [[item["name"] for item in pod["spec"]["initContainers"]] for pod in story.cluster.pods.values()]

    story = Story("abcdef", parallelism=6)
    late = [ended("main", 128, "StartError"), waiting("runner", "ErrImagePull", "pull QPS exceeded")]
    await story.step()
    assert starters() == [[]] * 6
    lost = [story.set_status(name, containerStatuses=late) for name in story.tries]
    assert (await story.step(), story.tries) == ("Running", [])
    assert {story.record(try_id).outcome for try_id in lost} == {"ConfigurationError"}
    story.restart()
    assert (await story.step(300), starters()) == ("Running", [["tools"]] * 6)


async def test_a_pod_is_deleted_by_force_only_once_all_of_its_containers_have_stopped():
    story = Story("ab", parallelism=2)
    await story.step()
    stopped = next(iter(story.cluster.pods))
    story.finish("a/1")
    story.finish("b/1")
    story.set_status("a/1", phase="Running", containerStatuses=[ended("runner"), ended("main")])
    story.set_status("b/1", phase="Running", containerStatuses=[ended("runner"), {"name": "main", "state": {}}])
    await story.step()
    assert (story.tries, story.cluster.forced) == ([], [stopped])


@pytest.mark.parametrize(
    ("seen", "message", "ending"),
    [
        ([], "Container main exceeded its local ephemeral storage limit", ("AgentError", "OutOfDisk")),
        ([SANDBOX_GONE], "The node was low on memory.", ("InfrastructureError", "Evicted")),
    ],
)
async def test_an_eviction_is_waited_for_when_the_containers_are_reported_first(seen, message, ending):
    story = Story("a")
    await story.step()
    containers = [ended("runner"), ended("main", 137, "Error")]
    try_id = story.set_status("a/1", phase="Running", containerStatuses=containers)
    story.store.put(layout.findings(RUN, try_id), Findings(faults=seen, cut_short=True).encode())
    await story.step()
    assert (story.tries, story.record(try_id)) == (["a/1"], None)
    story.set_status("a/1", phase="Failed", reason="Evicted", message=message, containerStatuses=containers)
    await story.step()
    assert (story.record(try_id).outcome, story.record(try_id).cause) == ending


async def test_the_last_word_of_a_lost_node_is_not_waited_for():
    story = Story("a")
    await story.step()
    (pod,) = story.cluster.pods.values()
    pod["metadata"]["deletionTimestamp"] = timestamp(story.cluster.now)
    try_id = story.set_status("a/1", phase="Running", containerStatuses=[ended("runner"), ended("main")])
    await story.step(61)
    assert story.record(try_id).cause == "PodDeleted"


@pytest.mark.parametrize(("exit_code", "reason"), [(0, "Scored"), (1, "Scoring")])
async def test_a_job_is_done_as_soon_as_its_container_has_succeeded(exit_code, reason):
    story = Story("a")
    await story.step()
    story.finish("a/1")
    assert await story.step() == "Scoring"
    (job,) = story.cluster.objects["jobs"].values()
    status = {"phase": "Running", "containerStatuses": [ended("score", exit_code)]}
    story.cluster.pods["score"] = job["spec"]["template"] | {"metadata": job["metadata"], "status": status}
    story.status["results"] = [{"name": "agent", "publishable": True, "unpublishableReasons": []}]
    assert await story.step() == reason


async def test_a_missing_image_stalls_its_task_but_not_the_others():
    story = Story("abc", parallelism=1)
    await story.step()
    story.set_status("a/1", containerStatuses=[waiting("main", "ErrImagePull", "image: not found")])
    assert (await story.step(), story.tries) == ("ImageMissing", ["b/1"])
    story.set_status("b/1", phase="Running")
    assert await story.step(10) == "Running"
    story.finish("b/1")
    await story.step()
    story.finish("c/1")
    assert await story.step() == "ImageMissing"
    story.finish("a/2")
    assert await story.score() == "Scored"


async def test_a_wrong_key_costs_one_pod_and_an_answer_lets_the_rest_start():
    story = Story("abcd", [metered()], parallelism=4)
    await story.step()
    assert story.tries == ["a/1"]
    story.finish("a/1", Outcome.CONFIGURATION_ERROR, cause="WrongKey")
    assert (await story.step(), story.tries) == ("WrongKey", [])
    story.restart()
    assert (await story.step(10), story.tries) == ("WrongKey", ["b/1"])
    story.store.put(layout.first_answer(RUN, story.set_status("b/1", phase="Running")), b"{}")
    assert (await story.step(), story.tries) == ("Running", ["a/2", "b/1", "c/1", "d/1"])


async def test_variants_alternate_and_keep_to_their_own_caps():
    story = Story("abc", [a_variant("x"), a_variant("y", maxConcurrency=1)], parallelism=3)
    await story.step()
    assert story.tries == ["x/a/1", "x/b/1", "y/a/1"]


async def test_the_budget_counts_what_is_under_way_and_what_was_discarded():
    story = Story("abcdef", [metered()], parallelism=6, budget={"usd": 25, "maxOvershoot": 4})
    await story.step()
    story.finish("a/1", spend_usd=10)
    await story.step()
    assert story.tries == ["b/1", "c/1"]
    story.finish("b/1", spend_usd=10)
    story.finish("c/1", Outcome.INFRASTRUCTURE_ERROR, spend_usd=6)
    assert (await story.step(300), story.tries, story.status["spendUsd"]) == ("BudgetExhausted", [], 26)
    story.edit(budget={"usd": 1000})
    assert (await story.step(), story.tries) == ("Running", ["c/2", "d/1", "e/1", "f/1"])


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (KubeError(403, "Forbidden", "exceeded quota: pods"), "QuotaFull"),
        (KubeError(403, "Forbidden", 'violates PodSecurity "baseline:latest"'), "PodRefused"),
        (KubeError(422, "Invalid", "spec.affinity: Invalid value"), "PodRefused"),
    ],
)
async def test_a_refused_pod_is_shown_and_uses_no_try(error, reason):
    story = Story()
    story.cluster.refusals["POST", "pods"] = error
    assert await story.step() == reason
    story.cluster.refusals.clear()
    await story.step(10)
    assert (await story.step(), story.tries) == ("Running", ["a/1", "b/1"])


async def test_a_conflict_on_the_quota_is_not_taken_for_a_pod():
    story = Story()
    story.cluster.refusals["POST", "pods"] = KubeError(409, "Conflict", "resourcequotas")
    with pytest.raises(KubeError):
        await story.step()
    story.cluster.refusals.clear()
    await story.step()
    assert story.tries == ["a/1", "b/1"]


async def test_a_run_that_lost_its_plan_does_not_begin_again():
    story = Story()
    await story.step()
    story.store.objects.clear()
    story.restart()
    assert await story.step() == "PlanMissing"


async def test_a_failed_scorer_is_shown_and_run_again():
    story = Story("a")
    await story.step()
    story.finish("a/1")
    await story.step()
    (job,) = story.cluster.objects["jobs"].values()
    job["status"] = {"conditions": [{"type": "Failed", "status": "True", "message": "past its deadline"}]}
    assert await story.step() == "JobFailed"
    assert not story.cluster.objects["jobs"]
    assert await story.step(10) == "JobFailed"
    assert len(story.cluster.objects["jobs"]) == 1


async def test_an_outage_of_an_hour_zeroes_no_attempt():
    story = Story("abcdefghijklmnop", parallelism=4)
    for _ in range(360):
        reason = await story.step(10)
        for name in story.tries:
            story.finish(name, Outcome.INFRASTRUCTURE_ERROR, cause="RateLimited")
    assert (reason, story.status["progress"]) == ("BackingOff", "0/16")

    await story.step()
    await story.step(300)
    (probe,) = story.tries
    story.store.put(layout.claim(RUN, story.set_status(probe, phase="Running")), b"{}")
    assert (await story.step(), len(story.tries)) == ("Running", 4)


async def test_an_agent_that_crashed_before_its_first_request_opens_neither_the_variant_nor_the_budget():
    story = Story("abcd", [metered()], parallelism=4, budget={"usd": 10})
    await story.step()
    story.finish("a/1", agent_ending="Crashed", spend_usd=0)
    await story.step()
    assert story.tries == ["b/1"]


async def test_a_budget_stalls_on_a_direct_variant_that_reports_no_cost():
    direct = a_variant(agent={"name": "command", "command": "true"}, model={"name": "acme/big", "direct": {}})
    story = Story("abc", [direct], budget={"usd": 10})
    assert (await story.step(), story.tries) == ("Running", ["a/1"])
    story.finish("a/1", agent_ending="Finished")
    assert (await story.step(), story.tries) == ("SpendUnknown", [])
