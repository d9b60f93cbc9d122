"""A run that reuses, pass by pass."""

import pytest

from proctor_api.ledger import layout
from proctor_api.ledger.annotations import Annotation
from proctor_api.ledger.catalog import CatalogEntry
from proctor_api.ledger.records import FollowUp, Outcome
from proctor_api.plans.plan import AttemptId
from proctor_api.plans.prepared import Sandbox, TaskOutline
from proctor_api.resources.kinds import RUN as RUN_KIND
from proctor_operator.resource import Resource
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.sources.runs.variants import read_run
from tests.support.builders import IMAGE, NOW, RUN, a_record, a_task, a_variant
from tests.support.cluster import a_run
from tests.support.reuse import Namespace
from tests.support.story import Story, metered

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


@pytest.mark.parametrize(("release", "tries"), [("Complete", []), ("Suspended", ["b/1"]), ("Never", ["a/1", "b/1"])])
async def test_it_waits_for_a_run_that_is_paying_for_the_same(release, tries):
    story, runs = reusing(reuse={"policy": "Any"})
    other = runs.run(name="other", fields=lambda attempt: {} if attempt.task == "a" else None)
    story.worker.context.directory.see(live("other", other.run.uid, "Running"))
    assert (await story.step(), await story.step(), story.tries) == ("AwaitingReuse", "AwaitingReuse", [])
    assert "1 attempt that other is paying for" in story.status["conditions"][0]["message"]
    if release == "Never":
        story.edit(reuse={"policy": "Never"})
    elif release == "Complete":
        runs.finish(other)
    story.worker.context.directory.see(live("other", other.run.uid, "Running" if release == "Never" else release))
    await story.step()
    assert story.tries == tries


@pytest.mark.parametrize("phase", ["Suspended", "Stalled"])
async def test_it_starts_nothing_that_a_paused_run_would_pay_for_on_going_on(phase):
    story, runs = reusing(reuse={"from": ["pilot"]})
    pilot = runs.run(name="pilot", fields=lambda attempt: {} if attempt.task == "a" else None)
    story.worker.context.directory.see(live("pilot", pilot.run.uid, phase))
    assert (await story.step(), story.status["phase"], story.tries) == ("EarlierRunPaused", "Stalled", [])
    assert "`proctor cancel pilot`" in story.status["conditions"][0]["message"]
    story.worker.context.directory.see(live("pilot", pilot.run.uid, "Running"))
    assert (await story.step(), story.tries) == ("AwaitingReuse", [])
    runs.finish(pilot)
    story.worker.context.directory.see(live("pilot", pilot.run.uid, "Complete"))
    assert (await story.step(), story.tries) == ("Scoring", [])


async def test_a_named_run_that_is_stalled_in_its_scoring_holds_up_nothing():
    story, runs = reusing(reuse={"from": ["pilot"]})
    pilot = live(
        "pilot", runs.run(name="pilot", fields=lambda item: {} if item.task == "a" else None).run.uid, "Stalled"
    )
    pilot.body["status"]["progress"] = "2/2"
    story.worker.context.directory.see(pilot)
    await story.step()
    assert story.tries == ["b/1"]


def test_work_that_a_mended_verifier_could_not_grade_is_run_again_and_not_taken_from_its_first_run():
    runs, attempt = Namespace(), AttemptId("agent", "bench", "a", 1)
    for digest in ("old", "new"):
        outline = TaskOutline(digest_without_tests="same", tests_name_answer=False)
        runs.store.put(layout.task_outline(digest), outline.encode())
    runs.run([a_task("a", digest="old", **SEPARATE)])
    mended = [a_task("a", digest="new", **SEPARATE)]
    second = runs.start(mended)
    assert list(runs.reused(second)) == [attempt]
    refusal = {"outcome": Outcome.VERIFIER_ERROR, "cause": "NotRegradable"}
    runs.write(second, a_record(attempt, follow_up=FollowUp(kind="regrade", number=1), **refusal))
    assert runs.reused(runs.start(mended)) == {}


def test_an_attempt_whose_tests_never_ran_is_run_again_unless_it_can_be_regraded():
    runs, tasks = Namespace(), [a_task("shared"), a_task("separate", **SEPARATE)]
    runs.run(tasks, fields=lambda _: {"outcome": Outcome.VERIFIER_ERROR, "cause": "TestsNotRun"})
    assert [attempt.task for attempt in runs.reused(runs.start(tasks))] == ["separate"]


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


def test_a_run_that_is_taken_out_of_from_during_the_wait_gives_nothing():
    runs = Namespace()
    runs.run("a", name="doubtful")
    running = runs.run(
        "ab", name="sound", reuse={"policy": "Never"}, fields=lambda item: {} if item.task == "a" else None
    )
    ours = runs.start(reuse={"from": ["doubtful"]}, name="first")
    waiting = runs.start(reuse={"from": ["first", "sound"]}, busy={running.run})
    assert (runs.awaited, list(runs.reused(ours))) == ({running.run: 1}, [AttemptId("agent", "bench", "a", 1)])
    runs.finish(running)
    runs.take(waiting, {"from": ["sound"]})
    assert [payer for payer, _ in runs.reused(waiting).values()] == [running.run] * 2


def test_a_corrected_price_of_a_helper_model_is_not_passed_over():
    def priced(usd):
        model = {"name": "openai/big", "helperPrices": [{"model": "small", "input": usd, "output": usd}]}
        return [a_variant(agent={"name": "command", "command": "true"}, model=model)]

    runs = Namespace()
    runs.run(variants=priced(1))
    assert [len(runs.reused(runs.start(variants=priced(usd)))) for usd in (1, 2)] == [2, 0]
