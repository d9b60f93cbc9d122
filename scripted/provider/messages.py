"""Anthropic Messages."""

import json

from scripted.provider.script import Question, Tool, event, halves

NAME = "messages"
ERRORS = {
    "wrong_key": (401, "authentication_error", "invalid x-api-key"),
    "unknown_model": (404, "not_found_error", "model: {model}"),
    "no_credit": (400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
    "bad_request": (400, "invalid_request_error", "messages: at least one message is required"),
    "overflow": (400, "invalid_request_error", "prompt is too long: 215000 tokens > 200000 maximum"),
    "rate_limit": (429, "rate_limit_error", "This request would exceed the rate limit for your organization."),
    "server_error": (500, "api_error", "Internal server error"),
    "overloaded": (529, "overloaded_error", "Overloaded"),
}


def error(kind, **names):
    status, type_, message = ERRORS[kind]
    return status, {"type": "error", "error": {"type": type_, "message": message.format(**names)}}


def stream_error():
    return event(error("overloaded")[1], "error")


def key_of(request):
    return request.headers.get("x-api-key") or request.headers.get("Authorization", "").removeprefix("Bearer ")


def question(body):
    blocks = [
        block for message in body["messages"] if isinstance(message["content"], list) for block in message["content"]
    ]
    return Question(
        tools=[Tool(tool.get("name", ""), tool.get("input_schema", {})) for tool in body.get("tools", [])],
        tool_results=sum(block["type"] == "tool_result" for block in blocks),
        answer_schema=body.get("output_config", {}).get("format", {}).get("schema"),
    )


def whole(reply):
    counts = reply.usage
    content = [{"type": "text", "text": reply.text}]
    if reply.tool:
        content += [{"type": "tool_use", "id": f"toolu_{reply.id}", "name": reply.tool.name, "input": reply.arguments}]
    return {
        "id": f"msg_{reply.id}",
        "type": "message",
        "role": "assistant",
        "model": reply.model,
        "content": content,
        "stop_reason": "tool_use" if reply.tool else "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": counts.input,
            "cache_read_input_tokens": counts.cache_read,
            "cache_creation_input_tokens": counts.cache_write + counts.long_cache_write,
            "cache_creation": {
                "ephemeral_5m_input_tokens": counts.cache_write,
                "ephemeral_1h_input_tokens": counts.long_cache_write,
            },
            "output_tokens": counts.output + counts.reasoning,
            "output_tokens_details": {"thinking_tokens": counts.reasoning},
            "service_tier": "standard",
            "speed": reply.service_tier or "standard",
        },
    }


def stream(reply, body):
    message = whole(reply)
    usage = message["usage"]
    opening = usage | {"output_tokens": 1, "output_tokens_details": None}
    events = [{"type": "message_start", "message": message | {"content": [], "stop_reason": None, "usage": opening}}]
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, deltas = {"text": ""}, [{"type": "text_delta", "text": half} for half in halves(block["text"])]
        else:
            pieces = halves(json.dumps(block["input"]))
            empty, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": half} for half in pieces]
        events += [
            {"type": "content_block_start", "index": index, "content_block": block | empty},
            *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
            {"type": "content_block_stop", "index": index},
        ]
    # The closing counts are cumulative, and do not repeat the split by cache lifetime.
    closing = {name: value for name, value in usage.items() if "_tokens" in name}
    delta = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    events += [{"type": "message_delta", "delta": delta, "usage": closing}, {"type": "message_stop"}]
    return [event(item, item["type"]) for item in events]
