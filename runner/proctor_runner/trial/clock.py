"""The time limit of the agent or the verifier, which stands still while they wait for their provider or the budget."""

import asyncio
import time
from collections.abc import Awaitable

from proctor_runner.gateway.purse import Purse
from proctor_runner.gateway.trouble.waits import Waits

_LEAST_TICK_SECONDS, _MOST_TICK_SECONDS = 0.05, 1


async def within[T](
    waits: Waits, purse: Purse, bound_seconds: float | None, work: Awaitable[T], limit_seconds: float
) -> T:
    """Raises TimeoutError. With no bound given, waits may add the limit once more."""
    waits.begin_stage(limit_seconds, limit_seconds if bound_seconds is None else bound_seconds)

    def own_time() -> float:
        return time.monotonic() - purse.waited_seconds

    began = own_time()

    async def end_when_due(deadline: asyncio.Timeout) -> None:
        # Time that was added is taken back if it turns out that nothing was held up.
        while (left := limit_seconds + waits.added_seconds - (own_time() - began)) > 0:  # noqa: ASYNC110
            await asyncio.sleep(min(max(left, _LEAST_TICK_SECONDS), _MOST_TICK_SECONDS))
        deadline.reschedule(0)

    async with asyncio.timeout(None) as deadline:
        watch = asyncio.create_task(end_when_due(deadline))
        try:
            return await work
        finally:
            watch.cancel()
