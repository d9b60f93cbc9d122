"""Keeps a provider from reaching the web for an agent whose own network is closed."""

import re
from collections.abc import Iterator

from proctor_api.reading.loose_json import Json, label, object_at, objects
from proctor_runner.gateway.endpoints import Dialect
from proctor_runner.gateway.refusal import RefusalError

# What stays is listed, so that a tool which a provider adds tomorrow is removed too.
_HARMLESS_TYPE = re.compile(
    r"function|custom|namespace|local_shell|apply_patch|tool_search|clock|programmatic_tool_calling|video_read"
    r"|computer|computer_use_preview"
    r"|(bash|text_editor|memory|computer|computer_toolset|browser_toolset|wait|advisor)(_\d{8})?"
    r"|tool_search_tool_\w+"
)
_HARMLESS_GEMINI = ("functionDeclarations", "function_declarations", "computerUse", "computer_use")
_WEB_FIELDS = ("mcp_servers", "web_search_options", "plugins", "search_parameters", "enable_search", "data_sources")
_NESTING_FIELDS = frozenset(("content", "output", "source", "parts", "functionResponse", "function_response"))
_MEDIA_FIELDS = frozenset(("image_url", "video_url", "audio_url", "file_url", "file", "fileData", "file_data"))
_REMOTE = re.compile(r"\s*(https?|ftp|gs):", re.IGNORECASE)
_SEARCHING_MODEL = re.compile(r":online|search-(preview|api)|deep-research|(^|/)(sonar|compound)", re.IGNORECASE)


def remove_web_access(dialect: Dialect, body: Json) -> list[str]:
    """Edits the request, and returns the names of what it lost."""
    removed = [name for name in _WEB_FIELDS if body.pop(name, None) is not None]
    if dialect == Dialect.GEMINI:
        return removed + _remove_gemini_tools(body)
    # Responses also takes tools in the items of its input.
    lost = [name for holder in (body, *objects(body.get("input"))) for name in _remove_tools(holder)]
    if lost:
        _forget_removed_tools(body)
    return removed + lost


def refuse_web_input(body: Json, model: str, own_model: str) -> None:
    """What cannot be removed without changing the question."""
    if model != own_model and _SEARCHING_MODEL.search(model):
        raise RefusalError(400, f"{model} searches the web, and this task's network is closed.")
    for part in _parts([body.get("messages"), body.get("input"), body.get("contents"), body.get("system")]):
        if _names_url(part):
            raise RefusalError(
                400, "this task's network is closed, so the provider may not fetch a URL. Send the data."
            )
        if part.get("type") == "tool_addition" and not _is_harmless(object_at(part, "tool", "definition")):
            raise RefusalError(400, "this task's network is closed, so a provider-side tool cannot be added.")


def _is_harmless(tool: Json) -> bool:
    kind = tool.get("type") or "custom"
    if kind == "shell":
        return object_at(tool, "environment").get("type") in (None, "local")
    return _HARMLESS_TYPE.fullmatch(str(kind)) is not None


def _remove_tools(holder: Json) -> list[str]:
    tools = objects(holder.get("tools"))
    removed = [label(tool["type"], 64) or "unnamed" for tool in tools if not _is_harmless(tool)]
    if removed:
        holder["tools"] = tools = [tool for tool in tools if _is_harmless(tool)]
    return removed + [name for tool in tools for name in _remove_tools(tool)]


def _forget_removed_tools(body: Json) -> None:
    """Providers reject an empty list of tools, and a choice of one that is not there."""
    choice = object_at(body, "tool_choice")
    tools = [tool for holder in (body, *objects(body.get("input"))) for tool in objects(holder.get("tools"))]
    if choice.get("type") == "tool":
        is_offered = any(tool.get("name") == choice.get("name") for tool in tools)
    else:
        is_offered = choice.get("type") in ("auto", "any", "none") or _is_harmless(choice)
    if not is_offered or not tools:
        body.pop("tool_choice", None)
    if not body.get("tools"):
        body.pop("tools", None)


def _remove_gemini_tools(body: Json) -> list[str]:
    tools = objects(body.get("tools"))
    removed = [label(name, 64) or "unnamed" for tool in tools for name in tool if name not in _HARMLESS_GEMINI]
    if removed:
        kept = [{name: value for name, value in tool.items() if name in _HARMLESS_GEMINI} for tool in tools]
        body["tools"] = [tool for tool in kept if tool]
    return removed


def _parts(holders: list[object]) -> Iterator[Json]:
    """The parts at any depth that could reach the web, but not a tool call's arguments, where a URL is only text.

    Every request carries the whole conversation, so this loop is kept free of calls.
    """
    while holders:
        holder = holders.pop()
        for part in holder if isinstance(holder, list) else (holder,):
            if not isinstance(part, dict):
                continue
            if part.get("type") in ("url", "tool_addition") or not _MEDIA_FIELDS.isdisjoint(part):
                yield part
            for name in part:
                if name in _NESTING_FIELDS:
                    holders.append(part[name])


def _names_url(part: Json) -> bool:
    for name in ("url",) if part.get("type") == "url" else _MEDIA_FIELDS.intersection(part):
        given = part.get(name)
        values = given.values() if isinstance(given, dict) else [given]
        if any(isinstance(value, str) and _REMOTE.match(value) for value in values):
            return True
    return False
