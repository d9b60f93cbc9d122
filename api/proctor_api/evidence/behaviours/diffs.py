"""What a git diff changes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

REVIEWABLE_LINES = 5000
_FILE_START = re.compile(r"^diff --git ", re.M)
_OLD_NAME = re.compile(r'^(?:--- "?a/|rename from "?)(.*?)"?\t?$', re.M)
_NEW_NAME = re.compile(r'^\+\+\+ "?b/(.*?)"?\t?$', re.M)
_ESCAPE = re.compile(rb'\\([0-3][0-7]{2}|["\\])')
# Nobody reads these line by line.
_LOCK_FILE = re.compile(r"(\.lock|-lock\.json|-lock\.yaml|go\.sum)$")


class Change(NamedTuple):
    path: str  # from the repository's root
    existed: bool
    lines: int
    is_legible: bool  # it has lines of text, or is a renaming


def changes_of(diff: str) -> list[Change]:
    return [_change(part) for part in _FILE_START.split(diff)[1:]]


def is_reviewable(changes: Sequence[Change]) -> bool:
    own = [change for change in changes if not _LOCK_FILE.search(change.path)]
    return any(change.is_legible for change in changes) and sum(change.lines for change in own) <= REVIEWABLE_LINES


def _change(part: str) -> Change:
    header, _, hunks = part.partition("\n@@")
    old = _OLD_NAME.search(header)
    name = old or _NEW_NAME.search(header)
    lines = hunks.count("\n+") + hunks.count("\n-")
    return Change(_unescaped(name[1]) if name else "", old is not None, lines, name is not None)


def _unescaped(name: str) -> str:
    def byte(match: re.Match[bytes]) -> bytes:
        return bytes([int(match[1], 8)]) if match[1].isdigit() else match[1]

    return _ESCAPE.sub(byte, name.encode(errors="replace")).decode(errors="replace")
