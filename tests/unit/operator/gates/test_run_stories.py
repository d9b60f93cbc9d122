"""The operator's part in gates, with the real scorer standing in for its Job."""

import pytest

from proctor_api.clients.store import require
from proctor_api.ledger import layout
from proctor_api.resources.gates import Gates
from proctor_api.resources.model import ModelSpec
from proctor_api.results.series import Delivery, experiment_digest
from proctor_operator.reconciling.worker import Context
from proctor_operator.runs.admission import admit
from proctor_operator.states import Health, NotReadyError, StalledError
from tests.support.builders import RUN, a_benchmark, a_task, a_variant
from tests.support.cluster import SETTINGS, a_run
from tests.support.gitops import argo_health
from tests.support.story import Story, metered
from tests.unit.scorer.gates.nights import Nights
from tests.unit.scorer.samples import write_results

HOOK = {"urlSecretRef": {"name": "chat", "key": "url"}}


async def scored(reward, **gates):
    story = Story("a", gates={"minScore": 1} | gates)
    plan = story.plan.model_copy(update={"gates": Gates(minScore=1).checks})
    story.store.put(layout.plan(RUN), plan.encode())
    await story.step()
    story.finish("a/1", reward=reward)
    write_results(story.store, RUN)
    await story.score()
    return story


def conditions(story):
    return {item["type"]: (item["status"], item["reason"]) for item in story.status["conditions"]}


def events(story, prefix):
    return [event["reason"] for event in story.cluster.objects["events"].values() if event["reason"].startswith(prefix)]


def end_job(story, condition):
    (job,) = story.cluster.objects["jobs"].values()
    job["status"] = {"conditions": [{"type": condition, "status": "True", "message": "chat answered 500."}]}
    return job


def jobs_created(story):
    return [name for *action, name in story.cluster.writes if action == ["create", "jobs"] and "webhook" in name]


async def test_a_regression_is_told_once_and_leaves_the_run_ready_unless_asked():
    story = await scored(0)
    assert (conditions(story)["GatePassed"], argo_health(story.cluster.run)) == (("False", "Regressed"), "Healthy")
    settled = dict(story.status)
    story.restart()
    await story.step()
    assert story.status == settled
    story.edit(gates={"minScore": 1, "requiredForReady": True})
    assert (await story.step(), story.status["phase"]) == ("Regressed", "Complete")
    assert (conditions(story)["Complete"], argo_health(story.cluster.run)) == (("True", "Scored"), "Degraded")
    story.edit(gates={"minScore": 1})
    assert (await story.step(), argo_health(story.cluster.run)) == ("Scored", "Healthy")
    assert events(story, "Gate") == ["GateRegressed"]


async def test_a_run_that_is_cancelled_before_it_began_has_not_passed():
    story = Story(gates={"minScore": 1, "requiredForReady": True}, cancel=True)
    story.store.delete(layout.plan(RUN))
    for _ in range(2):
        assert (await story.step(), story.status["phase"]) == ("Inconclusive", "Cancelled")


async def test_a_pass_is_posted_only_if_asked():
    for verdicts, count in (({}, 0), ({"verdicts": ["Passed"]}, 1)):
        story = await scored(1, webhook=HOOK | verdicts)
        await story.step()
        assert len(jobs_created(story)) == count


async def test_a_failing_webhook_is_visible_holds_nothing_up_and_is_delivered_once():
    story = await scored(0, webhook=HOOK)
    assert (story.status["phase"], story.status["webhook"]["state"]) == ("Complete", "Sending")
    await story.step()
    pod = end_job(story, "Failed")["spec"]["template"]["spec"]
    assert "chat" in [volume.get("secret", {}).get("secretName") for volume in pod["volumes"]]
    assert await story.step() == "Scored"
    assert story.status["webhook"]["state"] == "Retrying"
    assert "chat answered 500." in story.status["webhook"]["message"]
    story.restart()
    await story.step(60)
    key = end_job(story, "Complete")["spec"]["template"]["spec"]["containers"][0]["command"][-1]
    await story.step()
    story.restart()
    await story.step()
    assert story.status["webhook"] == {
        "id": require(story.store, layout.job_request(key), Delivery).id,
        "state": "Delivered",
        "message": "",
    }
    assert (len(jobs_created(story)), events(story, "Webhook")) == (2, ["WebhookRetrying"])


