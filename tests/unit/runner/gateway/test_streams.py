"""Replies that are slow, cut, compressed or short of counts."""

import asyncio
import gzip
import json

import aiohttp
import pytest
from aiohttp import web

from proctor_api.evidence.metering import Failure
from proctor_api.ledger.records import Usage
from proctor_api.plans.prices import Tokens
from proctor_runner.gateway import replies
from scripted.provider import Counts, Fault, Script
from scripted.provider.script import event
from tests.support.wiring import PROTOCOLS

WORDS = "word " * 400
SSE = {"Content-Type": "text/event-stream"}
LAST_WORD = event({"model": "gpt-6-sol", "choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]})
COUNTS = event({"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 3}})


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.002)


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_events_arrive_while_the_provider_is_still_writing(provider, open_route, ask, protocol):
    provider.script = Script(faults=[Fault("stall")])
    successes = []
    route = open_route(protocol, on_first_success=lambda: successes.append(True))

    response = await ask(route, protocol, stream=True)
    assert b"data: " in await response.content.readuntil(b"\n\n")
    assert (provider.replies, successes) == ([], [True])
    provider.release()
    await response.read()
    await (await ask(route, protocol)).read()

    assert route.usage().output_tokens == 40
    assert successes == [True]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_a_reply_that_the_provider_cuts_is_cut_for_the_client_and_not_free(
    provider, open_route, ask, protocol, stream
):
    provider.script = Script(final_text=WORDS, faults=[Fault("cut")])
    route = open_route(protocol)

    with pytest.raises(aiohttp.ClientPayloadError):
        await (await ask(route, protocol, stream=stream)).read()

    (line,) = route.log
    assert (line.cut_by, line.failure, line.estimated) == ("Provider", Failure.UNAVAILABLE, True)
    assert line.cost_usd > 0
    assert (line.tokens.output > 0) == stream
    assert route.verdict("Crashed").kind == "Provider"
    assert "estimate for 1 of the agent's requests" in route.warnings()[0]


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_an_error_in_mid_stream_is_the_providers(provider, open_route, ask, protocol):
    provider.script = Script(faults=[Fault("stream_error")])
    route = open_route(protocol)

    assert b'"error"' in await (await ask(route, protocol, stream=True)).read()

    (line,) = route.log
    assert (line.status, line.failure, line.estimated) == (200, Failure.UNAVAILABLE, True)


async def test_closing_a_route_cuts_and_meters_what_is_in_flight(provider, open_route, ask):
    counts = Counts(input=10, cache_read=5000, output=9999)
    provider.script = Script(final_text=WORDS, final_usage=counts, faults=[Fault("stall")])
    route = open_route("messages")
    response = await ask(route, "messages", stream=True)
    await response.content.readuntil(b"text_delta")

    await route.close()

    (line,) = route.log
    assert (line.cut_by, line.failure, line.estimated) == ("Gateway", None, True)
    assert line.tokens == Tokens(input=10, cache_read=5000, cache_write=0, long_cache_write=0, output=250)
    with pytest.raises(aiohttp.ClientPayloadError):
        await response.read()
    assert (await ask(route, "messages")).status == 403
    assert len(provider.ledger) == 1
    assert route.verdict("TimedOut") is None


async def test_a_request_cut_before_its_first_byte_is_estimated_from_the_one_before(provider, open_route, ask):
    provider.script = Script(final_usage=Counts(input=1000, cache_read=9000), faults=[Fault("hang", after=1)])
    route = open_route("responses")
    await (await ask(route, "responses", text="x " * 10_000)).read()
    waiting = asyncio.create_task(ask(route, "responses", text="x " * 11_000))
    await until(lambda: len(provider.ledger) == 2)

    await route.close()

    line = route.log[1]
    assert (line.status, line.cut_by, line.estimated) == (None, "Gateway", True)
    assert (line.tokens.cache_read, line.tokens.input) == (10_000, pytest.approx(1000, abs=5))
    with pytest.raises(aiohttp.ClientError):
        await waiting


async def test_a_client_that_hangs_up_stops_the_provider(serve, open_route, ask):
    stopped = asyncio.Event()

    async def endless(request):
        response = web.StreamResponse(headers=SSE)
        await response.prepare(request)
        await response.write(event({"choices": [{"delta": {"content": WORDS}}]}))
        try:
            await asyncio.Future()
        finally:
            stopped.set()

    route = open_route("chat", url=await serve(endless))
    response = await ask(route, "chat", stream=True)
    await response.content.readline()

    response.close()

    await until(stopped.is_set)
    assert [(line.cut_by, line.tokens.output) for line in route.log] == [("Client", 500)]


async def test_counts_that_follow_the_clients_hanging_up_are_still_read(serve, open_route, ask):
    has_left = asyncio.Event()

    async def slow_counts(request):
        response = web.StreamResponse(headers=SSE)
        await response.prepare(request)
        await response.write(LAST_WORD)
        await has_left.wait()
        for _ in range(20):
            await asyncio.sleep(0)
        await response.write(COUNTS + b"data: [DONE]\n\n")
        return response

    route = open_route("chat", url=await serve(slow_counts))
    response = await ask(route, "chat", stream=True)
    await response.content.readline()
    response.close()
    has_left.set()

    await until(lambda: route.log)
    assert [(line.cut_by, line.estimated, line.tokens) for line in route.log] == [
        (None, False, Tokens(input=7, output=3))
    ]


async def test_a_cut_between_the_last_word_and_the_counts_is_estimated(serve, open_route, ask):
    async def cut_late(request):
        response = web.StreamResponse(headers=SSE)
        await response.prepare(request)
        await response.write(LAST_WORD)
        request.transport.close()
        return response

    route = open_route("chat", url=await serve(cut_late))
    with pytest.raises(aiohttp.ClientPayloadError):
        await (await ask(route, "chat", stream=True)).read()

    assert [(line.cut_by, line.failure, line.estimated) for line in route.log] == [("Provider", None, True)]


async def test_a_chat_stream_that_asked_for_no_usage_is_metered_and_gets_none(provider, open_route, ask):
    route = open_route("chat")

    text = await (await ask(route, "chat", stream=True)).text()

    chunks = [json.loads(line[6:]) for line in text.splitlines() if line.startswith("data: {")]
    assert chunks
    assert all(chunk["choices"] for chunk in chunks)
    assert text.endswith("data: [DONE]\n\n")
    assert route.usage().input_tokens == 100


async def test_a_server_that_gives_no_counts_leaves_usage_missing_but_meets_the_cap(serve, open_route, ask):
    async def silent(_):
        return web.Response(body=LAST_WORD + b"data: [DONE]\n\n", headers=SSE)

    route = open_route("chat", url=await serve(silent), cap_usd=1e-6)

    await (await ask(route, "chat", stream=True)).read()

    assert route.usage() == Usage()
    assert "gave no token counts" in route.warnings()[0]
    assert (await ask(route, "chat")).status == 402


async def test_compressed_requests_and_replies_are_read(serve, open_route, client):
    async def compressing(request):
        assert (await request.json())["model"] == "gpt-6-sol"
        return web.Response(body=gzip.compress(LAST_WORD + COUNTS), headers=SSE | {"Content-Encoding": "gzip"})

    route = open_route("chat", url=await serve(compressing))
    headers = {"Authorization": f"Bearer {route.api_key}", "Content-Encoding": "gzip"}
    url = f"{route.base_url}/v1/chat/completions"

    response = await client.post(url, data=gzip.compress(b'{"model": "gpt-6-sol"}'), headers=headers)

    assert await response.read() == LAST_WORD + COUNTS
    assert route.usage().input_tokens == 7
    assert (await client.post(url, data=b"not gzip at all", headers=headers)).status == 400


async def test_an_event_without_end_is_cut_at_the_limit(serve, open_route, ask, monkeypatch):
    monkeypatch.setattr(replies, "REPLY_LIMIT", 1000)

    async def flood(_):
        return web.Response(body=b"data: " + b"x" * 2000, headers=SSE)

    route = open_route("chat", url=await serve(flood))
    with pytest.raises(aiohttp.ClientPayloadError):
        await (await ask(route, "chat", stream=True)).read()

    assert "OversizedReplyError" in route.log[0].message


async def test_long_cache_writes_go_by_the_request_when_the_reply_does_not_split_them(provider, open_route, ask):
    provider.script = Script(final_usage=Counts(input=0, output=0, long_cache_write=1000))
    route = open_route("messages")

    await (await ask(route, "chat", model="claude-sonnet-4-5", cache_control={"type": "ephemeral", "ttl": "1h"})).read()

    assert route.usage().cost_usd == 1000 * 6 / 1e6


@pytest.mark.parametrize(
    ("protocol", "model", "tier", "microdollars"),
    [
        ("responses", "gpt-6-sol", "priority", 100 * 4 + 20 * 20),
        ("chat", "gpt-6-sol", "flex", 100 * 1 + 20 * 5),
        ("messages", "claude-opus-5", "fast", 100 * 10 + 20 * 50),
    ],
)
async def test_the_service_tier_that_answered_sets_the_price(
    provider, open_route, ask, protocol, model, tier, microdollars
):
    provider.script = Script(service_tier=tier)
    route = open_route(protocol)

    await (await ask(route, protocol, model=model, stream=True)).read()

    assert route.usage().cost_usd == microdollars / 1e6
