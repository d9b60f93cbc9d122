"""Whether reconciling has stopped in a way that a restart would mend. An outage of something else is not that."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Far beyond the timeouts of any one request, retries included.
STUCK_PASS_SECONDS = 600
# A silent connection is replaced after 70 s, so only a watch that this does not mend lasts so long.
DEAD_WATCH_SECONDS = 300


class Liveness:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.clock = clock
        self.passes: set[Pulse] = set()
        self._watches: list[WatchHealth] = []
        self._store_failed_at = -math.inf

    def watch(self, name: str) -> "WatchHealth":
        self._watches.append(WatchHealth(name, self.clock))
        return self._watches[-1]

    def store_failed(self) -> None:
        self._store_failed_at = self.clock()

    def problems(self) -> list[str]:
        now = self.clock()
        # While the store times out, a pass may wait long for its turn to ask.
        stuck = [
            f"The pass over {pulse.name} has not moved for {now - pulse.moved_at:.0f} s."
            for pulse in self.passes
            if now - max(pulse.moved_at, self._store_failed_at) > STUCK_PASS_SECONDS
        ]
        return stuck + [f"The watch on {watch.name} misses changes." for watch in self._watches if watch.is_dead]


class Pulse:
    """One worker's signs of life. A pass may take any time, as long as its requests keep coming back."""

    def __init__(self, name: str = "", liveness: Liveness | None = None) -> None:
        self.name = name
        self.liveness = liveness or Liveness()
        self.moved_at = self.liveness.clock()

    def beat(self) -> None:
        self.moved_at = self.liveness.clock()

    @contextmanager
    def in_pass(self) -> Iterator[None]:
        self.beat()
        self.liveness.passes.add(self)
        try:
            yield
        finally:
            self.liveness.passes.discard(self)


class WatchHealth:
    """Silence proves nothing. A watch is dead when listings keep showing changes, and it brings none."""

    def __init__(self, name: str, clock: Callable[[], float]) -> None:
        self.name = name
        self.is_dead = False
        self._clock = clock
        self._version = 0
        self._behind_since: float | None = None

    def brought(self, version: int) -> None:
        self._version = max(self._version, version)
        self.excuse()

    def listed(self, newest_version: int) -> None:
        if newest_version <= self._version:
            self.excuse()
        elif self._behind_since is None:
            self._behind_since = self._clock()
        else:
            self.is_dead = self._clock() - self._behind_since >= DEAD_WATCH_SECONDS

    def excuse(self) -> None:
        self._behind_since, self.is_dead = None, False