async def test_a_webhook_is_given_up_after_six_hours_even_if_the_store_is_down():
    story = await scored(0, webhook=HOOK)
    story.store.down = True
    assert (await story.step(), story.status["webhook"]["state"]) == ("Scored", "Retrying")
    await story.step(6 * 3600)
    story.store.down = False
    await story.step()
    assert (story.status["webhook"]["state"], jobs_created(story)) == ("GivenUp", [])


async def admitted(nights, plan, **spec):
    run = a_run(series="nightly", **{"gates": nights.gates} if nights.gates else {}, **spec)
    await admit(Context(SETTINGS, None, nights.store), run, plan)


async def test_an_unchanged_run_is_skipped_and_keeps_the_verdict():
    nights = Nights(minScore=1)
    nights.run("10")
    moved = [a_benchmark(tasks=["t0", "t1"], origin="another commit")]
    await admitted(nights, nights.plan(2))
    with pytest.raises(NotReadyError) as skipped:
        await admitted(nights, nights.plan(2, benchmarks=moved, runner_image="newer"), onlyWhenChanged=True)
    state = skipped.value.state
    assert (state.health, state.fields["phase"]) == (Health.READY, "Skipped")
    assert (state.fields["sameAs"], state.fields["gate"]["verdict"]) == (
        "s3://memory/runs/evals/night-1/00000001",
        "Regressed",
    )

    story = Story(series="nightly", onlyWhenChanged=True, gates={"minScore": 1, "requiredForReady": True})
    story.status.update(state.fields)
    story.restart()
    assert (await story.step(), story.status["phase"], story.tries) == ("Regressed", "Skipped", [])


@pytest.mark.parametrize(
    ("before", "change"),
    [
        ("11", {"variants": [a_variant(agent={"name": "oracle"})]}),
        ("11", {"benchmarks": [a_benchmark(tasks=["t0", a_task("t1", digest="new")])]}),
        ("11", {"attempts": 2}),
        ("11", {"runner_revision": 1000}),
        ("11", {"max_provider_wait_seconds": 0}),
        ("11", {"gates": Gates(minScore=0.5).checks}),
        ("1x", {}),
    ],
)
async def test_a_change_or_an_unsound_last_run_is_run(before, change):
    nights = Nights()
    nights.run(before)
    assert await admitted(nights, nights.plan(2, **change), onlyWhenChanged=True) is None


def test_a_corrected_price_is_a_change_only_under_a_cost_gate():
    def digest(nights, price):
        variant, model = metered(), {"name": "openai/big", "price": {"input": price, "output": price}}
        spec = variant.spec.model_copy(update={"model": ModelSpec.model_validate(model)})
        return experiment_digest(nights.plan(1, variants=[variant.model_copy(update={"spec": spec})]))

    for nights, count in ((Nights(minScore=1), 1), (Nights(maxCostPerAttemptUsd=1), 2)):
        assert len({digest(nights, price) for price in (1, 1000)}) == count


async def test_an_agent_that_installs_its_latest_version_is_never_unchanged():
    nights, variants = Nights(), [a_variant().model_copy(update={"version": "latest"})]
    nights.run("11", variants=variants)
    assert await admitted(nights, nights.plan(2, variants=variants), onlyWhenChanged=True) is None


@pytest.mark.parametrize(
    ("gates", "complaint"),
    [
        ({"mustPass": ["t0", "smoke-*"]}, r"no task of this run matches smoke-\*\."),
        ({"regression": {"since": "2062-01-01T00:00:00Z"}}, "lies in the future"),
        ({"maxCostPerAttemptUsd": 1}, "needs a price for the model of unpriced"),
        ({"regression": {"pinned": {"evidence": "s3://memory/runs/evals/gone/1"}}}, "holds no scored run"),
        ({"regression": {"pinned": {"evidence": "s3://memory/runs/evals/night-1/00000001"}}}, "no variant unpriced"),
    ],
)
async def test_gates_that_cannot_be_judged_stall_before_anything_is_spent(gates, complaint):
    nights = Nights()
    nights.run("1")
    nights.gates = gates
    variants = [metered(), metered("unpriced").model_copy(update={"prices": None})]
    with pytest.raises(StalledError, match=complaint):
        await admitted(nights, nights.plan(1, variants=variants))
