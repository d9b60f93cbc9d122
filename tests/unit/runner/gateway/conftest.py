from contextlib import AsyncExitStack
from datetime import UTC, datetime
from functools import cache

import aiohttp
import pytest
from aiohttp import web

from proctor_runner.gateway.price_list import freeze_prices
from proctor_runner.gateway.server import Gateway
from proctor_runner.gateway.upstream import Network
from scripted.provider import ScriptedProvider
from tests.support.wiring import model_at, request_for, write_secret

NOW = datetime(2026, 12, 25, tzinfo=UTC)


@pytest.fixture
def provider():
    with ScriptedProvider() as running:
        yield running


@pytest.fixture
def secrets(tmp_path):
    write_secret(tmp_path / "secrets")
    return tmp_path / "secrets"


@pytest.fixture
async def gateway(tmp_path, secrets):
    async with Gateway(tmp_path / "trial/gateway.jsonl", Network(), secrets) as running:
        yield running


@cache
def list_prices(name):
    return freeze_prices(model_at("http://unused", "chat", name=name), NOW)


@pytest.fixture
def open_route(gateway, provider):
    def make(protocol, *, route="agent", url=None, web_access=True, cap_usd=None, on_first_success=None, **fields):
        model = model_at(url or provider.url, protocol, **fields)
        prices = freeze_prices(model, NOW) if model.price else list_prices(model.name)
        made = gateway.add_route(route, model, prices, cap_usd=cap_usd, on_first_success=on_first_success)
        made.open(web_access=web_access)
        return made

    return make


@pytest.fixture
async def client():
    async with aiohttp.ClientSession() as session:
        yield session


@pytest.fixture
def ask(client):
    """Sends the smallest request, with any further fields, and returns the response unread."""

    async def send(route, protocol, *, stream=False, model=None, text="Hello", headers=None, **fields):
        path, body = request_for(protocol, stream, model, text)
        headers = {"Authorization": f"Bearer {route.api_key}"} | (headers or {})
        return await client.post(route.base_url + path, json=body | fields, headers=headers)

    return send


@pytest.fixture
async def serve():
    """Starts a server on loopback with one handler, for what the scripted provider would never do."""
    async with AsyncExitStack() as stack:

        async def start(handler):
            runner = web.ServerRunner(web.Server(handler, handler_cancellation=True), shutdown_timeout=1)
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            return f"http://127.0.0.1:{runner.addresses[0][1]}"

        yield start
