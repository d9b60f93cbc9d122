"""What an attempt tells the budget, through the gateway and in direct mode."""

import json

import aiohttp
import pytest

from proctor_api.ledger.failures import Findings
from proctor_api.resources.model import ModelSpec
from proctor_runner.gateway.price_list import freeze_prices
from proctor_runner.trial.model_access import Judge, ModelAccess
from scripted.provider import Script, ScriptedProvider
from tests.support.builders import NOW, a_variant
from tests.support.wiring import request_for

COMMAND = {"name": "command", "command": "solve"}
PRICE = {"input": 1, "output": 10, "cacheRead": 0.1}
MILLION = 1_000_000


@pytest.fixture
def provider():
    with ScriptedProvider(key=None) as running:
        running.script = Script(served_as={"gpt-5.1": "team-alias"})
        yield running


async def ask(url, key, model):
    _, body = request_for("chat", model=model)
    async with (
        aiohttp.ClientSession(headers={"Authorization": f"Bearer {key}"}) as client,
        client.post(f"{url}/chat/completions", json=body, raise_for_status=True) as reply,
    ):
        await reply.read()


async def measured(folder, model, judge=None):
    variant = a_variant(agent=COMMAND, model=model)
    variant = variant.model_copy(update={"prices": freeze_prices(variant.spec.model, NOW)})
    models = ModelAccess(variant, folder, judge and Judge(judge, freeze_prices(judge, NOW), "judge"))
    await models.start({}, lambda: None)
    if models.for_agent.base_url:
        models.open_for_agent(web_access=False)
        await ask(f"{models.for_agent.base_url}/v1", models.for_agent.api_key, variant.spec.model.model_id)
    if judge:
        async with models.judge_opened(web_access=False) as access:
            await ask(access.base_url, access.api_key, judge.model_id)
    return (await models.finish(Findings())).measurements


async def test_answers_under_an_alias_count_toward_the_budget_and_have_no_cost(provider, tmp_path):
    model = {"name": "openai/gpt-5.1", "baseUrl": f"{provider.url}/v1"}
    seen = await measured(tmp_path, model, ModelSpec.model_validate(model))
    assert (seen.usage.cost_usd, seen.verifier_usage.cost_usd) == (None, None)
    assert seen.spend_usd == seen.stand_in_usd == pytest.approx(2 * (100 * 1.25 + 20 * 10) / MILLION)


@pytest.mark.parametrize("is_direct", [False, True])
async def test_a_judges_cost_does_not_hide_that_the_agents_is_unknown(provider, tmp_path, is_direct):
    url = f"{provider.url}/v1"
    model = {"name": "acme/big"} | ({"direct": {}} if is_direct else {"baseUrl": url})
    seen = await measured(tmp_path, model, ModelSpec(name="acme/judge", base_url=url, price=PRICE))
    assert seen.verifier_usage.cost_usd
    assert seen.spend_usd is None


def write_trajectory(folder, model="big-20260101"):
    metrics = {"prompt_tokens": 2 * MILLION, "cached_tokens": MILLION, "completion_tokens": MILLION, "cost_usd": 99}
    notice = {"model_name": "<synthetic>", "metrics": {"prompt_tokens": 0}}
    trajectory = {"agent": {"model_name": "acme/big"}, "steps": [{"model_name": model, "metrics": metrics}, notice]}
    (folder / "agent").mkdir(parents=True)
    (folder / "agent/trajectory.json").write_text(json.dumps(trajectory))


@pytest.mark.parametrize(
    ("price", "used", "cost", "warning"),
    [
        (None, "big", 99, ""),
        (PRICE, "big-20260101", 11.1, ""),
        ({"input": 0, "output": 0}, "big", 0, ""),
        (PRICE | {"cacheWrite": 2}, "big", 11.1, "Cost is an estimate"),
        (PRICE, "small", 99, "also names the model 'small'"),
        (PRICE | {"longContext": [PRICE | {"aboveTokens": 10}]}, "big", 99, "long-context"),
    ],
)
async def test_direct_mode_uses_the_variants_price_where_it_can(tmp_path, price, used, cost, warning):
    write_trajectory(tmp_path, used)
    seen = await measured(tmp_path, {"name": "acme/big", "direct": {}, "price": price})
    assert (seen.usage.cost_usd, seen.spend_usd) == (cost, cost)
    assert [warning in text for text in seen.warnings] == ([True] if warning else [])


async def test_direct_mode_adds_up_the_steps_and_gives_no_total_if_one_is_missing(tmp_path):
    model = {"name": "acme/big", "direct": {}, "price": PRICE}
    for step in "ab":
        write_trajectory(tmp_path / "steps" / step)
    seen = await measured(tmp_path, model)
    assert (seen.usage.cost_usd, seen.usage.output_tokens, seen.usage_source) == (22.2, 2 * MILLION, "Trajectory")

    (tmp_path / "steps/c").mkdir()
    seen = await measured(tmp_path, model)
    assert (seen.usage.cost_usd, seen.spend_usd) == (None, 22.2)
    assert "only 2 of 3 steps" in seen.warnings[0]
