"""A run whose verifiers cannot grade stops paying for agents, and goes on without losing what it paid for."""

import pytest

from proctor_api.ledger.records import Outcome
from proctor_api.resources.kinds import SUITE
from proctor_operator.resource import Resource
from tests.support.builders import RUN
from tests.support.story import Story
from tests.unit.scorer.samples import write_results

AMBIGUOUS = {"outcome": Outcome.VERIFIER_ERROR, "cause": "AmbiguousReward", "rewards": {"works": 1, "speed": 0.4}}
UNTESTED = {"outcome": Outcome.VERIFIER_ERROR, "cause": "TestsNotRun", "message": "uvx: command not found"}


def give_key(story, key):
    benchmark = {"name": "bench", "source": {"s3": {"prefix": "tasks"}}, "scoring": {"rewardKey": key}}
    metadata = {"name": story.worker.resource.spec.suite, "namespace": RUN.namespace, "uid": "1", "generation": 1}
    metadata["resourceVersion"] = "1"
    story.worker.context.directory.see(Resource(SUITE, {"metadata": metadata, "spec": {"benchmarks": [benchmark]}}))


def message_of(story):
    return story.status["conditions"][0]["message"]


async def end(story, names, **ending):
    for name in names:
        await story.step()
        story.finish(f"{name}/1", **ending)
    return await story.step()


@pytest.mark.parametrize("restarts", [False, True])
async def test_the_first_ambiguous_reward_stalls_and_the_key_scores_what_was_paid_for(restarts):
    story = Story("abcd", parallelism=2)
    await end(story, "a", **AMBIGUOUS)
    if restarts:
        story.restart()
    give_key(story, "wroks")
    assert (await story.step(), story.tries) == ("AmbiguousReward", ["b/1"])
    assert "scoring.rewardKey of the benchmark bench to one of these, and apply it: speed, works" in message_of(story)
    give_key(story, "works")
    assert (await story.step(), story.tries) == ("Running", ["b/1", "c/1"])
    if restarts:
        story.restart()
    await end(story, "bc", **AMBIGUOUS)
    story.finish("d/1", reward=0)
    assert await story.score() == "Scored"
    assert (story.status["attempts"]["graded"], story.status["attempts"]["discardedTries"]) == (4, 0)
    (row,) = write_results(story.store, RUN).variants
    assert row.index.value == 0.75
    assert "The rewardKey works of bench was chosen after the run had begun." in row.notes


@pytest.mark.parametrize("edit", [{"cancel": True}, {"repairs": [{"name": "go-on", "action": "Regrade"}]}])
async def test_a_finished_run_waits_for_the_key_until_it_is_told_not_to(edit):
    story = Story("a")
    assert await end(story, "a", **AMBIGUOUS) == "AmbiguousReward"
    story.edit(**edit)
    await story.score()
    assert story.status["attempts"]["verifierErrors"] == 1


@pytest.mark.parametrize("restarts", [False, True])
async def test_three_first_attempts_that_ran_no_test_stall_until_a_regrade_is_asked_for(restarts):
    story = Story("abcdefg", parallelism=1)
    assert await end(story, "ab", **UNTESTED) == "Running"
    await end(story, "c", **UNTESTED)
    story.edit(repairs=[{"name": "annotated", "action": "Rescore"}])
    if restarts:
        story.restart()
    assert (await story.step(600), story.tries) == ("TestsNotRun", [])
    assert "uvx: command not found" in message_of(story)
    story.edit(repairs=[{"name": "annotated", "action": "Rescore"}, {"name": "mended", "action": "Regrade"}])
    assert (await story.step(), story.tries) == ("Running", ["d/1"])
    if restarts:
        story.restart()
    assert await end(story, "de", **UNTESTED) == "Running"
    assert await end(story, "f", **UNTESTED) == "TestsNotRun"


async def test_a_slower_attempt_that_is_graded_lifts_the_stall_and_then_it_takes_ten():
    story = Story("abcdefghijklmnopq", parallelism=2)
    assert await end(story, "bcd", **UNTESTED) == "TestsNotRun"
    assert await end(story, "a", reward=0) == "Running"
    assert await end(story, "efghijklm", **UNTESTED) == "Running"
    assert await end(story, "n", **UNTESTED) == "TestsNotRun"


async def test_one_broken_task_stalls_nothing():
    story = Story("abc", variants=("x", "y", "z"), parallelism=3)
    assert await end(story, ["x/a", "y/a", "z/a"], **UNTESTED) == "Running"


async def test_a_run_with_nothing_left_to_pay_for_is_scored():
    story = Story("abc")
    await story.step()
    for name in "abc":
        story.finish(f"{name}/1", **UNTESTED)
    assert await story.score() == "Scored"


async def test_a_run_that_took_up_a_key_can_still_be_cancelled_before_its_end():
    story = Story("abc", parallelism=1)
    await end(story, "a", **AMBIGUOUS)
    story.edit(suspend=True)
    give_key(story, "works")
    await story.step()
    story.edit(cancel=True)
    assert await story.score() == "Cancelled"
