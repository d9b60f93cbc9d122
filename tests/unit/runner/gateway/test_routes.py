"""Keys, paths, caps and limits."""

import asyncio
import io
import json
import socket

import pytest
from aiohttp import WSServerHandshakeError, web
from yarl import URL

from proctor_api.errors import ProctorError
from proctor_api.evidence.metering import Failure, known_spend, read_log, usage_of
from proctor_api.resources.model import ModelSpec
from proctor_runner.gateway import meter
from proctor_runner.gateway import route as limits
from scripted.provider import KEY, Counts, Fault, Script
from tests.support.wiring import PROTOCOLS, model_at, write_secret


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_the_provider_gets_the_real_key_and_headers_and_never_the_placeholder(
    provider, secrets, open_route, ask, protocol
):
    write_secret(secrets, "tenant-token-123", key="tenant")
    headers = [
        {"name": "X-Team", "value": "evals"},
        {"name": "X-Tenant", "secretRef": {"name": "provider", "key": "tenant"}},
    ]
    route = open_route(protocol, headers=headers)
    sent = {"x-api-key": route.api_key, "x-team": "mine", "anthropic-beta": "b1", "OpenAI-Project": "another"}

    assert (await ask(route, protocol, headers=sent)).status == 200

    seen = {name.lower(): value for name, value in provider.ledger[0].headers.items()}
    assert (seen["x-team"], seen["x-tenant"], seen["anthropic-beta"]) == ("evals", "tenant-token-123", "b1")
    assert "openai-project" not in seen
    assert route.api_key not in json.dumps(seen)
    assert route.secrets == [KEY, "tenant-token-123"]


async def test_a_key_in_the_query_opens_the_route_and_goes_no_further(provider, open_route, client):
    route = open_route("gemini")
    url = f"{route.base_url}/v1beta/models/gemini-3-pro-preview:streamGenerateContent?alt=sse&fields=candidates"

    await (await client.post(f"{url}&key={route.api_key}", json={"contents": []})).read()

    assert provider.ledger[0].path == "/v1beta/models/gemini-3-pro-preview:streamGenerateContent?alt=sse"


async def test_a_keyless_endpoint_gets_no_key(provider, open_route, ask):
    provider.key = None
    route = open_route("chat", name="vllm/Qwen/Qwen3", api_key_secret_ref=None, price={"input": 0, "output": 0})

    await (await ask(route, "chat", model="Qwen/Qwen3")).read()

    assert "Authorization" not in provider.ledger[0].headers
    assert (route.usage().cost_usd, route.usage().input_tokens) == (0, 100)


async def test_an_echoed_key_reaches_neither_the_client_nor_the_log(provider, open_route, ask, tmp_path):
    provider.key = "another-key-altogether"
    route = open_route("chat")

    text = await (await ask(route, "chat")).text()

    assert "Incorrect API key provided: [redacted]" in text
    assert KEY not in (tmp_path / "trial/gateway.jsonl").read_text() + route.verdict("Crashed").message


async def test_a_key_in_a_header_or_split_over_two_writes_is_scrubbed(serve, open_route, ask):
    first_half_read = asyncio.Event()

    async def echo(request):
        response = web.StreamResponse(headers={"Content-Type": "application/json", "X-Echo": KEY})
        await response.prepare(request)
        await response.write(b'{"echo": "' + KEY[:12].encode())
        await first_half_read.wait()
        await response.write(KEY[12:].encode() + b'"}')
        return response

    response = await ask(open_route("chat", url=await serve(echo)), "chat")
    start = await response.content.readany()
    first_half_read.set()

    assert start + await response.content.read() == b'{"echo": "[redacted]"}'
    assert response.headers["X-Echo"] == "[redacted]"


async def test_a_redirect_is_not_followed(provider, serve, open_route, ask):
    async def moved(_):
        return web.Response(status=307, headers={"Location": f"{provider.url}/v1/messages"})

    route = open_route("messages", url=await serve(moved))

    assert (await ask(route, "messages")).status == 404
    assert provider.ledger == []
    assert (route.verdict("Crashed").cause, route.usage().cost_usd) == (Failure.WRONG_ADDRESS, 0)


