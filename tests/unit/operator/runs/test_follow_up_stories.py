"""Reviews, repairs and cancellation, pass by pass."""

import copy
from datetime import timedelta

import pytest

from proctor_api.ledger import layout, reader
from proctor_api.ledger.follow_ups import with_late_judges
from proctor_api.ledger.records import Judgement, Outcome, Usage
from proctor_api.plans.prepared import Sandbox
from proctor_api.plans.variants import PlannedVariant
from proctor_api.resources.kinds import VARIANT
from proctor_api.resources.suite import Review
from proctor_operator.resource import Resource
from proctor_operator.runs.freezing import Freezer
from proctor_operator.states import timestamp
from tests.support.builders import IMAGE, RUN, a_task, a_variant
from tests.support.story import Story, metered

REVIEWED = {"review": Review(agent_variant="judge")}
JUDGE = a_variant("judge", agent={"name": "command", "command": "true"})


def ruling(word):
    return Judgement(ruling=word, explanation="Because.", rubric_digest="r", judge="judge", judge_digest="j")


def reviewed(tasks, judge=JUDGE, **spec):
    return Story(tasks, benchmark=REVIEWED, judges=[judge], **spec)


def repair(story, action, name=None, **fields):
    earlier = story.cluster.run["spec"].get("repairs", [])
    story.edit(repairs=[*earlier, {"name": name or f"repair-{len(earlier)}", "action": action, **fields}])


async def lose(story, *names):
    for name in names:
        await story.step(300)
        story.evict(name)
        await story.step()


@pytest.mark.parametrize("restarts", [False, True])
async def test_only_passes_are_reviewed_and_they_go_first(restarts):
    story = reviewed("abcd", parallelism=2)

    async def step():
        if restarts:
            story.restart()
        await story.step()

    await step()
    story.finish("a/1")
    story.finish("b/1", reward=0)
    await step()
    assert story.tries == ["a/review/1", "c/1"]
    assert story.status["reviews"] == {"cleared": 0, "flagged": 0, "pending": 1}
    story.finish("a/review/1", judgement=ruling("Flagged"), spend_usd=2)
    story.finish("c/1", spend_usd=1)
    await step()
    story.finish("c/review/1", judgement=ruling("Cleared"))
    story.finish("d/1", has_trajectory=False)
    assert await story.score() == "Scored"
    assert story.status["reviews"] == {"cleared": 1, "flagged": 1, "pending": 1}
    assert (story.status["spendUsd"], story.status["attempts"]["discardedTries"]) == (3, 0)
    assert story.status["variants"][0]["provisionalIndex"] == 0.5


async def test_a_failed_review_is_repeated_and_then_pending_until_a_repair():
    story = reviewed("a")
    await story.step()
    story.finish("a/1")
    await lose(story, "a/review/1", "a/review/2")
    await story.step(300)
    story.finish("a/review/3")  # graded, but with no ruling
    assert await story.score() == "Scored"
    assert story.status["reviews"]["pending"] == 1

    story.restart()
    repair(story, "Review")
    assert (await story.step(), story.tries, story.status["finishedAt"]) == ("Running", ["a/review/4"], None)
    await lose(story, "a/review/4")
    story.restart()
    await story.step(300)
    story.finish("a/review/5", judgement=ruling("Cleared"))
    assert await story.score() == "Scored"
    assert story.status["reviews"] == {"cleared": 1, "flagged": 0, "pending": 0}
    assert story.status["repairs"] == [{"name": "repair-0", "attempts": 1, "skipped": 0}]


async def test_a_judge_with_a_wrong_key_costs_one_pod_and_holds_no_agent_back():
    story = reviewed("abcd", metered("judge"), parallelism=3)
    await story.step()
    for name in ("a/1", "b/1"):
        story.finish(name)
    await story.step()
    story.finish("a/review/1", Outcome.CONFIGURATION_ERROR, cause="KeyRefused", message="Mend the key.")
    assert (await story.step(), story.tries) == ("KeyRefused", ["c/1", "d/1"])
    assert "The review of agent/bench/a/1: Mend the key." in story.status["conditions"][0]["message"]


