"""The providers' own clients, through the gateway, against the scripted provider."""

import anthropic
import openai
import pytest
from google import genai

from proctor_api.evidence.metering import Failure, read_log
from proctor_api.ledger.records import Usage
from scripted.provider import Counts, Fault, Script, Step
from tests.support.wiring import MODELS, PROTOCOLS

SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]}
HELLO = [{"role": "user", "content": "Hello"}]
COUNTS = Counts(input=1000, cache_read=20_000, cache_write=3000, reasoning=400, output=50)


async def call_messages(route, model, stream):
    request = {"model": model, "max_tokens": 99, "messages": HELLO, "tools": [{"name": "Bash", "input_schema": SCHEMA}]}
    async with anthropic.AsyncAnthropic(base_url=route.base_url, api_key=route.api_key, max_retries=0) as client:
        if stream:
            async with client.messages.stream(**request) as events:
                message = await events.get_final_message()
        else:
            message = await client.messages.create(**request)
    usage = message.usage
    prompt = usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens
    return str(message.content[-1].input), prompt, usage.cache_read_input_tokens, usage.output_tokens


async def call_chat(route, model, stream):
    tools = [{"type": "function", "function": {"name": "bash", "parameters": SCHEMA, "strict": True}}]
    request = {"model": model, "messages": HELLO, "tools": tools}
    async with openai.AsyncOpenAI(base_url=f"{route.base_url}/v1", api_key=route.api_key, max_retries=0) as client:
        if stream:
            async with client.chat.completions.stream(**request, stream_options={"include_usage": True}) as events:
                completion = await events.get_final_completion()
        else:
            completion = await client.chat.completions.create(**request)
    usage, call = completion.usage, completion.choices[0].message.tool_calls[0]
    return (
        call.function.arguments,
        usage.prompt_tokens,
        usage.prompt_tokens_details.cached_tokens,
        usage.completion_tokens,
    )


async def call_responses(route, model, stream):
    request = {"model": model, "input": "Hello", "tools": [{"type": "function", "name": "shell", "parameters": SCHEMA}]}
    async with openai.AsyncOpenAI(base_url=f"{route.base_url}/v1", api_key=route.api_key, max_retries=0) as client:
        if stream:
            async with client.responses.stream(**request) as events:
                response = await events.get_final_response()
        else:
            response = await client.responses.create(**request)
    usage = response.usage
    return (
        response.output[-1].arguments,
        usage.input_tokens,
        usage.input_tokens_details.cached_tokens,
        usage.output_tokens,
    )


async def call_gemini(route, model, stream):
    tools = [{"function_declarations": [{"name": "run_shell_command", "parameters": SCHEMA}]}]
    request = {"model": model, "contents": "Hello", "config": {"tools": tools}}
    options = {"base_url": route.base_url, "retry_options": {"attempts": 1}}
    owner = genai.Client(api_key=route.api_key, http_options=options)
    async with owner.aio as client:
        if stream:
            response = [chunk async for chunk in await client.models.generate_content_stream(**request)][-1]
        else:
            response = await client.models.generate_content(**request)
    usage = response.usage_metadata
    generated = usage.candidates_token_count + usage.thoughts_token_count
    return str(response.function_calls[0].args), usage.prompt_token_count, usage.cached_content_token_count, generated


async def call(route, protocol, stream=False):
    calls = {"messages": call_messages, "chat": call_chat, "responses": call_responses, "gemini": call_gemini}
    return await calls[protocol](route, MODELS[protocol].partition("/")[2], stream)


