"""A run that is restored, is cancelled, or has its repair cancelled, pass by pass."""

import pytest

from proctor_api.ledger import layout
from proctor_api.plans.prepared import Sandbox
from proctor_scorer.export.harbor_folder import export_run
from proctor_scorer.job.writing import score_run
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.sources.runs.variants import read_run
from tests.support.builders import IMAGE, RUN, a_benchmark, a_task
from tests.support.reuse import Namespace
from tests.support.story import Story
from tests.unit.operator.runs.test_follow_up_stories import JUDGE, REVIEWED, lose, repair, ruling
from tests.unit.operator.runs.test_stopping import TASKS, a_race, play
from tests.unit.scorer.samples import proctor

SEPARATE = {"verifier": Sandbox(image=IMAGE)}


def row_of(story):
    return score(read_run(story.store, story.plan)).variants[0]


async def _with_a_lost_attempt():
    story = Story([a_task("a", **SEPARATE), a_task("b", **SEPARATE)])
    await story.step()
    story.finish("a/1")
    for number in (1, 2, 3):
        await story.step(300)
        story.evict(f"b/{number}")
        await story.step()
    assert await story.score() == "Scored"
    return story


@pytest.mark.parametrize(
    ("repair", "pod", "next_pod"),
    [({"action": "Retry"}, "b/4", "b/5"), ({"action": "Regrade", "all": True}, "a/regrade/1", "a/regrade/2")],
)
async def test_cancelling_a_repair_leaves_the_run_as_it_was_and_open_to_another(repair, pod, next_pod):
    story = await _with_a_lost_attempt()
    before, counts = row_of(story), story.status["attempts"]
    story.edit(repairs=[repair | {"name": "first"}])
    await story.step(300)
    assert story.tries == [pod]

    story.edit(cancel=True)
    assert (await story.step(), story.tries) == ("Cancelling", [])
    story.cluster.advance(120)
    assert (await story.score(), story.status["phase"]) == ("Scored", "Complete")
    after = row_of(story)
    assert (after.index, after.zeros, after.unpublishable_reasons) == (
        before.index,
        before.zeros,
        before.unpublishable_reasons,
    )
    assert story.status["attempts"] | {"discardedTries": 0} == counts | {"discardedTries": 0}

    story.edit(cancel=False, repairs=[repair | {"name": "first"}, repair | {"name": "second"}])
    story.restart()
    await story.step(300)
    assert story.tries == [next_pod]


async def test_a_restored_run_is_repaired_in_its_old_folder():
    story = await _with_a_lost_attempt()
    story.cluster.run["metadata"]["uid"], story.cluster.run["status"] = "later", {}
    story.edit(restores=RUN.uid, repairs=[{"name": "first", "action": "Retry"}])
    story.restart()
    await story.step(300)
    (pod,) = story.cluster.pods.values()
    assert (story.tries, pod["metadata"]["ownerReferences"][0]["uid"]) == (["b/4"], "later")
    story.finish("b/4")
    assert await story.score() == "Scored"
    assert (story.status["evidence"], row_of(story).index.value) == (story.store.url(layout.run_folder(RUN)), 1)


async def _reviewed_run(ends="Cleared"):
    story = Story([a_task(name, **SEPARATE) for name in "ab"], benchmark=REVIEWED, judges=[JUDGE])
    for pod, fields in (("{}/1", {}), ("{}/review/1", {"judgement": ruling(ends)})):
        for task in "ab":
            await story.step()
            story.finish(pod.format(task), **fields)
    assert await story.score() == "Scored"
    return story


async def _cancel(story):
    story.edit(cancel=True)
    assert await story.step() == "Cancelling"
    story.cluster.advance(120)
    return await story.score()


@pytest.mark.parametrize(
    ("action", "fields"), [("Regrade", {"reward": 0}), ("Review", {"judgement": ruling("Flagged")})]
)
async def test_what_a_cancelled_regrade_or_review_had_finished_counts_only_toward_the_spend(action, fields):
    story, kind = await _reviewed_run(), action.lower()
    before, reviews = row_of(story), story.status["reviews"]
    repair(story, action, all=True)
    await story.step()
    story.finish(story.tries[0], spend_usd=3, **fields)
    await story.step()
    assert await _cancel(story) == "Scored"
    after = row_of(story)
    assert (after.index, after.reviews, story.status["reviews"]) == (before.index, before.reviews, reviews)
    assert (story.status["variants"][0]["provisionalIndex"], story.status["spendUsd"]) == (1, 3)

    story.edit(cancel=False)
    repair(story, action, all=True)
    for task in "ab":
        await story.step(300)
        story.finish(next(pod for pod in story.tries if pod.startswith(f"{task}/{kind}")), **fields)
    assert (await story.score(), row_of(story).index.value) == ("Scored", 0)


