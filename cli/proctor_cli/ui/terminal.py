"""Printing text that agents and users wrote, so that it stays text."""

import re
import sys
from collections.abc import Sequence

# Control characters but for tab and newline, those that reorder text, and the halves that cannot be encoded.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def plain(text: str) -> str:
    """Colours are dropped. Whatever else would act on a terminal is spelled out, as in `\\x1b`."""
    text = _COLOUR.sub("", text).replace("\r\n", "\n")
    return _ACTIVE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    return " ".join(plain(text).split())


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """As kubectl prints a table: nothing is cut or folded, so that every name can be copied and searched for."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def say(text: str) -> None:
    print(plain(text), flush=True)


def note(text: str) -> None:
    """What is not the command's result, and so must not get into a pipe."""
    print(plain(text), file=sys.stderr, flush=True)
