"""A variant whose model never answers, or whose account stops it after it was paid."""

from proctor_api.ledger import layout
from proctor_api.ledger.records import Outcome
from proctor_api.plans.plan import TryId
from proctor_api.pods.pod_layout import Assignment
from proctor_operator.pods.attempt import build_attempt_pod
from tests.support.builders import NOW, RUN, a_plan
from tests.support.cluster import SETTINGS, a_run
from tests.support.story import Story, metered

LOST, MISCONFIGURED = Outcome.INFRASTRUCTURE_ERROR, Outcome.CONFIGURATION_ERROR
NO_ANSWER = {"cause": "NoAnswer", "message": "The agent's last output: no such option"}


def are_unanswered(story):
    runners = [pod["spec"]["containers"][0] for pod in story.cluster.pods.values()]
    words = [[*runner.get("command", []), *runner.get("args", [])] for runner in runners]
    return [Assignment.model_validate_json(each[-1]).is_unanswered for each in words]


def answer(story, name):
    running = {"name": "runner", "state": {"running": {}}}
    try_id = story.set_status(name, phase="Running", containerStatuses=[running, running | {"name": "main"}])
    story.store.put(layout.first_answer(RUN, try_id), b"{}")


async def test_a_second_try_with_no_answer_stalls_the_variant_until_one_comes():
    story = Story("abc", [metered()])
    await story.step()
    assert are_unanswered(story) == [False]
    story.finish("a/1", LOST, **NO_ANSWER)
    story.restart()
    await story.step()
    assert are_unanswered(story) == [True]
    story.finish("b/1", MISCONFIGURED, **NO_ANSWER)
    assert (await story.step(), story.status["phase"]) == ("NoAnswer", "Stalled")
    assert "no such option" in story.status["conditions"][0]["message"]
    await story.step(10)
    answer(story, "c/1")
    assert await story.step(10) == "Running"
    assert are_unanswered(story) == [True, False, False]


async def test_a_variant_that_has_had_answers_uses_tries_and_stalls_in_the_end():
    story = Story("abcdef", [metered()], parallelism=5)
    await story.step()
    story.finish("a/1", spend_usd=1)
    await story.step()
    for task in "bcdef":
        story.finish(f"{task}/1", LOST, **NO_ANSWER)
    assert (await story.step(), story.status["phase"]) == ("NoAnswer", "Stalled")
    await story.step(10)
    assert are_unanswered(story) == [False]


async def test_a_limit_that_every_try_pays_to_meet_is_met_by_one_at_a_time_and_ever_more_rarely():
    story, paid = Story("abc", [metered()]), 0
    for _ in range(24 * 6):
        await story.step(600)
        if story.tries:
            (name,) = story.tries
            answer(story, name)
            assert await story.step() == ("AccountLimit" if paid else "Running")
            for name in story.tries:
                story.finish(name, MISCONFIGURED, cause="AccountLimit", spend_usd=5)
                paid += 1
            await story.step()
    assert 6 < paid <= 12
    await story.step(6 * 3600)
    story.finish(story.tries[0], spend_usd=9)
    await story.step()
    assert len(story.tries) == 2


def test_the_pods_deadline_leaves_room_for_the_waits():
    def deadline(variant, **fields):
        plan = a_plan(variants=[variant]).model_copy(update=fields)
        try_id = TryId(next(iter(plan.attempts())), 1)
        pod = build_attempt_pod(plan, try_id, owner=a_run(), settings=SETTINGS, now=NOW)
        return pod["spec"]["activeDeadlineSeconds"], plan.task_of(try_id.attempt).agent_timeout_seconds

    without, limit = deadline("agent")
    assert deadline(metered())[0] == without + limit
    assert deadline(metered(), max_provider_wait_seconds=9000)[0] == without + 9000