async def test_a_review_that_comes_after_a_cancelled_one_counts():
    story = await _reviewed_run()
    repair(story, "Review", all=True)
    await story.step()
    assert await _cancel(story) == "Scored"
    story.edit(cancel=False)
    repair(story, "Regrade", all=True)
    while await story.step(300) != "Scoring":
        pod = story.tries[0]
        story.finish(pod, **{"judgement": ruling("Flagged")} if "review" in pod else {})
    assert row_of(story).reviews.flagged == story.status["reviews"]["flagged"] == 2


@pytest.mark.parametrize("restarts", [False, True])
async def test_the_tries_of_a_cancelled_retry_do_not_count_and_are_never_paid_for_again(restarts, tmp_path):
    story = Story("abc")
    await story.step()
    story.finish("a/1")
    for number in (1, 2, 3):
        await lose(story, f"b/{number}", f"c/{number}")
    assert await story.score() == "Scored"
    before = row_of(story)
    repair(story, "Retry")
    await story.step(300)
    story.finish("b/4", spend_usd=3)
    await story.step()
    assert await _cancel(story) == "Scored"
    after, counts = row_of(story), story.status["attempts"]
    assert (after.index, after.zeros) == (before.index, before.zeros)
    assert (counts["graded"], counts["infrastructureErrors"], story.status["spendUsd"]) == (1, 2, 3)
    export_run(story.store, story.plan, tmp_path)
    assert proctor("score", tmp_path, "--json").encode() == score_run(story.store, RUN).results.encode()

    runs = Namespace(story.store)
    runs.now = story.cluster.now
    for work in ("a/1/1", "b/1/4"):
        story.store.put(f"{layout.run_folder(RUN)}/attempts/agent/bench/{work}/trial/config.json", b"{}")
    assert [attempt.task for attempt in runs.reused(runs.start("abc"))] == ["a", "b"]

    story.edit(cancel=False)
    repair(story, "Retry")
    if restarts:
        story.restart()
    await story.step(300)
    assert story.tries == ["c/5"]
    story.finish("c/5")
    assert (await story.score(), row_of(story).index.value) == ("Scored", 1)


async def test_a_deleted_run_is_reviewed_again_in_its_old_folder():
    story = await _reviewed_run("Flagged")
    story.cluster.run["metadata"]["uid"], story.cluster.run["status"] = "later", {}
    story.edit(restores=RUN.uid)
    repair(story, "Review", all=True)
    story.restart()
    for task in "ab":
        await story.step(300)
        story.finish(f"{task}/review/2", judgement=ruling("Cleared"))
    assert (await story.score(), row_of(story).index.value) == ("Scored", 1)


async def test_a_cancelled_run_is_completed_by_one_that_pays_only_for_the_rest():
    cancelled = Story("abc", parallelism=2)
    await cancelled.step()
    done = cancelled.set_status("a/1")
    cancelled.finish("a/1", reward=0)
    cancelled.store.put(f"{layout.trial_folder(RUN, done)}/config.json", b"{}")
    await cancelled.step()
    assert await _cancel(cancelled) == "Cancelled"
    runs = Namespace(cancelled.store)
    runs.now = cancelled.cluster.now
    extension = runs.start("abc", name="more", reuse={"from": [RUN.name]})
    assert [attempt.task for attempt in runs.finish(extension)] == ["b", "c"]
    (row,) = score(read_run(runs.store, extension)).variants
    assert (row.index.value, row.spend.total_usd) == (pytest.approx(2 / 3), 2)
    assert not [reason for reason in row.unpublishable_reasons if "cancelled" in reason]


async def test_cancelling_a_repair_of_a_stopped_run_keeps_its_answer_and_starts_no_saved_attempt():
    race = a_race()
    race.plan = race.plan.model_copy(
        update={"benchmarks": [a_benchmark(tasks=[a_task(name, **SEPARATE) for name in TASKS])]}
    )
    race.store.put(layout.plan(RUN), race.plan.encode())
    await play(race)
    assert await race.score() == "Scored"
    before, progress = score_run(race.store, RUN).results.answer, race.status["progress"]
    repair(race, "Regrade", all=True)
    await race.step()
    race.finish(race.tries[0], reward=0)
    await race.step()
    assert (await _cancel(race), race.tries, race.status["progress"]) == ("Scored", [], progress)
    assert (score_run(race.store, RUN).results.answer, before.best) == (before, "good")
