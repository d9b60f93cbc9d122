"""Keeps a Pod's requests, on all of its routes, within its allowance of the run's budget."""

import asyncio
import logging
import time
from collections.abc import Callable

from proctor_api.ledger.failures import BUDGET_EXHAUSTED, Fault, FaultKind
from proctor_api.ledger.under_way import Allowance
from proctor_api.resources.run import LONGEST_BUDGET_WAIT_SECONDS
from proctor_api.wording import dollars

_log = logging.getLogger(__name__)


class Purse:
    def __init__(self, spent_usd: Callable[[], float]) -> None:
        self.fault: Fault | None = None  # once the budget has cut the work short
        self.on_fault: Callable[[], object] = lambda: None
        self._spent_usd = spent_usd
        self._allowance = Allowance(usd=None, wait_seconds=0)
        self._waited = 0.0
        self._waiting_since: float | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._decided = asyncio.Event()
        self._given_up: set[int] = set()  # held requests that their client did not wait for

    @property
    def is_waiting(self) -> bool:
        return self._waiting_since is not None

    @property
    def waited_seconds(self) -> float:
        """So far. A client's pauses between its repeats of a held request count too."""
        return self._waited + (0 if self._waiting_since is None else time.monotonic() - self._waiting_since)

    def allow(self, allowance: Allowance) -> None:
        self._allowance = allowance
        if self._has_room():
            self._end_wait()
        elif self.is_waiting:
            self._set_timer()

    async def admit(self, body: bytes, *, offers_tools: bool) -> bool:
        """Holds a request while the allowance is spent. False if no higher one came in time."""
        try:
            while not (self.fault or self._has_room()):
                self._begin_wait()
                await self._decided.wait()
        except asyncio.CancelledError:
            self._given_up.add(hash(body))
            raise
        if offers_tools:
            self._given_up.clear()  # the conversation went on
        elif self._given_up:
            self._given_up.discard(hash(body))
        return self.fault is None

    def end_turn(self) -> None:
        """When a route has closed. An agent or a verifier that ended for want of an answer must not be graded."""
        if self._given_up:
            self._give_up()
        self._end_wait()

    def _has_room(self) -> bool:
        return self._allowance.usd is None or self._spent_usd() < self._allowance.usd

    def _begin_wait(self) -> None:
        if not self.is_waiting:
            _log.info("Waiting for more of the run's budget, having spent %s.", dollars(self._spent_usd()))
            self._waiting_since = time.monotonic()
            self._decided.clear()
            self._set_timer()

    def _set_timer(self) -> None:
        assert self._waiting_since is not None
        if self._timer:
            self._timer.cancel()
        # All waits together must fit into the margin of the Pod's deadline.
        patience = min(self._allowance.wait_seconds, LONGEST_BUDGET_WAIT_SECONDS - self._waited)
        left = self._waiting_since + patience - time.monotonic()
        self._timer = asyncio.get_running_loop().call_later(left, self._give_up)

    def _end_wait(self) -> None:
        self._waited, self._waiting_since = self.waited_seconds, None
        if self._timer:
            self._timer.cancel()
        self._decided.set()

    def _give_up(self) -> None:
        self._end_wait()
        if self.fault is None:
            message = (
                f"It met the limit of the run's budget at {dollars(self._spent_usd())}, "
                f"and waited {self._waited:.0f} s for a higher one."
            )
            self.fault = Fault(kind=FaultKind.MISCONFIGURED, cause=BUDGET_EXHAUSTED, message=message)
            self.on_fault()
