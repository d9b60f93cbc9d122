"""A run under a budget or a provider's limit, pass by pass."""

from proctor_api.clients.store import read
from proctor_api.ledger import layout
from proctor_api.ledger.records import Outcome, Timing
from proctor_api.ledger.under_way import Allowance
from tests.support.builders import RUN
from tests.support.story import Story, metered

JUDGED = {"verifier": {"model": {"name": "openai/big"}}}


def message(story):
    return story.status["conditions"][0]["message"]


def cut_short(story, name, usd):
    story.finish(name, Outcome.CONFIGURATION_ERROR, cause="BudgetExhausted", spend_usd=usd)


async def test_spend_under_way_is_shown_with_no_budget_too_and_is_counted_once():
    story = Story("ab", [metered()], parallelism=1)
    await story.step()
    story.tell("a/1", 3)
    await story.step()
    assert (story.status["spendUsd"], story.status["variants"][0]["spendUsd"], story.allowances("a/1")) == (3, 3, [])
    story.finish("a/1", spend_usd=4)
    await story.step()
    assert story.status["spendUsd"] == 4


async def test_an_attempt_that_proves_dear_keeps_others_from_starting():
    story = Story("abcde", [metered()], parallelism=3, budget={"usd": 11})
    await story.step()
    story.tell("a/1", 6)
    assert (await story.step(), story.tries) == ("Running", ["a/1"])


async def test_an_attempt_at_the_limit_stalls_the_run_and_goes_on_with_a_higher_budget():
    story = Story("a", [metered()], budget={"usd": 8})
    await story.step()
    assert story.allowances("a/1") == [5]
    story.tell("a/1", 9, waits_for_budget=True)
    assert (await story.step(), story.allowances("a/1")) == ("Running", [5, 9.5])
    story.tell("a/1", 10.5, waits_for_budget=True, allowance=2)
    assert (await story.step(), story.allowances("a/1")) == ("BudgetExhausted", [5, 9.5])
    assert "Waiting at the limit of $10.00: 1 attempt." in message(story)
    story.edit(budget={"usd": 80})
    assert (await story.step(), story.allowances("a/1")[-1]) == ("Running", 55.25)
    story.edit(budget=None)
    assert (await story.step(), story.allowances("a/1")[-1]) == ("Running", None)


async def test_an_attempt_that_the_budget_cut_short_uses_no_try_and_is_no_zero():
    story = Story("a", [metered()], budget={"usd": 8})
    for number in range(1, 6):
        await story.step(300)
        cut_short(story, f"a/{number}", 10 * 8**number)
        assert (await story.step(300), story.tries, story.status["progress"]) == ("BudgetExhausted", [], "0/1")
        story.edit(budget={"usd": 100 * 8**number})
    assert (await story.step(), story.tries) == ("Running", ["a/6"])
    assert story.status["spendUsd"] == sum(10 * 8**number for number in range(1, 6))


async def test_an_attempt_that_is_sure_to_be_cut_short_is_not_started():
    story = Story("ab", [metered()], parallelism=1, budget={"usd": 100})
    await story.step()
    story.finish("a/1", spend_usd=80)
    assert (await story.step(), story.tries) == ("BudgetExhausted", [])
    assert "would cost about $80.00" in message(story)


async def test_a_new_operator_keeps_to_what_was_allowed_and_counts_a_pod_that_vanished_meanwhile():
    story = Story("abc", [metered()], parallelism=2, budget={"usd": 16})
    await story.step()
    story.tell("a/1", 1)
    await story.step()
    story.tell("a/1", 10)
    story.tell("b/1", 4)
    (allowed,) = story.allowances("b/1")
    del story.cluster.pods[story._pods()["a/1"][1]["metadata"]["name"]]
    story.restart()
    await story.step()
    assert story.status["spendUsd"] == 14
    assert story.allowances("b/1")[0] == allowed
    assert sum(story.allowances(name)[-1] for name in story.tries) + 10 * ("a/1" not in story.tries) <= 20


async def test_a_pod_that_is_given_up_but_may_run_on_is_allowed_nothing_more():
    story = Story("a", [metered()], budget={"usd": 8})
    await story.step()
    story.tell("a/1", 1)
    work, pod = story._pods()["a/1"]
    story.worker.attempts.see(story.cluster.pods.pop(pod["metadata"]["name"]), is_gone=True)
    await story.step()
    assert story.record(work).spend_usd == 1
    assert read(story.store, layout.allowance(RUN, work, 2), Allowance).usd == 0


async def test_a_budget_that_is_added_or_lowered_reaches_the_pods_under_way():
    story = Story("a", [metered()])
    await story.step()
    story.tell("a/1", 2)
    story.edit(budget={"usd": 80})
    await story.step()
    story.edit(budget={"usd": 1})
    await story.step()
    assert story.allowances("a/1") == [51, 2]


async def test_a_judge_and_a_verifiers_model_have_allowances_too():
    review = {"review": {"agentVariant": "judge"}}
    story = Story("a", benchmark=JUDGED | review, judges=[metered("judge")], budget={"usd": 8})
    story.plan = story.plan.model_copy(update={"verifier_prices": {"bench": metered().prices}})
    story.store.put(next(iter(story.store.objects)), story.plan.encode())
    await story.step()
    assert story.allowances("a/1") == [5]
    story.finish("a/1", spend_usd=2)
    await story.step()
    assert story.allowances("a/review/1") == [4]


async def test_attempts_that_wait_for_their_provider_are_followed_by_fewer_of_any_variant_on_that_key():
    story = Story("abcdef", [metered("x"), metered("y")], parallelism=4)
    for second in range(0, 45, 3):
        await story.step()
        for name in story.tries:
            story.tell(name, 1, provider_waits={"agent": 0.7 * second})
    assert (await story.step(), len(story.tries)) == ("ProviderLimited", 4)
    assert "https://api.openai.com/v1" in message(story)
    for name in story.tries:
        story.finish(name)
    assert (await story.step(), len(story.tries)) == ("ProviderLimited", 1)
    for _ in range(30):
        for name in story.tries:
            story.tell(name, 1)
        reason = await story.step()
    assert (reason, len(story.tries)) == ("Running", 4)


async def test_attempts_too_short_to_be_read_tell_of_their_waits_in_their_records():
    story = Story("abcdefghijklmnopqrstuvwxyz", [metered()], parallelism=3)
    for _ in range(7):
        reason = await story.step()
        for name in story.tries:
            story.finish(name, spend_usd=1, timing=Timing(provider_wait_seconds=2.5))
    assert (reason, len(story.tries)) == ("ProviderLimited", 1)
