"""Waiting for a registry that limits the rate of requests."""

import itertools
import logging
import time
from collections.abc import Callable

from proctor_runner.images.refusals import RateLimitedError

# When the registry does not say how long.
LONGEST_PAUSE_SECONDS = 600

logger = logging.getLogger(__name__)


class Patience:
    def __init__(self, seconds: float) -> None:
        """`seconds` is for all waits together. A wait beyond that is left to the caller."""
        self._left = seconds
        self._given_up: dict[str, RateLimitedError] = {}

    def with_waits[T](self, registry: str, attempt: Callable[[], T]) -> T:
        for refusals in itertools.count():
            if registry in self._given_up:
                break
            try:
                return attempt()
            except RateLimitedError as error:
                pause = min(2**refusals, LONGEST_PAUSE_SECONDS) if error.seconds is None else max(error.seconds, 1)
                if pause > self._left:
                    self._given_up[registry] = error
                    break
                self._left -= pause
                logger.warning("%s Waiting %.0f s.", error, pause)
                time.sleep(pause)
        raise self._given_up[registry]
