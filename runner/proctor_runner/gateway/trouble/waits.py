"""When to send a failed request again, and how long a route has waited for its provider."""

import asyncio
import math
import random
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from proctor_api.evidence.metering import Failure

type Span = tuple[float, float]

LONGEST_PAUSE_SECONDS = 30
# A provider may charge for a request that it began and then dropped.
DOUBTFUL_REPEATS = 3
# For a model that has yet to answer, whose address or name may simply be wrong.
UNPROVEN_SECONDS = 180


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, and with no overlap."""
    result: list[Span] = []
    for start, end in sorted(span for span in spans if span[0] < span[1]):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def seconds_in(spans: Iterable[Span]) -> float:
    return sum(end - start for start, end in merged(spans))


def pause_seconds(waited: float, retry_after: float | None) -> float:
    """It grows with the time waited so far, and slowly where the provider has said when to come back."""
    own = max(0.5, waited / 4) if retry_after is None else max(0.1, waited / 30)
    return max(retry_after or 0, min(own, LONGEST_PAUSE_SECONDS)) * random.uniform(1, 1.25)


class Waits:
    """Of one route. Nothing is repeated until a stage has begun with a bound above 0."""

    def __init__(self) -> None:
        self.limit_seconds = math.inf
        self.bound_seconds = 0.0
        self._before_stage = 0.0
        self._over: list[Span] = []
        self._open: set[Wait] = set()
        self._proven: set[str | None] = set()

    def begin_stage(self, limit_seconds: float, bound_seconds: float) -> None:
        """A stage is one turn of the agent or the verifier. Waits lengthen its limit by at most the bound."""
        self.limit_seconds, self.bound_seconds, self._before_stage = limit_seconds, bound_seconds, self.seconds

    @property
    def seconds(self) -> float:
        """So far, in all stages. Requests that wait side by side count once."""
        now = time.monotonic()
        return seconds_in([*self._over, *((wait.counted_from, now) for wait in self._open)])

    @property
    def stage_seconds(self) -> float:
        return self.seconds - self._before_stage

    @property
    def added_seconds(self) -> float:
        return min(self.stage_seconds, self.bound_seconds)

    @contextmanager
    def of_request(self, model: str | None, offers_tools: bool) -> Iterator["Wait"]:
        wait = Wait(self, model, offers_tools)
        try:
            yield wait
        except asyncio.CancelledError:
            self._close(wait, time.monotonic())
            raise
        finally:
            self._close(wait, wait.sent_at)

    def note_answer(self, answered: "Wait") -> None:
        self._proven.add(answered.model)
        self._close(answered, answered.sent_at)
        # The agent has gone on working, so its other requests have not held it up so far.
        for wait in self._open:
            if answered.offers_tools or not wait.offers_tools:
                wait.counted_from = time.monotonic()

    def has_answered(self, model: str | None) -> bool:
        return model in self._proven

    def add(self, wait: "Wait") -> None:
        self._open.add(wait)

    def _close(self, wait: "Wait", until: float) -> None:
        if wait in self._open:
            self._open.remove(wait)
            self._over = merged([*self._over, (wait.counted_from, until)])


class Wait:
    """Of one request: from its first sending, if that fails, to the start of its last."""

    def __init__(self, waits: Waits, model: str | None, offers_tools: bool) -> None:
        self.model, self.offers_tools = model, offers_tools
        self.first_sent_at = datetime.now(UTC)
        self.counted_from = self.sent_at = self._began = time.monotonic()
        self.is_repeat = False
        self._waits = waits
        self._doubtful_repeats = 0
        self._pause_seconds = 0.0

    @property
    def is_proven(self) -> bool:
        """Whether its model has answered on this route."""
        return self._waits.has_answered(self.model)

    def note_answer(self) -> None:
        self._waits.note_answer(self)

    def is_too_long(self, retry_after: float | None) -> bool:
        """Whether the provider asks for a wait that the stage has no room for. A minute is an ordinary rate limit."""
        return retry_after is not None and retry_after > max(60, self._waits.bound_seconds)

    def repeats(self, failure: Failure, retry_after: float | None, *, may_be_billed: bool) -> bool:
        """Whether the request is to be sent again, after `pause`."""
        waited = time.monotonic() - self._began
        self._doubtful_repeats += may_be_billed
        if not (self._waits.bound_seconds and failure.is_passing) or self.is_too_long(retry_after):
            return False
        is_unproven = failure == Failure.UNAVAILABLE and not self.is_proven
        if self._doubtful_repeats > DOUBTFUL_REPEATS or (is_unproven and waited > UNPROVEN_SECONDS):
            return False
        self._pause_seconds = pause_seconds(waited, retry_after)
        self._waits.add(self)
        return True

    async def pause(self) -> None:
        await asyncio.sleep(self._pause_seconds)
        self.is_repeat, self.sent_at = True, time.monotonic()

    @contextmanager
    def held(self) -> Iterator[None]:
        """For time that the request is held up by something other than its provider."""
        began = time.monotonic()
        yield
        seconds = time.monotonic() - began
        self.counted_from += seconds
        self.sent_at += seconds
