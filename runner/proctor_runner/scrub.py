"""Replaces known secret values in text, in streams and in folders."""

import base64
import json
import os
import stat
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote, quote_plus

REDACTED = b"[redacted]"
# Shorter values are words such as EMPTY or none, and replacing those would damage honest text.
SHORTEST_SECRET = 8
_BLOCK_BYTES = 1 << 20


def _base64_forms(value: bytes) -> Iterator[bytes]:
    """The value alone, and the characters that depend on nothing else wherever it lies in a longer message."""
    yield base64.b64encode(value)
    for lead, mixed in enumerate((0, 2, 3)):
        padded = bytes(lead) + value
        yield base64.b64encode(padded)[mixed : len(padded) * 8 // 6]


def _forms(secret: str) -> set[bytes]:
    in_json = json.dumps(secret)[1:-1]
    texts = {secret, in_json, in_json.replace("/", "\\/"), json.dumps(in_json)[1:-1]}
    texts |= {json.dumps(secret, ensure_ascii=False)[1:-1], quote(secret), quote(secret, safe=""), quote_plus(secret)}
    encoded = set(_base64_forms(secret.encode()))
    url_safe = {form.replace(b"+", b"-").replace(b"/", b"_") for form in encoded}
    return {text.encode() for text in texts} | encoded | url_safe


def _values(secrets: Iterable[str]) -> set[str]:
    values = {secret.strip() for secret in secrets}
    # A header's token also turns up without its scheme.
    values |= {value.split(" ", 1)[1] for value in values if value.lower().startswith(("bearer ", "basic "))}
    return {value for value in values if len(value) >= SHORTEST_SECRET}


class Scrubber:
    def __init__(self, secrets: Iterable[str]) -> None:
        forms = {form for value in _values(secrets) for form in _forms(value)}
        # Longest first, so that one secret inside another leaves nothing of the longer.
        self._forms = sorted(forms, key=lambda form: (-len(form), form))

    def data(self, data: bytes) -> bytes:
        for form in self._forms:
            data = data.replace(form, REDACTED)
        return data

    def text(self, text: str) -> str:
        return self.data(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")

    def split(self, data: bytes) -> tuple[bytes, bytes]:
        """For streams: what can go out now, scrubbed, and an end that may begin a secret.

        Put that end before the next piece, and pass the last one through `data`.
        """
        cut = min((_start_of_unfinished(form, data) for form in self._forms), default=len(data))
        while cut < len(data) and (
            starts := [start for form in self._forms if (start := _across(form, data, cut)) >= 0]
        ):
            cut = min(starts)
        return self.data(data[:cut]), data[cut:]

    def folder(self, root: Path) -> list[Path]:
        """Scrubs the contents of every regular file, and returns those that changed. Nothing may be writing there."""
        if not self._forms or root.is_symlink() or not root.exists():
            return []
        paths = [folder / name for folder, _, names in root.walk(on_error=_raise) for name in names]
        return [path for path in sorted(paths) if self.file(path)]

    def file(self, path: Path) -> bool:
        """Whether the file held a secret. Links, pipes and devices are left alone."""
        status = path.lstat()
        if not stat.S_ISREG(status.st_mode) or not self._is_in(path):
            return False
        # A new file, so that a hard link to one outside the folder does not change that one.
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".scrub", delete_on_close=False) as clean:
            held = b""
            for block in _blocks(path):
                ready, held = self.split(held + block)
                clean.write(ready)
            clean.write(self.data(held))
            os.fchmod(clean.fileno(), status.st_mode & 0o777)
            clean.close()
            Path(clean.name).replace(path)
        return True

    def _is_in(self, path: Path) -> bool:
        window = b""
        for block in _blocks(path) if self._forms else ():
            window = window[-len(self._forms[0]) :] + block
            if any(form in window for form in self._forms):
                return True
        return False


def _start_of_unfinished(form: bytes, data: bytes) -> int:
    start = max(len(data) - len(form) + 1, 0)
    while (start := data.find(form[:1], start)) >= 0:
        if form.startswith(data[start:]):
            return start
        start += 1
    return len(data)


def _across(form: bytes, data: bytes, cut: int) -> int:
    """Where an occurrence that lies on both sides of `cut` starts, or -1."""
    return data.find(form, max(cut - len(form) + 1, 0), cut + len(form) - 1)


def _blocks(path: Path) -> Iterator[bytes]:
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW), "rb") as file:
        while block := file.read(_BLOCK_BYTES):
            yield block


def _raise(error: OSError) -> None:
    """A folder that cannot be read must not pass for a clean one."""
    raise error