async def test_a_port_where_nothing_listens_is_an_outage(open_route, ask):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        route = open_route("chat", url=f"http://127.0.0.1:{reserved.getsockname()[1]}")

        assert (await ask(route, "chat")).status == 502

    assert (route.verdict("Crashed").kind, route.usage().cost_usd) == ("Provider", 0)


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("POST", "/v1/messages/batches"),
        ("POST", "/v1/files"),
        ("GET", "/v1/organization/api_keys"),
        ("GET", "/v1/responses/resp_1"),
        ("GET", "/v1/messages"),
        ("DELETE", "/v1/models/tuned"),
        ("GET", "/v1/models/%2e%2e/files"),
        ("POST", "/v1beta/models/x/%2e%2e/%2e%2e/files:generateContent"),
        ("POST", "/v1beta/models/x:batchGenerateContent"),
    ],
)
async def test_other_paths_are_not_forwarded(provider, open_route, client, method, path):
    route = open_route("chat")

    response = await client.request(
        method, URL(route.base_url + path, encoded=True), headers={"x-api-key": route.api_key}
    )

    assert (response.status, provider.ledger) == (404, [])
    assert "The gateway refused a request to /" in route.verdict("Crashed").message


@pytest.mark.parametrize(
    "fields", [{"background": True}, {"mock_response": "litellm.RateLimitError"}, {"api_key": "x"}]
)
async def test_fields_that_escape_the_meter_or_steer_a_proxy_are_refused(provider, open_route, ask, fields):
    assert (await ask(open_route("responses"), "responses", **fields)).status == 400
    assert provider.ledger == []


@pytest.mark.parametrize(
    "body", [b"", b"[]", b"{", b"{}", b'{"model": 1}', b'{"model": "\\ud800"}', b"[" * 200_000], ids=len
)
async def test_a_body_that_is_no_request_is_refused(provider, open_route, client, body):
    route = open_route("chat")

    response = await client.post(f"{route.base_url}/v1/chat/completions", data=body, headers={"api-key": route.api_key})

    assert (response.status, provider.ledger) == (400, [])


async def test_a_websocket_gets_the_status_that_makes_codex_use_http(open_route, client):
    route = open_route("responses")

    with pytest.raises(WSServerHandshakeError) as raised:
        await client.ws_connect(f"{route.base_url}/v1/responses", headers={"Authorization": f"Bearer {route.api_key}"})

    assert raised.value.status == 426


async def test_each_route_has_its_own_key_hours_and_account(provider, gateway, open_route, ask, tmp_path):
    agent = open_route("messages")
    verifier = gateway.add_route("verifier", model_at(provider.url, "chat"), None)

    assert (await ask(verifier, "chat")).status == 403
    assert (await ask(agent, "messages", headers={"Authorization": "Bearer guess"})).status == 401
    await (await ask(agent, "messages")).read()
    await agent.close()
    verifier.open(web_access=True)
    assert (await ask(agent, "messages")).status == 403
    await (await ask(verifier, "chat")).read()

    log = read_log((tmp_path / "trial/gateway.jsonl").read_bytes(), "the log")
    assert [entry.protocol for entry in provider.ledger] == ["messages", "chat"]
    assert usage_of(log).cost_usd == known_spend(log) == (100 * 3 + 20 * 15) / 1e6
    assert (usage_of(log, "verifier").input_tokens, usage_of(log, "verifier").cost_usd) == (100, None)


async def test_a_helper_model_is_counted_at_its_own_price(open_route, ask):
    route = open_route("messages")

    for model in ("claude-sonnet-4-5", "claude-haiku-4-5-20251001"):
        await (await ask(route, "messages", model=model)).read()

    assert route.usage().cost_usd == (100 * 3 + 20 * 15 + 100 * 1 + 20 * 5) / 1e6


