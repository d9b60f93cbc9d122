"""Logs as JSON lines, each of which names the run and the attempt that it is about."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import override

from proctor_api.plans.plan import WorkId

_subject: ContextVar[Mapping[str, str]] = ContextVar("subject")


class JsonLines(logging.Formatter):
    """The message comes before the names, so that a person can still read down the lines."""

    def __init__(self, **always: str) -> None:
        super().__init__()
        self._always = always

    @override
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        line = {"time": time, "level": record.levelname.lower(), "message": record.getMessage()}
        line |= self._always
        line |= _subject.get({})
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        # Escaped to ASCII, an agent's text can neither begin a line of its own nor steer a terminal.
        return json.dumps(line)


def configure(package: str, **always: str) -> None:
    """Shows this package's information and all libraries' warnings, with `always` in every line of the process."""
    handler = logging.StreamHandler()
    handler.setLevel(logging.INFO)  # Harbor sets its own logger to DEBUG
    handler.setFormatter(JsonLines(**always))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(capture=True)
    logging.getLogger(package).setLevel(logging.INFO)


@contextmanager
def about(**names: str) -> Iterator[None]:
    """Adds these to the lines of this task, and of the tasks that it starts meanwhile."""
    token = _subject.set({**_subject.get({}), **names})
    try:
        yield
    finally:
        _subject.reset(token)


def names_of(work: WorkId) -> dict[str, str]:
    return {"attempt": str(work.attempt), "try": str(work).removeprefix(f"{work.attempt}/")}
