"""A Pod's allowance, kept by a real gateway in front of the scripted provider."""

import asyncio

import aiohttp
import pytest

from proctor_api.clients.store import read
from proctor_api.ledger import layout
from proctor_api.ledger.failures import Findings, classify
from proctor_api.ledger.records import Measurements, Outcome, PodId, Timing
from proctor_api.ledger.under_way import Allowance, Interim
from proctor_api.plans.plan import TryId
from proctor_api.pods.pod_layout import Assignment
from proctor_api.resources.model import ModelSpec
from proctor_runner.evidence.ledger_entry import LedgerEntry
from proctor_runner.gateway.price_list import freeze_prices
from proctor_runner.trial.model_access import Judge, ModelAccess
from proctor_runner.work import spending
from scripted.provider import Counts, Fault, Script, ScriptedProvider
from tests.support.builders import NOW, RUN, a_plan, a_variant
from tests.support.store import MemoryStore
from tests.support.wiring import request_for


@pytest.fixture
def provider():
    with ScriptedProvider(Script(final_usage=Counts(input=1000, output=0)), key=None) as running:
        yield running


@pytest.fixture
async def models(provider, tmp_path):
    model = ModelSpec(name="acme/big", base_url=f"{provider.url}/v1", price={"input": 1000, "output": 0})
    prices = freeze_prices(model, NOW)
    variant = a_variant(agent={"name": "command", "command": "solve"}, model=model)
    models = ModelAccess(variant.model_copy(update={"prices": prices}), tmp_path, Judge(model, prices, "judge"))
    await models.start({}, lambda: None)
    models.open_for_agent(web_access=False)
    models.purse.allow(Allowance(usd=1, wait_seconds=600))
    assert await ask(models.for_agent) == 200
    yield models
    await models.finish(Findings())


async def ask(access, text="Hello"):
    _, body = request_for("chat", model="big", text=text)
    url = f"{access.base_url.removesuffix('/v1')}/v1/chat/completions"
    async with (
        aiohttp.ClientSession(headers={"Authorization": f"Bearer {access.api_key}"}) as client,
        client.post(url, json=body) as reply,
    ):
        await reply.read()
        return reply.status


async def until(probe):
    for _ in range(3000):
        if probe():
            return
        await asyncio.sleep(0.01)
    pytest.fail("it never happened")


async def held(models, access):
    asking = asyncio.create_task(ask(access))
    await until(lambda: models.purse.is_waiting)
    return asking


async def ending(models):
    findings = await models.finish(Findings(reward=0))
    outcome, fault = classify(findings.faults, has_reward=True)
    return outcome, fault and fault.cause, findings.measurements.spend_usd


async def test_a_held_request_is_answered_once_the_allowance_rises(models, provider):
    asking = await held(models, models.for_agent)
    assert len(provider.ledger) == 1
    models.purse.allow(Allowance(usd=2, wait_seconds=600))
    assert await asking == 200
    assert models.purse.waited_seconds > 0
    assert await ending(models) == (Outcome.GRADED, None, 2)


async def test_with_no_higher_allowance_in_time_the_work_is_ended_and_not_graded(models, provider):
    ended = asyncio.Event()
    models.purse.on_fault = ended.set
    asking = await held(models, models.for_agent)
    models.purse.allow(Allowance(usd=1, wait_seconds=0))
    assert (await asking, ended.is_set()) == (402, True)
    models.purse.allow(Allowance(usd=9, wait_seconds=600))
    assert (await ask(models.for_agent), len(provider.ledger)) == (402, 1)
    assert await ending(models) == (Outcome.CONFIGURATION_ERROR, "BudgetExhausted", 1)


@pytest.mark.parametrize(("then", "outcome"), [("Hello", Outcome.GRADED), ("Next", Outcome.CONFIGURATION_ERROR)])
async def test_a_verifier_that_gave_up_on_a_held_request_counts_only_if_it_asked_again(models, then, outcome):
    await models.close_for_agent()
    async with models.judge_opened(web_access=False) as access:
        (await held(models, access)).cancel()
        await until(lambda: models.purse._given_up)
        models.purse.allow(Allowance(usd=2, wait_seconds=600))
        assert await ask(access, then) == 200
    assert (await ending(models))[0] == outcome


async def test_an_agent_that_ends_while_it_is_held_is_not_graded(models):
    asking = await held(models, models.for_agent)
    await models.close_for_agent()
    await asyncio.gather(asking, return_exceptions=True)
    assert await ending(models) == (Outcome.CONFIGURATION_ERROR, "BudgetExhausted", 1)


async def test_work_that_ends_just_at_its_allowance_is_graded(models):
    assert await ending(models) == (Outcome.GRADED, None, 1)


async def test_a_wait_for_the_budget_is_neither_the_agents_time_nor_the_verifiers(models):
    async def outlast(clock, access, usd):
        asyncio.get_running_loop().call_later(2, models.purse.allow, Allowance(usd=usd, wait_seconds=600))
        assert await clock(ask(access), 1.5) == 200
        return models.purse.waited_seconds

    of_agent = await outlast(models.agent_clock, models.for_agent, 2)
    async with models.judge_opened(web_access=False) as access:
        of_both = await outlast(models.verifier_clock, access, 3)
    seen = Measurements(timing=Timing(agent_seconds=50, task_seconds=60))
    timing = (await models.finish(Findings(measurements=seen))).measurements.timing

    assert (timing.agent_seconds, timing.task_seconds, timing.budget_wait_seconds) == pytest.approx(
        (50 - of_agent, 60 - of_both, of_both), abs=0.002
    )
    assert (timing.provider_wait_seconds, models.added_verifier_seconds) == (0, pytest.approx(of_both - of_agent))


async def test_a_runner_spends_nothing_before_its_allowance_and_tells_what_it_keeps_to(models, provider, monkeypatch):
    monkeypatch.setattr(spending, "NOTE_SECONDS", 0.01)
    store, plan = MemoryStore(), a_plan()
    work = TryId(next(plan.attempts()), 1)
    assignment = Assignment(run=RUN, try_path=str(work), launched_at=NOW, has_wall=False, budget_wait_seconds=600)
    models.purse.allow(Allowance(usd=None, wait_seconds=0))

    def told():
        interim = read(store, layout.spend_so_far(RUN, work), Interim)
        return interim and (interim.measurements.spend_usd, interim.allowance, interim.waits_for_budget)

    async with spending.accounted(assignment, LedgerEntry(store, plan, work, PodId(name="pod", uid="1")), models):
        asking = await held(models, models.for_agent)
        await until(lambda: told() == (1, 1, True))
        for number, usd in enumerate((1, 5), 1):
            store.put(layout.allowance(RUN, work, number), Allowance(usd=usd, wait_seconds=600).encode())
        assert await asking == 200
        await until(lambda: told() == (2, 2, False))


async def test_a_request_is_not_repeated_beyond_the_allowance(models, provider):
    unanswered = {"choices": [], "usage": {"prompt_tokens": 1000, "completion_tokens": 0}}
    provider.script = Script(faults=[Fault("reply", times=None, status=200, body=unanswered)])
    models.purse.allow(Allowance(usd=2, wait_seconds=0))

    assert await models.agent_clock(ask(models.for_agent), 600) == 402

    assert (models.spend_so_far().spend_usd, models.purse.fault.cause) == (2, "BudgetExhausted")
