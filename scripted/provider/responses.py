"""OpenAI Responses."""

import json

from scripted.provider import chat
from scripted.provider.script import Question, Tool, event, halves

NAME = "responses"
error = chat.error
key_of = chat.key_of


def stream_error():
    failure = {"code": "server_error", "message": "The model failed to generate a response."}
    response = {"id": "resp_failed", "object": "response", "status": "failed", "error": failure, "output": []}
    return event({"type": "response.failed", "sequence_number": 999, "response": response}, "response.failed")


def _functions(tools, namespace=None):
    for tool in tools:
        if tool["type"] == "namespace":
            yield from _functions(tool["tools"], tool["name"])
        elif tool["type"] == "function":
            yield Tool(tool["name"], tool.get("parameters") or {}, namespace)


def question(body):
    items = body["input"] if isinstance(body["input"], list) else []
    tools = [tool for holder in (body, *items) for tool in holder.get("tools") or []]
    return Question(
        tools=list(_functions(tools)),
        tool_results=sum(item.get("type", "").endswith("_call_output") for item in items),
        answer_schema=((body.get("text") or {}).get("format") or {}).get("schema"),
    )


def whole(reply):
    counts = reply.usage
    text = {"type": "output_text", "text": reply.text, "annotations": []}
    output = [
        {"id": f"msg_{reply.id}", "type": "message", "role": "assistant", "status": "completed", "content": [text]}
    ]
    if reply.tool:
        call = {"id": f"fc_{reply.id}", "type": "function_call", "status": "completed", "call_id": f"call_{reply.id}"}
        namespace = {"namespace": reply.tool.namespace} if reply.tool.namespace else {}
        output += [call | namespace | {"name": reply.tool.name, "arguments": json.dumps(reply.arguments)}]
    return {
        "id": f"resp_{reply.id}",
        "object": "response",
        "created_at": chat.CREATED,
        "status": "completed",
        "error": None,
        "model": reply.model,
        "service_tier": reply.service_tier or "default",
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": counts.prompt,
            "input_tokens_details": {
                "cached_tokens": counts.cache_read,
                "cache_write_tokens": counts.cache_write + counts.long_cache_write,
                "cache_write_tokens_details": {
                    "ttl_30m_tokens": counts.cache_write,
                    "ttl_12h_tokens": counts.long_cache_write,
                },
            },
            "output_tokens": counts.output + counts.reasoning,
            "output_tokens_details": {"reasoning_tokens": counts.reasoning},
            "total_tokens": counts.prompt + counts.output + counts.reasoning,
        },
    }


def _item_events(item, index):
    where = {"item_id": item["id"], "output_index": index}
    empty = {"content": []} if item["type"] == "message" else {"arguments": ""}
    yield "output_item.added", {"output_index": index, "item": item | empty | {"status": "in_progress"}}
    if item["type"] == "message":
        (part,) = item["content"]
        where["content_index"] = 0
        yield "content_part.added", where | {"part": part | {"text": ""}}
        for half in halves(part["text"]):
            yield "output_text.delta", where | {"delta": half, "logprobs": []}
        yield "output_text.done", where | {"text": part["text"], "logprobs": []}
        yield "content_part.done", where | {"part": part}
    else:
        for half in halves(item["arguments"]):
            yield "function_call_arguments.delta", where | {"delta": half}
        yield "function_call_arguments.done", where | {"name": item["name"], "arguments": item["arguments"]}
    yield "output_item.done", {"output_index": index, "item": item}


def stream(reply, body):
    response = whole(reply)
    events = [
        (
            "created",
            {"response": response | {"status": "in_progress", "output": [], "usage": None, "service_tier": "auto"}},
        ),
        *(pair for index, item in enumerate(response["output"]) for pair in _item_events(item, index)),
        ("completed", {"response": response}),
    ]
    return [
        event({"type": f"response.{name}", "sequence_number": number, **data}, f"response.{name}")
        for number, (name, data) in enumerate(events)
    ]
