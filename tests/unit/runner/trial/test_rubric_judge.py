"""The judge's route in an attempt, with the real gateway in front of the scripted provider."""

import aiohttp
import pytest

from proctor_api.ledger.failures import FaultKind, Findings
from proctor_api.resources.model import ModelSpec
from proctor_api.resources.suite import VerifierSettings
from proctor_operator.runs.planning import unpriced_models
from proctor_runner.gateway.price_list import freeze_prices
from proctor_runner.trial.model_access import Judge, ModelAccess
from scripted.provider import Fault, Script, ScriptedProvider
from tests.support.builders import NOW, a_benchmark, a_plan, a_variant
from tests.support.wiring import request_for


@pytest.fixture
def provider():
    with ScriptedProvider(key=None) as running:
        yield running


def plan_with(model):
    benchmarks = [a_benchmark("plain"), a_benchmark("qna", verifier=VerifierSettings(model=model))]
    return a_plan(benchmarks, verifier_prices={"qna": freeze_prices(model, NOW)})


@pytest.fixture
async def models(provider, tmp_path):
    plan = plan_with(ModelSpec(name="test/judge", base_url=f"{provider.url}/v1", price={"input": 10, "output": 20}))
    access = ModelAccess(a_variant(), tmp_path, Judge.of(plan, plan.benchmarks[1]))
    await access.start({}, lambda: pytest.fail("A judge's answer does not show that the agent's key works."))
    yield access
    await access.finish(Findings())


async def status_of_asking(access):
    _, body = request_for("chat", model="judge")
    headers = {"Authorization": f"Bearer {access.api_key}"}
    async with (
        aiohttp.ClientSession() as client,
        client.post(f"{access.base_url}/chat/completions", json=body, headers=headers) as reply,
    ):
        await reply.read()
        return reply.status


async def test_the_route_is_open_only_during_verification_and_is_metered_apart(models):
    async with models.judge_opened(web_access=False) as access:
        assert await status_of_asking(access) == 200
    # As in the next step of a task, whose agent may have seen the token.
    models.open_for_agent(web_access=True)
    assert await status_of_asking(access) == 403
    seen = (await models.finish(Findings())).measurements
    assert (seen.usage.cost_usd, seen.verifier_usage.cost_usd, seen.spend_usd) == (None, 0.0014, 0.0014)


@pytest.mark.parametrize("kind", ["wrong_key", "overloaded"])
async def test_a_judge_that_fails_after_the_agent_gives_no_grounds_for_a_new_try(models, provider, kind):
    provider.script = Script(faults=[Fault(kind, times=None)])
    async with models.judge_opened(web_access=False) as access:
        assert await status_of_asking(access) != 200
    findings = await models.finish(Findings())
    assert findings.faults == []
    assert findings.measurements.warnings[0].startswith("The judge's last request failed.")


async def test_before_the_agent_a_wrong_key_stalls_and_an_outage_does_not(models, provider):
    provider.script = Script(faults=[Fault("overloaded"), Fault("wrong_key", after=1)])
    assert await models.check_judge() == []
    (fault,) = await models.check_judge()
    assert (fault.kind, fault.cause) == (FaultKind.MISCONFIGURED, "WrongKey")
    assert fault.message.startswith("BenchmarkSuite suite: spec.benchmarks[1].verifier.model: The provider refused")


def test_a_budget_needs_the_judges_price():
    model = {"name": "test/judge", "base_url": "http://judge.test"}
    assert unpriced_models(plan_with(ModelSpec(**model))) == [
        "BenchmarkSuite suite (spec.benchmarks[1].verifier.model.price)"
    ]
    assert unpriced_models(plan_with(ModelSpec(**model, price={"input": 0, "output": 0}))) == []
