"""What the gateway adds to the time to a reply's first byte. The provider and the gateway each have a process."""

import asyncio
import json
import multiprocessing
import statistics
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import aiohttp

from proctor_api.evidence.metering import LOG_NAME, read_log, usage_of
from proctor_runner.gateway.price_list import freeze_prices
from proctor_runner.gateway.server import Gateway
from proctor_runner.gateway.upstream import Network
from scripted.provider import KEY, Counts, ScriptedProvider
from tests.support.wiring import model_at, request_for, write_secret

PAIRS, WARM_UP = 1000, 20
TURNS = 100  # of 2 kB each: some 50,000 tokens, the middle of an agent's conversation


def _provide(pipe):
    with ScriptedProvider() as provider:
        pipe.send(provider.url)
        while not pipe.poll(0.5):
            provider.ledger.clear()


async def _relay(pipe, url, folder):
    model = model_at(url, "messages")
    async with Gateway(folder / LOG_NAME, Network(), folder) as gateway:
        route = gateway.add_route("agent", model, freeze_prices(model, datetime.now(UTC)), cap_usd=1000)
        route.open(web_access=False)  # the dearer case: every request is searched for web tools
        pipe.send((route.base_url, route.api_key))
        before = time.process_time()
        await asyncio.to_thread(pipe.recv)
        pipe.send(time.process_time() - before)


def _run_gateway(*arguments):
    asyncio.run(_relay(*arguments))


async def _first_byte_ms(client, url, key, data):
    start = time.perf_counter()
    async with client.post(url, data=data, headers={"x-api-key": key}, raise_for_status=True) as response:
        await response.content.readany()
        elapsed = time.perf_counter() - start
        await response.read()
    return elapsed * 1000


async def _time_both(provider_url, gateway_url, gateway_key):
    path, body = request_for("messages", stream=True)
    turn = {"role": "user", "content": [{"type": "text", "text": 'print("a line of code", x)\n' * 67}]}
    data = json.dumps(body | {"messages": [turn] * TURNS}).encode()
    direct, relayed = [], []
    async with aiohttp.ClientSession() as client:
        # In turns, so that both meet the same load.
        for _ in range(WARM_UP + PAIRS):
            direct.append(await _first_byte_ms(client, provider_url + path, KEY, data))
            relayed.append(await _first_byte_ms(client, gateway_url + path, gateway_key, data))
    return direct[WARM_UP:], relayed[WARM_UP:]


def _start(target, *arguments):
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    context.Process(target=target, args=(theirs, *arguments), daemon=True).start()
    theirs.close()
    return ours


def _p99(values):
    return statistics.quantiles(values, n=100)[98]


def measure():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_secret(folder)
        provider = _start(_provide)
        provider_url = provider.recv()
        gateway = _start(_run_gateway, provider_url, folder)
        direct, relayed = asyncio.run(_time_both(provider_url, *gateway.recv()))
        gateway.send("stop")
        cpu_seconds = gateway.recv()
        provider.send("stop")
        usage = usage_of(read_log((folder / LOG_NAME).read_bytes(), LOG_NAME))
    assert usage.input_tokens == (WARM_UP + PAIRS) * Counts().input, "the gateway did not meter every request"
    added = [through - straight for straight, through in zip(direct, relayed, strict=True)]
    return {
        # Of the differences within pairs: a difference of two percentiles can hide a slow gateway behind noise.
        "gateway.addedP99Ms": round(_p99(added), 2),
        "gateway.addedMedianMs": round(statistics.median(added), 2),
        "gateway.directP99Ms": round(_p99(direct), 2),
        "gateway.cpuMsPerRequest": round(cpu_seconds / (WARM_UP + PAIRS) * 1000, 2),
    }
