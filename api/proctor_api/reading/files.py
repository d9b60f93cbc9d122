"""Files, and text as editors save it."""

import io
import json
from pathlib import Path

from proctor_api.errors import RefusedError

FILE_LIMIT_MIB = 256


def read_bytes(path: Path, name: str, limit_mib: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read((limit_mib << 20) + 1)
    except OSError as error:
        raise RefusedError(f"{name} cannot be read: {error.strerror}. Check its path and permissions.") from None
    if len(data) > limit_mib << 20:
        raise RefusedError(f"{name} is larger than the limit of {limit_mib} MiB. Shorten it or move it away.")
    return data


def read_file(path: Path) -> bytes | None:
    """None when there is no such file."""
    try:
        return read_bytes(path, str(path), FILE_LIMIT_MIB) if path.is_file() else None
    except OSError as error:
        raise RefusedError(f"{path} cannot be read: {error.strerror}. Check its folder's permissions.") from None


def read_text(folder: Path, name: str, limit_mib: int = FILE_LIMIT_MIB) -> str:
    return decode(read_bytes(folder / name, name, limit_mib), name)


def decode(data: bytes, name: str) -> str:
    """Unicode, as `json.loads` takes it. A byte order mark is dropped, and lines end in LF."""
    try:
        text = io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise RefusedError(f"{name} line {line} is not UTF-8. Save the file as UTF-8.") from None
    if "\0" in text:
        raise RefusedError(f"{name} holds NUL bytes. Save it as plain text in UTF-8.")
    return text


def valid_text(text: str) -> str:
    """Without the lone surrogates that a file's name or a text cut short may hold, and UTF-8 cannot."""
    return text.encode(errors="replace").decode()