@pytest.fixture
def apply_judge(monkeypatch):
    async def prepared(self, variant, run):
        return PlannedVariant.of(variant.name, variant.spec)

    def apply(story, judge):
        metadata = {"name": "judge", "namespace": RUN.namespace, "uid": "j"}
        body = {"metadata": metadata, "spec": judge.spec.to_json_data()}
        story.worker.context.directory.see(Resource(VARIANT, body))

    monkeypatch.setattr(Freezer, "_variant_for", lambda self, _, *asked: prepared(self, *asked))
    return apply


def judges_of(story):
    return [judge.digest for judge in with_late_judges(story.plan, reader.read_repairs(story.store, RUN)).judges]


async def test_a_judge_with_a_wrong_model_is_replaced_without_running_an_agent_again(apply_judge):
    story = reviewed("ab", metered("judge"))
    await story.step()
    story.finish("a/1")
    await story.step()
    story.finish("a/review/1", Outcome.CONFIGURATION_ERROR, cause="UnknownModel")
    apply_judge(story, JUDGE)
    repair(story, "Review")
    assert (await story.step(), story.tries) == ("UnknownModel", ["b/1"])
    story.finish("b/1")
    assert (await story.step(), story.tries) == ("Running", ["a/review/2"])
    assert judges_of(story) == [JUDGE.digest]
    story.restart()
    story.finish("a/review/2", judgement=ruling("Cleared"))
    await story.step()
    story.finish("b/review/1", judgement=ruling("Cleared"))
    assert await story.score() == "Scored"
    assert story.status["reviews"]["cleared"] == 2


@pytest.mark.parametrize("has_ruled", [False, True])
async def test_an_edited_judge_takes_over_only_if_the_frozen_one_never_ruled(apply_judge, has_ruled):
    story = reviewed("a")
    await story.step()
    story.finish("a/1")
    await lose(story, "a/review/1", "a/review/2")
    await story.step(300)
    story.finish("a/review/3", judgement=ruling("Flagged") if has_ruled else None)
    await story.score()
    edited = a_variant("judge", agent={"name": "command", "command": "echo"})
    apply_judge(story, edited)
    repair(story, "Review", all=True)
    await story.step()
    assert (story.tries, judges_of(story)) == (["a/review/4"], [JUDGE.digest if has_ruled else edited.digest])


async def test_a_stored_plan_without_its_judge_is_reviewed_once_that_is_applied(apply_judge):
    story = Story("a", benchmark=REVIEWED)
    await story.step()
    story.finish("a/1")
    assert await story.score() == "Scored"
    repair(story, "Review")
    assert await story.score() == "Scored"
    assert story.status["repairs"][0] == {"name": "repair-0", "attempts": 0, "skipped": 1}

    apply_judge(story, JUDGE)
    repair(story, "Review")
    await story.step()
    story.restart()
    await story.step()
    story.finish("a/review/1", judgement=ruling("Flagged"))
    assert await story.score() == "Scored"
    assert story.status["reviews"]["flagged"] == 1


async def test_retry_runs_only_what_the_infrastructure_lost_and_only_once():
    story = Story("abc")
    await story.step()
    story.finish("a/1", reward=0)
    story.finish("b/1", Outcome.VERIFIER_ERROR)
    await lose(story, "c/1", "c/2", "c/3")
    assert await story.score() == "Scored"
    repair(story, "Retry", "again")
    await story.step()
    assert (story.tries, story.status["progress"]) == (["c/4"], "2/3")
    await lose(story, "c/4", "c/5", "c/6")
    assert await story.score() == "Scored"
    assert story.status["attempts"]["infrastructureErrors"] == 1

    # As when git takes the entry away and brings it back, or the status is restored from a backup.
    story.status["repairs"] = None
    story.edit(repairs=[{"name": "again", "action": "Retry"}])
    story.restart()
    assert await story.score() == "Scored"
    assert len(reader.read_repairs(story.store, RUN)) == 1


