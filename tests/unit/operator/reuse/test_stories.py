"""A run that reuses, is restored, or has its repair cancelled, pass by pass."""

import pytest

from proctor_api.ledger import layout
from proctor_api.ledger.annotations import Annotation
from proctor_api.ledger.catalog import CatalogEntry
from proctor_api.ledger.records import Outcome
from proctor_api.plans.plan import AttemptId
from proctor_api.plans.prepared import Sandbox, TaskOutline
from proctor_api.resources.kinds import RUN as RUN_KIND
from proctor_operator.resource import Resource
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.sources.runs.variants import read_run
from tests.support.builders import IMAGE, NOW, RUN, a_task
from tests.support.cluster import a_run
from tests.support.reuse import Namespace
from tests.support.story import Story, metered
from tests.unit.operator.runs.test_follow_up_stories import JUDGE, REVIEWED, lose, repair, ruling

SEPARATE = {"verifier": Sandbox(image=IMAGE)}


def reusing(*tasks, **options):
    story = Story(*tasks, **options)
    story.plan = story.plan.model_copy(update={"may_reuse": True})
    story.store.put(layout.plan(RUN), story.plan.encode())
    # Or the catalog would begin with the story's run, and the others would come after it.
    story.store.put(layout.catalog_entry(RUN.namespace, 1), CatalogEntry(runs=[]).encode())
    return story, Namespace(story.store)


def live(name, uid, phase, **spec):
    body = a_run(**spec).body
    return Resource(
        RUN_KIND, body | {"metadata": body["metadata"] | {"name": name, "uid": uid}, "status": {"phase": phase}}
    )


def row_of(story):
    return score(read_run(story.store, story.plan)).variants[0]


async def test_a_run_that_is_applied_again_starts_no_pod_and_needs_no_budget():
    story, runs = reusing(variants=[metered()], budget={"usd": 0})
    runs.run(variants=[metered()])
    assert await story.score() == "Scored"
    assert not [write for write in story.cluster.writes if write[1] == "pods"]
    counts = story.status["attempts"]
    assert (counts["graded"], counts["reused"], counts["discardedTries"], story.status.get("spendUsd")) == (
        2,
        2,
        0,
        None,
    )


@pytest.mark.parametrize("restarts", [False, True])
async def test_reused_attempts_prove_no_key_and_count_toward_no_spend(restarts):
    story, runs = reusing("abcd", variants=[metered()])
    runs.run(variants=[metered()])
    await story.step()
    if restarts:
        story.restart()
        await story.step()
    assert story.tries == ["c/1"]
    story.finish("c/1", spend_usd=2)
    await story.step()
    assert (story.tries, story.status["spendUsd"], story.status["progress"]) == (["d/1"], 2, "3/4")


@pytest.mark.parametrize(("release", "tries"), [("ends", []), ("is suspended", ["b/1"]), ("Never", ["a/1", "b/1"])])
async def test_it_waits_for_a_run_that_is_paying_for_the_same(release, tries):
    story, runs = reusing(reuse={"policy": "Any"})
    other = runs.run(name="other", fields=lambda attempt: {} if attempt.task == "a" else None)
    story.worker.context.directory.see(live("other", other.run.uid, "Running"))
    assert (await story.step(), await story.step(), story.tries) == ("AwaitingReuse", "AwaitingReuse", [])
    assert "1 attempt that other is paying for" in story.status["conditions"][0]["message"]
    if release == "Never":
        story.edit(reuse={"policy": "Never"})
    elif release == "ends":
        runs.finish(other)
    story.worker.context.directory.see(live("other", other.run.uid, "Complete" if release == "ends" else "Suspended"))
    await story.step()
    assert story.tries == tries


async def test_it_waits_for_the_pods_of_a_deleted_run():
    story, runs = reusing()
    deleted = runs.start()
    metadata = {"name": "left", "uid": "left", "creationTimestamp": "2026-01-01T00:00:00Z"}
    story.cluster.pods["left"] = {"metadata": metadata, "spec": {"containers": []}, "status": {"phase": "Running"}}
    assert await story.step() == "AwaitingReuse"
    runs.finish(deleted)
    del story.cluster.pods["left"]
    assert await story.step() == "Scoring"


async def test_from_must_name_a_run_and_waits_for_one_that_has_yet_to_start():
    story = Story(reuse={"from": ["pilot"]})
    story.store.delete(layout.plan(RUN))
    assert await story.step() == "EvalRunNotFound"
    assert "names pilot, and namespace evals has had no such run" in story.status["conditions"][0]["message"]
    story.worker.context.directory.see(live("pilot", "1", "Pending"))
    assert await story.step() == "AwaitingReuse"
    story.worker.context.directory.see(live("pilot", "1", "Pending", reuse={"from": [RUN.name]}))
    assert await story.step() == "BenchmarkSuiteNotFound"


@pytest.mark.parametrize(("outcome", "index"), [(Outcome.GRADED, 1), (Outcome.VERIFIER_ERROR, 0)])
async def test_a_mended_verifier_grades_the_saved_work_and_the_old_reward_never_counts(outcome, index):
    story, runs = reusing([a_task("a", digest="new", **SEPARATE)])
    for digest in ("old", "new"):
        outline = TaskOutline(digest_without_tests="same", tests_name_answer=False)
        story.store.put(layout.task_outline(digest), outline.encode())
    runs.run([a_task("a", digest="old", **SEPARATE)], fields=lambda attempt: {"reward": 1 - index})
    await story.step()
    assert story.tries == ["a/regrade/1"]
    story.finish("a/regrade/1", outcome)
    story.restart()
    assert await story.score() == "Scored"
    row = row_of(story)
    assert row.index.value == index
    assert "The verifier has changed since 1 reused attempt ran, and was given the saved work." in row.notes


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
async def test_the_tries_of_a_cancelled_retry_do_not_count_and_are_never_paid_for_again(restarts):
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


def test_a_ruling_in_the_run_that_paid_reaches_later_runs_by_way_of_one_that_took_the_attempt_before():
    runs, attempt = Namespace(), AttemptId("agent", "bench", "a", 1)
    first = runs.run("a")
    note = Annotation(attempt=str(attempt), made_at=NOW, human_interventions=1)
    flag = Annotation(attempt=str(attempt), made_at=NOW, ruling="Flagged", reason="It read the tests.")
    runs.store.put(layout.annotation(first.run, 1), note.encode())
    runs.run("a")
    runs.store.put(layout.annotation(first.run, 2), flag.encode())
    third = runs.run("a")
    assert runs.histories(third)[attempt].annotations == [note, flag]
    assert score(read_run(runs.store, third)).variants[0].index.value == 0