# Worked out from the providers' price lists, in USD per million tokens.
EXPECTED = {
    "messages": (1000, 3000, 1000 * 3 + 20_000 * 0.3 + 3000 * 3.75 + 450 * 15),
    "chat": (1000, 3000, 1000 * 2 + 20_000 * 0.2 + 3000 * 2.5 + 450 * 10),
    "responses": (1000, 3000, 1000 * 2 + 20_000 * 0.2 + 3000 * 2.5 + 450 * 10),
    "gemini": (4000, None, 4000 * 2 + 20_000 * 0.2 + 450 * 12),
}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_the_client_gets_its_reply_and_the_meter_agrees_with_it(provider, open_route, tmp_path, protocol, stream):
    provider.script = Script([Step("make test", COUNTS)])
    route = open_route(protocol)

    arguments, *counts = await call(route, protocol, stream)
    await route.close()

    assert "make test" in arguments
    assert counts == [24_000, 20_000, 450]
    plain, written, microdollars = EXPECTED[protocol]
    assert route.usage() == Usage(
        cost_usd=microdollars / 1e6,
        input_tokens=plain,
        cache_read_tokens=20_000,
        cache_write_tokens=written,
        reasoning_tokens=400,
        output_tokens=50,
    )
    (line,) = read_log((tmp_path / "trial/gateway.jsonl").read_bytes(), "the log")
    assert [line] == route.log
    assert (line.status, line.cut_by, line.estimated, line.offers_tools) == (200, None, False, True)
    assert route.verdict("Finished") is None
    assert route.warnings() == []


@pytest.mark.parametrize("stream", [False, True])
async def test_both_cache_lifetimes_in_the_long_context_tier(provider, open_route, stream):
    counts = Counts(input=1000, cache_read=190_000, cache_write=4000, long_cache_write=6000, output=100)
    provider.script = Script([Step("ls", counts)], served_as={"claude-sonnet-4-5": "claude-sonnet-4-5-20250929"})
    route = open_route("messages")

    await call(route, "messages", stream)

    (line,) = route.log
    assert line.served_model == "claude-sonnet-4-5-20250929"
    assert line.cost_usd == (1000 * 6 + 190_000 * 0.6 + 4000 * 7.5 + 6000 * 12 + 100 * 22.5) / 1e6


SDK_ERRORS = (anthropic.APIStatusError, openai.APIStatusError, genai.errors.APIError)


@pytest.mark.parametrize(
    ("fault", "failure", "verdict"),
    [
        ("wrong_key", Failure.WRONG_KEY, "Configuration"),
        ("unknown_model", Failure.UNKNOWN_MODEL, "Configuration"),
        ("no_credit", Failure.NO_CREDIT, "Configuration"),
        ("bad_request", Failure.BAD_REQUEST, "Configuration"),
        ("rate_limit", Failure.RATE_LIMITED, "Provider"),
        ("server_error", Failure.UNAVAILABLE, "Provider"),
        ("overloaded", Failure.UNAVAILABLE, "Provider"),
        ("overflow", Failure.CONTEXT_OVERFLOW, "Provider"),
    ],
)
@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_errors_reach_the_client_and_are_named(provider, open_route, protocol, fault, failure, verdict):
    provider.script = Script(faults=[Fault(fault)])
    route = open_route(protocol)

    with pytest.raises(SDK_ERRORS) as raised:
        await call(route, protocol)

    (line,) = route.log
    assert (getattr(raised.value, "status_code", None) or raised.value.code) == provider.ledger[0].status == line.status
    assert (line.failure, line.cost_usd) == (failure, 0)
    assert getattr(route.verdict("Crashed"), "kind", None) == verdict


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_the_gateways_own_refusal_is_readable(open_route, protocol):
    route = open_route(protocol)
    await route.close()

    with pytest.raises(SDK_ERRORS, match="may not call the model at this stage"):
        await call(route, protocol)


async def test_counting_tokens_and_listing_models_are_free(provider, open_route):
    provider.models = ["claude-sonnet-4-5"]
    route = open_route("messages")

    async with anthropic.AsyncAnthropic(base_url=route.base_url, api_key=route.api_key) as client:
        counted = await client.messages.count_tokens(model="claude-sonnet-4-5", messages=HELLO)
        listed = await client.models.list()

    assert (counted.input_tokens, listed.data[0].id) == (42, "claude-sonnet-4-5")
    assert [(line.inference, line.cost_usd, line.failure) for line in route.log] == [(False, 0, None)] * 2
    assert route.usage() == Usage()


@pytest.mark.parametrize("native", ["messages", "gemini"])
async def test_a_judge_may_speak_chat_completions_to_any_provider(provider, open_route, native):
    provider.script = Script([Step("ls")])
    route = open_route(native, route="verifier")

    await call_chat(route, MODELS[native].partition("/")[2], stream=False)

    assert provider.ledger[0].path == ("/v1beta/openai" if native == "gemini" else "/v1") + "/chat/completions"
    assert route.usage().cost_usd > 0
