"""Replies whose bill is more than their tokens at list prices, each with what it must come to."""

import json
from typing import NamedTuple


class Bill(NamedTuple):
    model: str
    protocol: str
    reply: dict | list  # a list is a stream's events
    usd: float
    basis: str
    tokens: tuple  # input, cache reads, cache writes and output

    @property
    def content_type(self):
        return "text/event-stream" if isinstance(self.reply, list) else "application/json"

    @property
    def body(self):
        if isinstance(self.reply, dict):
            return json.dumps(self.reply)
        return "".join(f"data: {json.dumps(event)}\n\n" for event in self.reply)


COUNTS = {"prompt_tokens": 1000, "completion_tokens": 100}
IN_AND_OUT = {"input_tokens": 1000, "output_tokens": 100}
PLAIN = (1000, 0, 0, 100)
GEMINI = "openrouter/google/gemini-2.5-flash"
OVERLAPPING = {"prompt_tokens_details": {"cached_tokens": 990, "cache_write_tokens": 990}}
OWN_KEY = {"cost": 0.001, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.02}}
SEARCHED = {"server_tool_use": {"web_search_requests": 3, "web_fetch_requests": 5}}
SEARCH, PAGE = ({"type": "web_search_call", "action": {"type": action}} for action in ("search", "open_page"))


def chat(usage, **fields):
    choice = {"message": {"content": "Done."}, "finish_reason": "stop"}
    return {"choices": [choice], "usage": COUNTS | usage} | fields


def response(*output):
    return [{"type": "response.completed", "response": {"model": "gpt-5.1", "output": output, "usage": IN_AND_OUT}}]


def grounded(model):
    candidate = {"finishReason": "STOP", "groundingMetadata": {"webSearchQueries": ["a", "b", ""]}}
    usage = {"promptTokenCount": 1000, "candidatesTokenCount": 100}
    return {"modelVersion": model, "candidates": [candidate], "usageMetadata": usage}


GROQ = [
    {"model": "llama-3.3-70b-versatile", "choices": [{"delta": {"content": "Done."}}], "x_groq": {"id": "1"}},
    {"choices": [{"delta": {}, "finish_reason": "stop"}], "x_groq": {"id": "1", "usage": COUNTS}},
]
BILLS = {
    "provisioned": Bill(GEMINI, "chat", chat({"cost": 0.25}, service_tier="provisioned"), 0.25, "Stated", PLAIN),
    "overlap": Bill(GEMINI, "chat", chat(OVERLAPPING | {"cost": 0.5}), 0.5, "Stated", (10, 0, 990, 100)),
    "dearer-route": Bill(GEMINI, "chat", chat({"cost": 0.125}), 0.125, "Stated", PLAIN),
    "own-key": Bill(GEMINI, "chat", chat(OWN_KEY), 0.021, "Stated", PLAIN),
    "ticks": Bill("xai/grok-4", "chat", chat({"cost_in_usd_ticks": 37_756_000}), 0.0037756, "Stated", PLAIN),
    # $0.59 and $0.79 a million.
    "groq": Bill("groq/llama-3.3-70b-versatile", "chat", GROQ, 0.000669, "Listed", PLAIN),
    # $3 and $15 a million, and $10 for a thousand searches.
    "anthropic-search": Bill(
        "anthropic/claude-sonnet-4-5", "messages", {"usage": IN_AND_OUT | SEARCHED}, 0.0345, "Listed", PLAIN
    ),
    # $1.25 and $10 a million, and $10 for a thousand searches.
    "openai-search": Bill("openai/gpt-5.1", "responses", response(SEARCH, PAGE, SEARCH), 0.02225, "Listed", PLAIN),
    "no-fee-listed": Bill(
        "openai/gpt-5.1", "responses", response({"type": "code_interpreter_call"}), 0.00225, "Estimated", PLAIN
    ),
    # $2 and $12 a million, and $14 for a thousand queries.
    "gemini-search": Bill(
        "google/gemini-3-pro-preview", "gemini", grounded("gemini-3-pro-preview"), 0.0312, "Listed", PLAIN
    ),
}
