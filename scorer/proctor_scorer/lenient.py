"""Reads files and JSON that other programs wrote, and that may hold anything."""

import codecs
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from proctor_api.errors import ProctorError

FILE_LIMIT_MIB = 256

type Json = Mapping[str, Any]


def read_file(path: Path) -> bytes | None:
    """None when there is no such file."""
    try:
        if not path.is_file():
            return None
        if path.stat().st_size > FILE_LIMIT_MIB << 20:
            raise ProctorError(f"{path} is larger than the limit of {FILE_LIMIT_MIB} MiB. Shorten it or move it away.")
        return path.read_bytes()
    except OSError as error:
        raise ProctorError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None


def parse(data: bytes | None) -> Json:
    """Empty unless the data is a JSON object."""
    try:
        return object_at(from_json((data or b"").removeprefix(codecs.BOM_UTF8)))
    except ValueError:
        return {}


def value_at(data: object, *path: str) -> object:
    for name in path:
        data = data.get(name) if isinstance(data, dict) else None
    return data


def object_at(data: object, *path: str) -> Json:
    value = value_at(data, *path)
    return value if isinstance(value, dict) else {}


def objects_at(data: object, *path: str) -> list[Json]:
    value = value_at(data, *path)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text_at(data: object, *path: str) -> str:
    value = value_at(data, *path)
    return value if isinstance(value, str) else ""


def time_at(data: object, *path: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text_at(data, *path))
    except ValueError:
        return None


def seconds_between(start: datetime | None, end: datetime | None) -> float | None:
    # A time without a zone is in its machine's, which is not known.
    if start is None or end is None or (start.tzinfo is None) != (end.tzinfo is None):
        return None
    return (end - start).total_seconds() if end >= start else None


def valid_text(name: str) -> str:
    """A file's name may hold bytes that are not text."""
    return name.encode(errors="replace").decode()
