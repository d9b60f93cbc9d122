"""What a reply says of its bill besides tokens: the cost itself, and the calls of tools that have a fee."""

from collections import Counter

from proctor_api.plans.prices import FILE_SEARCH, WEB_SEARCH
from proctor_api.reading.loose_json import Json, count, object_at, objects, value_at

_TICKS_PER_USD = 10**10  # xAI's unit
_CHARGED_ITEMS = {
    "web_search_call": WEB_SEARCH,
    "file_search_call": FILE_SEARCH,
    "code_interpreter_call": "code_interpreter",
    "image_generation_call": "image_generation",
}


def stated_cost(usage: Json) -> float | None:
    """In USD, as xAI, OpenRouter and Perplexity give it."""
    if (ticks := _amount(usage.get("cost_in_usd_ticks"))) is not None:
        return ticks / _TICKS_PER_USD
    cost = _amount(object_at(usage, "cost").get("total_cost", usage.get("cost")))
    if cost is None or usage.get("is_byok") is not True:
        return cost
    # With the user's own key at OpenRouter, `cost` is only its fee, and the provider sends a bill too.
    upstream = _amount(value_at(usage, "cost_details", "upstream_inference_cost"))
    return None if upstream is None else round(cost + upstream, 12)


def _amount(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 <= value < 10**15 else None


def tools_in_usage(usage: Json) -> dict[str, int]:
    """Anthropic's and OpenRouter's counts. Fetching a page is free."""
    counts = object_at(usage, "server_tool_use") or object_at(usage, "server_tool_use_details")
    searches = count(counts.get("web_search_requests"))
    return {WEB_SEARCH: searches} if searches else {}


def tools_in_response(response: Json) -> dict[str, int]:
    """OpenAI charges for a search, and not for opening a page or looking in one."""
    calls = Counter(
        tool
        for item in objects(response.get("output"))
        if (tool := _CHARGED_ITEMS.get(str(item.get("type"))))
        and value_at(item, "action", "type") in (None, "search")
        and item.get("status") != "failed"
    )
    if searches := count(value_at(response, "tool_usage", "web_search", "num_requests")):
        calls[WEB_SEARCH] = searches
    return dict(calls)


def tools_in_grounding(candidate: Json, model: str) -> dict[str, int]:
    """Google charges for each query since Gemini 3, and before that for each prompt that made any."""
    queries = value_at(candidate, "groundingMetadata", "webSearchQueries")
    made = len({query for query in queries if query and isinstance(query, str)}) if isinstance(queries, list) else 0
    return {WEB_SEARCH: 1 if "gemini-1" in model or "gemini-2" in model else made} if made else {}
