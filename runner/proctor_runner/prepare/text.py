"""Text as editors save it."""

import codecs
from pathlib import Path

from proctor_runner.prepare.problems import RefusedError


def decode(data: bytes) -> str:
    """UTF-8, or UTF-16 with a byte order mark. The mark is dropped and lines end in LF, as Python reads them."""
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise RefusedError(f"line {line} is not UTF-8. Save the file as UTF-8.") from None
    if "\0" in text:
        raise RefusedError("holds NUL bytes. Save the file as UTF-8 text.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(folder: Path, name: str) -> str:
    try:
        return decode((folder / name).read_bytes())
    except OSError as error:
        raise RefusedError(f"{name} cannot be read: {error.strerror}. Make it a readable file.") from None
    except RefusedError as error:
        raise RefusedError(f"{name} {error}") from None
