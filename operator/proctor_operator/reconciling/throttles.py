"""How many Pods may use one key at one endpoint, over all runs of a namespace. No I/O.

Nothing here is stored. After a restart a throttle is open, and closes again within a window if Pods still wait.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple, Self

from proctor_api.resources.model import ModelSpec

WINDOW = timedelta(seconds=15)
_LONGEST_CALM = timedelta(minutes=10)
# The share of their time that Pods wait for the provider.
_CROWDED, _CALM = 0.1, 0.02
# A run's worker passes every few seconds. One that has stopped doing so must not keep its places.
_FORGOTTEN = timedelta(seconds=60)
_STILL_ASKING = timedelta(seconds=12)


class Access(NamedTuple):
    """What a provider counts its limits by, as far as can be told without reading a Secret."""

    url: str
    secrets: tuple[str, ...]

    @classmethod
    def of(cls, model: ModelSpec) -> Self:
        return cls(model.effective_base_url, tuple(sorted(map(str, model.secret_keys()))))

    def __str__(self) -> str:
        return " with the ".join((self.url, *self.secrets[:1]))


@dataclass
class Throttle:
    began_at: datetime  # the window
    limit: int | None = None
    is_crowded: bool = False  # in the last window
    _running: dict[str, tuple[int, datetime]] = field(default_factory=dict)  # by run
    _asking: dict[str, datetime] = field(default_factory=dict)  # runs that were refused, in the order of that
    _most_running: int = 0  # in the window, and likewise
    _waited: float = 0
    _working: set[Hashable] = field(default_factory=set)  # since the limit last changed
    _calm: timedelta = timedelta()
    _calm_needed: timedelta = WINDOW
    _is_on_trial: bool = False  # the limit's last change was a rise

    @property
    def running(self) -> int:
        return sum(count for count, _ in self._running.values())

    def note_running(self, run: str, count: int, now: datetime) -> None:
        self._running[run] = (count, now)
        self.advance_to(now)

    def advance_to(self, now: datetime) -> None:
        self._running = {name: seen for name, seen in self._running.items() if seen[0] and now - seen[1] < _FORGOTTEN}
        self._asking = {name: at for name, at in self._asking.items() if now - at < _STILL_ASKING}
        self._most_running = max(self._most_running, self.running)
        if now - self.began_at >= WINDOW:
            self._adapt(now - self.began_at)
            self.began_at, self._most_running, self._waited = now, self.running, 0

    def note_work(self, pod: Hashable, waited_seconds: float) -> None:
        """A Pod has been using the provider, and has waited this much more for it."""
        self._waited += waited_seconds
        if self.limit is not None:
            self._working.add(pod)

    def has_room(self, run: str, now: datetime) -> bool:
        """A free place goes to the run that has the fewest, and among equals to the one that asked first."""
        if self.limit is None:
            return True
        self._asking[run] = now
        queue = sorted(self._asking, key=self._count_of)
        return queue.index(run) < self.limit - self.running

    def take(self, run: str, now: datetime) -> None:
        self.pass_up(run)
        self._running[run] = (self._count_of(run) + 1, now)

    def pass_up(self, run: str) -> None:
        self._asking.pop(run, None)

    def holds_back(self, run: str) -> bool:
        return self.limit is not None and (run in self._asking or (self.is_crowded and run in self._running))

    def _count_of(self, run: str) -> int:
        return self._running[run][0] if run in self._running else 0

    def _adapt(self, window: timedelta) -> None:
        waiting = self._waited / window.total_seconds()  # how many Pods did, on average
        share = waiting / max(self._most_running, 1)
        self.is_crowded = share > _CROWDED
        # Pods that are still starting show nothing of what the provider can bear.
        is_tested = self.limit is not None and (len(self._working) >= self.limit or not self._asking)
        self._calm = self._calm + window if is_tested and share <= _CALM else timedelta()
        if self.is_crowded:
            # From how many were served, and not from the limit, which would fall again and again while Pods drain.
            served = max(1, math.floor(self._most_running - waiting))
            if self._is_on_trial:
                self._calm_needed = min(2 * self._calm_needed, _LONGEST_CALM)
            self._set(min(served, self.limit or served), is_on_trial=False)
        elif self.limit is not None and self._calm >= (2 * WINDOW if self._is_on_trial else self._calm_needed):
            self._rise(self.limit)

    def _rise(self, limit: int) -> None:
        if self._is_on_trial or not self._running:
            self._calm_needed, self._is_on_trial = WINDOW, False
        if not self._asking and not self._running:
            self._set(None, is_on_trial=False)
        elif self._asking:
            borne = max(limit, min(self.running, len(self._working)))
            self._set(borne + math.ceil(borne / 2), is_on_trial=True)

    def _set(self, limit: int | None, *, is_on_trial: bool) -> None:
        self.limit, self._is_on_trial, self._calm = limit, is_on_trial, timedelta()
        self._working.clear()


class Throttles:
    def __init__(self) -> None:
        self._throttles: dict[Access, Throttle] = {}

    def of(self, access: Access, now: datetime) -> Throttle:
        throttle = self._throttles.setdefault(access, Throttle(now))
        throttle.advance_to(now)
        return throttle
