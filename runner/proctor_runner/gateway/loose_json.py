"""Reading JSON that others wrote, where any field may be absent or of another type."""

import json
from contextlib import suppress
from typing import Any

from pydantic_core import from_json, to_json

from proctor_api.errors import shorten

type Json = dict[str, Any]


def parse(data: bytes | bytearray) -> object:
    """None if it is not JSON."""
    # Pydantic's parser takes half the time, but refuses the lone surrogates that agents make by cutting text short.
    with suppress(ValueError):
        return from_json(data)
    with suppress(ValueError, RecursionError):
        return json.loads(data)
    return None


def encode(document: Json) -> bytes:
    with suppress(ValueError):
        return to_json(document)
    return json.dumps(document, separators=(",", ":")).encode()


def child(value: object, *path: str) -> Json:
    """The object at that path, or an empty one."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Json]:
    """The objects in a list. A lone object counts as a list of one, as it does for Gemini."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def count(*candidates: object) -> int | None:
    """The first that is a count."""
    return next((value for value in candidates if type(value) is int and 0 <= value < 10**12), None)


def label(value: object, limit: int = 256) -> str | None:
    """Text that is safe to log: short, and free of the lone surrogates that UTF-8 cannot hold."""
    return shorten(value, limit).encode(errors="replace").decode() if value and isinstance(value, str) else None
