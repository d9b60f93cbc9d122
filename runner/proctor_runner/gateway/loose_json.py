"""Reading JSON that others wrote, where any field may be absent or of another type."""

import json
from typing import Any

from proctor_api.errors import shorten

type Json = dict[str, Any]


def parse(data: bytes | bytearray) -> object:
    """None if it is not JSON."""
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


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
