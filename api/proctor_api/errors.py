"""Errors that are meant for a person to read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pydantic import ValidationError


class ProctorError(Exception):
    """A failure whose text names the cause and the remedy, and needs no traceback."""


class RefusedError(ProctorError):
    """Input that cannot be used. Unlike a StoreError it becomes a problem in a Job's reply."""


@contextmanager
def noted(problems: list[str], prefix: str = "") -> Iterator[None]:
    """Note a refusal and carry on after the block, so that all problems are reported at once."""
    try:
        yield
    except RefusedError as error:
        problems.append(f"{prefix}{error}")


def field_path(location: Sequence[str | int]) -> str:
    """Spell a position as kubectl does: `benchmarks[0].source`."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")


def describe_invalid(error: ValidationError, root: str = "") -> list[str]:
    """One line for each invalid field."""
    return [
        f"{field_path((root, *item['loc']))}: {item['msg'].removeprefix('Value error, ')}".removeprefix(": ")
        for item in error.errors()
    ]


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
