"""OpenAI Chat Completions."""

import json

from scripted.provider.script import Question, Tool, event, halves

NAME = "chat"
CREATED = 1_790_000_000
_INVALID = "invalid_request_error"
ERRORS = {
    # OpenAI masks the middle of the key. Other servers do not, and this one stands for them too.
    "wrong_key": (401, _INVALID, "invalid_api_key", "Incorrect API key provided: {key}."),
    "unknown_model": (
        404,
        _INVALID,
        "model_not_found",
        "The model `{model}` does not exist or you do not have access to it.",
    ),
    "no_credit": (
        429,
        "insufficient_quota",
        "insufficient_quota",
        "You exceeded your current quota, please check your plan and billing details.",
    ),
    "bad_request": (400, _INVALID, "unsupported_parameter", "Unsupported parameter: 'temperature'."),
    "overflow": (400, _INVALID, "context_length_exceeded", "Your input exceeds the context window of this model."),
    "rate_limit": (429, "tokens", "rate_limit_exceeded", "Rate limit reached for {model}. Please try again in 10ms."),
    "server_error": (500, "server_error", None, "The server had an error while processing your request."),
    "overloaded": (503, "server_error", None, "The engine is currently overloaded, please try again later."),
}


def error(kind, **names):
    status, type_, code, message = ERRORS[kind]
    return status, {"error": {"message": message.format(**names), "type": type_, "param": None, "code": code}}


def stream_error():
    return event(error("server_error")[1])


def key_of(request):
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


def question(body):
    functions = [tool["function"] for tool in body.get("tools") or [] if "function" in tool]
    return Question(
        tools=[Tool(function["name"], function.get("parameters", {})) for function in functions],
        tool_results=sum(message["role"] == "tool" for message in body["messages"]),
        answer_schema=(body.get("response_format") or {}).get("json_schema", {}).get("schema"),
    )


def whole(reply):
    counts = reply.usage
    message = {"role": "assistant", "content": reply.text}
    if reply.tool:
        function = {"name": reply.tool.name, "arguments": json.dumps(reply.arguments)}
        message["tool_calls"] = [{"id": f"call_{reply.id}", "type": "function", "function": function}]
    return {
        "id": f"chatcmpl-{reply.id}",
        "object": "chat.completion",
        "created": CREATED,
        "model": reply.model,
        "service_tier": reply.service_tier or "default",
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if reply.tool else "stop"}],
        "usage": {
            "prompt_tokens": counts.prompt,
            "prompt_tokens_details": {
                "cached_tokens": counts.cache_read,
                "cache_write_tokens": counts.cache_write + counts.long_cache_write,
            },
            "completion_tokens": counts.output + counts.reasoning,
            "completion_tokens_details": {"reasoning_tokens": counts.reasoning},
            "total_tokens": counts.prompt + counts.output + counts.reasoning,
        },
    }


def stream(reply, body):
    completion = whole(reply)
    (choice,) = completion["choices"]
    deltas = [{"role": "assistant", "content": ""}, *({"content": half} for half in halves(reply.text))]
    for call in choice["message"].get("tool_calls", []):
        deltas += [
            {"tool_calls": [call | {"index": 0, "function": call["function"] | {"arguments": ""}}]},
            *(
                {"tool_calls": [{"index": 0, "function": {"arguments": half}}]}
                for half in halves(call["function"]["arguments"])
            ),
        ]
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    choices += [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]
    chunk = completion | {"object": "chat.completion.chunk"}
    chunks = [chunk | {"choices": [item], "usage": None} for item in choices]
    if (body.get("stream_options") or {}).get("include_usage"):
        chunks += [chunk | {"choices": []}]
    return [*map(event, chunks), b"data: [DONE]\n\n"]