async def test_a_regrade_takes_verifier_errors_where_the_task_allows_and_a_new_pass_is_reviewed():
    separate = [a_task(name, verifier=Sandbox(image=IMAGE)) for name in "ab"]
    story = reviewed([*separate, "c"])
    await story.step()
    story.finish("a/1", Outcome.VERIFIER_ERROR)
    story.finish("b/1", reward=0)
    story.finish("c/1", Outcome.VERIFIER_ERROR)
    await story.score()
    repair(story, "Regrade")
    await story.step()
    assert story.tries == ["a/regrade/1"]
    story.finish("a/regrade/1")
    story.restart()
    await story.step()
    story.finish("a/review/1", judgement=ruling("Cleared"))
    await story.score()
    assert story.status["repairs"] == [{"name": "repair-0", "attempts": 1, "skipped": 1}]
    assert (story.status["attempts"]["graded"], story.status["attempts"]["verifierErrors"]) == (2, 1)

    repair(story, "Regrade", all=True)
    await story.step()
    assert story.tries == ["a/regrade/2", "b/regrade/1"]
    story.finish("a/regrade/2", reward=0)
    story.finish("b/regrade/1", Outcome.VERIFIER_ERROR)
    await story.score()
    assert (story.status["variants"][0]["provisionalIndex"], story.status["attempts"]["graded"]) == (0, 2)


@pytest.mark.parametrize("restarts", [False, True])
async def test_a_repair_waits_for_the_scorer_that_is_under_way(restarts):
    story = Story("a")
    await story.step()
    story.finish("a/1")
    await story.step()
    (first,) = story.cluster.objects["jobs"]
    if restarts:
        story.restart()
    repair(story, "Rescore")
    assert await story.score() == "Scoring"
    (second,) = story.cluster.objects["jobs"]
    assert first != second
    assert await story.score() == "Scored"


async def test_cancelling_stops_the_pods_keeps_their_spend_and_is_final():
    story = Story("abc", parallelism=2)
    await story.step()
    story.finish("a/1", usage=Usage(output_tokens=7))
    stopped = story.set_status("b/1", phase="Running")
    pod = copy.deepcopy(story._pods()["b/1"][1])
    story.edit(cancel=True)
    assert (await story.step(), story.tries) == ("Cancelling", [])
    story.store.put(layout.spend_so_far(RUN, stopped), b'{"cutShort": true, "measurements": {"spendUsd": 4}}')
    story.worker.attempts.see(pod, is_gone=True)
    story.edit(cancel=False)
    assert await story.score() == "Cancelled"
    assert (story.record(stopped).cause, story.status["spendUsd"]) == ("Cancelled", 4)
    assert (story.status["phase"], story.status["progress"]) == ("Cancelled", "1/3")

    story.restart()
    repair(story, "Retry")
    assert (await story.score(), story.tries) == ("Cancelled", [])


async def test_a_run_that_is_cancelled_before_its_plan_ends_at_once():
    story = Story("a", cancel=True)
    story.store.objects.clear()
    assert (await story.step(), story.status["phase"], story.store.objects) == ("Cancelled", "Cancelled", {})


async def test_an_operator_that_lags_leaves_the_other_ones_review_alone():
    story = reviewed("a")
    await story.step()
    lagging = story.worker
    story.restart()
    await story.step()
    story.finish("a/1")
    await story.step()
    lagging.attempts.see(story._pods()["a/review/1"][1])
    await lagging.run_pass()
    assert story.tries == ["a/review/1"]
    assert lagging.attempts.progress.tallies.finished == 1


async def test_a_pod_on_a_lost_node_is_removed_after_its_record_even_once_the_run_has_ended():
    story = Story("a")
    await story.step()
    pod = story._pods()["a/1"][1]
    story.finish("a/1")
    await story.step()
    pod["metadata"]["deletionTimestamp"] = timestamp(story.cluster.now + timedelta(seconds=60))
    story.cluster.pods[pod["metadata"]["name"]] = pod
    story.worker.attempts.see(pod)
    assert (await story.score(), story.tries) == ("Scored", ["a/1"])
    await story.step(600)
    assert (story.tries, story.worker.attempts) == ([], None)
