"""The cost is the bill: stated costs, tools with a fee, and counts in unusual places."""

import gzip
import json

import brotli
import pytest
import zstandard
from aiohttp import web

from proctor_api.evidence.metering import cost_parts_of, served_models_of
from proctor_runner.gateway.charges import stated_cost, tools_in_grounding
from proctor_runner.gateway.route import BODY_LIMIT
from tests.support.bills import BILLS, GEMINI, Bill, chat
from tests.support.wiring import request_for


@pytest.fixture
def billed(serve, open_route, ask):
    async def run(bill, **fields):
        async def answer(_):
            return web.Response(text=bill.body, content_type=bill.content_type)

        route = open_route(bill.protocol, url=await serve(answer), name=bill.model, **fields)
        reply = await ask(route, bill.protocol, stream=isinstance(bill.reply, list), model=bill.model.partition("/")[2])
        assert await reply.text() == bill.body
        await route.close()
        return route

    return run


@pytest.mark.parametrize("name", BILLS)
async def test_a_reply_costs_what_is_billed_for_it(billed, name):
    bill = BILLS[name]
    route = await billed(bill)
    usage = route.usage()
    assert (usage.cost_usd, route.spend_usd, route.stand_in_usd) == (bill.usd, bill.usd, 0)
    counts = usage.input_tokens, usage.cache_read_tokens or 0, usage.cache_write_tokens or 0, usage.output_tokens
    assert counts == bill.tokens
    assert cost_parts_of(route.log).model_dump(exclude_defaults=True) == {f"{bill.basis.lower()}Usd": bill.usd}
    assert bool(route.warnings()) == (bill.basis == "Estimated")


@pytest.mark.parametrize(("stated", "usd"), [(0.5, 0.5), (0, 0.0012)])
async def test_a_stated_cost_outranks_the_users_price_unless_it_is_zero(billed, stated, usd):
    route = await billed(BILLS["ticks"]._replace(reply=chat({"cost": stated})), price={"input": 1, "output": 2})
    assert route.usage().cost_usd == usd


async def test_a_search_is_charged_on_top_of_the_users_price(billed):
    assert (await billed(BILLS["anthropic-search"], price={"input": 1, "output": 2})).usage().cost_usd == 0.0312


async def test_a_stated_cost_stands_without_counts_and_the_log_names_who_answered(billed):
    reply = chat({"cost": 0.5, "prompt_tokens": None}, model="acme/other")
    route = await billed(Bill(GEMINI, "chat", reply, 0.5, "Stated", ()))
    assert route.usage().to_json_data() == {"costUsd": 0.5}
    assert served_models_of(route.log) == {"acme/other": 1}


@pytest.mark.parametrize("cost", [None, -1, True, "0.1", float("nan"), float("inf"), 10**400, {}, [1]])
def test_what_is_no_amount_states_no_cost(cost):
    assert stated_cost({"cost": cost, "cost_in_usd_ticks": cost}) is None


def test_a_fee_without_the_providers_own_bill_is_not_the_cost():
    assert stated_cost({"cost": 0, "is_byok": True}) is None


def test_older_gemini_models_charge_once_however_many_queries_they_make():
    assert tools_in_grounding({"groundingMetadata": {"webSearchQueries": ["a", "b"]}}, "gemini-2.5-pro") == {
        "web_search": 1
    }


@pytest.mark.parametrize(
    ("encoding", "compress"), [("zstd", zstandard.compress), ("br", brotli.compress), ("gzip", gzip.compress)]
)
async def test_a_compressed_request_is_forwarded_within_the_limit(open_route, client, provider, encoding, compress):
    route = open_route("responses")
    path, body = request_for("responses", False, None, "Hello")
    headers = {"Authorization": f"Bearer {route.api_key}", "Content-Encoding": encoding}

    async def status_of(data):
        async with client.post(route.base_url + path, data=data, headers=headers) as reply:
            await reply.read()
            return reply.status

    assert await status_of(compress(json.dumps(body).encode())) == 200
    assert await status_of(compress(b" " * (BODY_LIMIT + 1))) == 413
    assert [entry.body for entry in provider.ledger] == [body]
