"""The paths that the gateway forwards. Files, batches, stored replies and account APIs are not among them."""

import re
from dataclasses import dataclass
from enum import StrEnum


class Dialect(StrEnum):
    MESSAGES = "messages"
    CHAT = "chat"
    RESPONSES = "responses"
    GEMINI = "gemini"


@dataclass(frozen=True)
class Endpoint:
    dialect: Dialect
    path: str  # with no API version
    inference: bool
    version: str | None = None  # as the client gave it
    model: str | None = None  # Gemini has it in the path


# Clients disagree on how much of this belongs to the base URL.
_PATH = re.compile(r"(?:/api)?(?:/(?P<version>v1|v1beta|v1alpha))?(?:/openai)?(?P<path>/.*)")
_MODEL = r"(?P<model>\w[-\w.@]*(?:/\w[-\w.@]*)*)"
_GEMINI = re.compile(rf"/models/{_MODEL}:(?P<verb>generateContent|streamGenerateContent|countTokens)", re.ASCII)
_MODEL_LIST = re.compile(r"/models(?:/\w[-\w.@]*)?", re.ASCII)
_POSTS = {
    "/messages": (Dialect.MESSAGES, True),
    "/messages/count_tokens": (Dialect.MESSAGES, False),
    "/chat/completions": (Dialect.CHAT, True),
    "/responses": (Dialect.RESPONSES, True),
    "/responses/compact": (Dialect.RESPONSES, True),
    "/responses/input_tokens": (Dialect.RESPONSES, False),
}


def endpoint_of(method: str, full_path: str, native: Dialect) -> Endpoint | None:
    """`native` is the model's own dialect, for the model list, whose path all protocols share."""
    parts = _PATH.fullmatch(full_path)
    if parts is None:
        return None
    version, path = parts["version"], parts["path"]
    if method == "GET" and _MODEL_LIST.fullmatch(path):
        return Endpoint(native, path, inference=False, version=version)
    if method == "POST" and path in _POSTS:
        return Endpoint(_POSTS[path][0], path, inference=_POSTS[path][1], version=version)
    if method == "POST" and (call := _GEMINI.fullmatch(path)):
        return Endpoint(Dialect.GEMINI, path, call["verb"] != "countTokens", version, call["model"])
    return None
