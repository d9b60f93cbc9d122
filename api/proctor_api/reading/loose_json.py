"""JSON that other programs wrote, where any field may be absent or of another type."""

import json
from contextlib import suppress
from datetime import datetime
from typing import Any

from pydantic_core import from_json, to_json

from proctor_api.errors import shorten
from proctor_api.reading.files import valid_text

type Json = dict[str, Any]


def parse(data: bytes | bytearray) -> object:
    """None if it is not JSON. It keeps the lone surrogates that agents make by cutting text short."""
    with suppress(ValueError, RecursionError):
        return json.loads(data)
    return None


def parse_quickly(data: bytes | bytearray) -> object:
    """As `parse`, in half the time. Not under a memory limit: there pydantic's parser can abort the process."""
    with suppress(ValueError):
        return from_json(data)
    return parse(data)


def parse_object(data: bytes | None) -> Json:
    """Empty unless it is a JSON object. What it holds can be written again: a lone surrogate becomes `?`."""
    with suppress(ValueError):
        return object_at(from_json(data or b"{}"))
    with suppress(ValueError, RecursionError):
        return object_at(from_json(valid_text(json.dumps(parse(data or b""), ensure_ascii=False))))
    return {}


def encode(document: Json) -> bytes:
    with suppress(ValueError):
        return to_json(document)
    return json.dumps(document, separators=(",", ":")).encode()


def value_at(data: object, *path: str) -> object:
    for name in path:
        data = data.get(name) if isinstance(data, dict) else None
    return data


def object_at(data: object, *path: str) -> Json:
    # The gateway calls this several times for each streamed event, so it spares the call of value_at.
    for name in path:
        data = data.get(name) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def objects_at(data: object, *path: str) -> list[Json]:
    value = value_at(data, *path)
    return objects(value) if isinstance(value, list) else []


def objects(value: object) -> list[Json]:
    """The objects in a list. A lone object counts as a list of one, as it does for Gemini."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def text_at(data: object, *path: str) -> str:
    value = value_at(data, *path)
    return value if isinstance(value, str) else ""


def time_at(data: object, *path: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text_at(data, *path))
    except ValueError:
        return None


def count(*candidates: object) -> int | None:
    """The first that is a count."""
    return next((value for value in candidates if type(value) is int and 0 <= value < 10**12), None)


def label(value: object, limit: int = 256) -> str | None:
    """Text that is short and safe to log."""
    return valid_text(shorten(value, limit)) if value and isinstance(value, str) else None