@pytest.mark.parametrize("model", ["claude-sonnet-4-5", "a-model-with-no-price"])
async def test_the_cap_stops_the_request_after_the_one_that_reached_it(provider, open_route, ask, model):
    provider.script = Script(final_usage=Counts(input=100_000, output=0))
    route = open_route("messages", cap_usd=0.5)

    statuses = []
    for _ in range(4):
        response = await ask(route, "messages", model=model, stream=True)
        await response.read()
        statuses.append(response.status)

    assert statuses == [200, 200, 402, 402]
    assert route.verdict("Crashed").kind == "CapReached"
    assert "$0.6000, and its cap is $0.5" in route.verdict("Crashed").message


async def test_what_cannot_work_is_refused_with_its_remedy(provider, gateway, secrets, open_route):
    with pytest.raises(ProctorError, match=r"has no price. Give model\.price"):
        open_route("chat", name="vllm/own", cap_usd=1)
    with pytest.raises(ProctorError, match="key other of Secret provider is missing"):
        open_route("chat", api_key_secret_ref={"name": "provider", "key": "other"})
    with pytest.raises(ProctorError, match="is set to direct"):
        gateway.add_route("agent", ModelSpec(name="cursor/auto", direct={}), None)
    with pytest.raises(ProctorError, match=r"model\.baseUrl is not a URL"):
        open_route("chat", url="http://localhost:99999")
    write_secret(secrets, "two\nlines")
    with pytest.raises(ProctorError, match="one line of ASCII"):
        open_route("chat")


async def test_a_large_body_goes_through_unchanged_and_an_oversized_one_does_not(provider, open_route, ask, client):
    route = open_route("messages")

    assert (await ask(route, "messages", text="é" * 1_000_000)).status == 200
    for body in (bytes(limits.BODY_LIMIT + 1), b'{"model": "m", "x": [' + b"[]," * 600_000 + b"0]}"):
        response = await client.post(
            f"{route.base_url}/v1/messages", data=io.BytesIO(body), headers={"x-api-key": route.api_key}
        )
        assert response.status == 413

    assert [entry.body["messages"][0]["content"] for entry in provider.ledger] == ["é" * 1_000_000]


@pytest.mark.parametrize(("limit", "value"), [("IN_FLIGHT_LIMIT", 1), ("BODIES_IN_FLIGHT_LIMIT", 150)])
async def test_too_much_at_once_is_refused_and_not_blamed_on_the_provider(
    provider, open_route, ask, monkeypatch, limit, value
):
    monkeypatch.setattr(limits, limit, value)
    provider.script = Script(faults=[Fault("stall")])
    route = open_route("messages")
    first = await ask(route, "messages", stream=True)

    assert (await ask(route, "messages")).status == 429
    await route.close()
    assert route.verdict("Crashed") is None
    first.close()


async def test_the_log_is_bounded(provider, open_route, ask, monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_LIMIT", 2)
    monkeypatch.setattr(meter, "LOGGED_REFUSALS", 1)
    route = open_route("messages")

    for _ in range(6):
        await (await ask(route, "messages")).read()

    assert [line.status for line in route.log] == [200, 200, 403]


async def test_neither_a_failing_callback_nor_an_unwritable_log_costs_the_reply(open_route, ask, tmp_path):
    (tmp_path / "trial").write_text("a file where the folder should be")
    route = open_route("messages", on_first_success=lambda: 1 / 0)

    assert (await (await ask(route, "messages")).json())["stop_reason"] == "end_turn"
    assert route.usage().input_tokens == 100
    assert "log is incomplete" in route.warnings()[0]


async def test_web_tools_are_removed_only_while_the_phase_is_closed(provider, open_route, ask):
    route = open_route("responses", web_access=False)
    tools = [{"type": "function", "name": "shell"}, {"type": "web_search"}]

    await (await ask(route, "responses", tools=tools)).read()
    route.open(web_access=True)
    await (await ask(route, "responses", tools=tools)).read()

    assert [entry.body["tools"] for entry in provider.ledger] == [tools[:1], tools]
    assert [line.removed_tools for line in route.log] == [["web_search"], []]
