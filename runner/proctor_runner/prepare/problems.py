"""Gathering what is wrong, so that all of it is reported at once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from proctor_api.errors import RefusedError


class SourceError(RefusedError):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field  # within the source: `ref`, `path`; empty for the source as a whole


@contextmanager
def noted(problems: list[str], prefix: str = "") -> Iterator[None]:
    """Note a refusal and carry on after the block."""
    try:
        yield
    except RefusedError as error:
        problems.append(f"{prefix}{error}")


def some_of(names: Sequence[str], limit: int = 3) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")


def printable(text: str) -> str:
    """File names need not be UTF-8, but a reply must be."""
    return text.encode(errors="backslashreplace").decode()
