"""Stands between the release under test and the real S3 server, and spoils chosen requests."""

import asyncio
import re
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto

import aiohttp
from aiohttp import web
from yarl import URL

from tests.chaos.listeners import wait_until

# boto3 asks so many times before a call fails.
REQUESTS_PER_CALL = 3
# One more, and the outage has reached Proctor's own code.
OUTAGE_REFUSALS = REQUESTS_PER_CALL + 1
_SLOW_SECONDS = 1.5
_HOP_BY_HOP = {"connection", "expect", "transfer-encoding"}


class Harm(Enum):
    REFUSE = auto()  # until one key has had its number of refusals
    SLOW = auto()
    LOSE_ANSWER = auto()  # the first request takes effect, and its connection drops
    HOLD = auto()  # requests take effect only when the trap is lifted
    SWALLOW = auto()  # the first request waits until the trap is lifted, and never takes effect
    HOLD_ANSWER = auto()  # the first request takes effect, and its answer waits until the trap is lifted
    WATCH = auto()


@dataclass
class Trap:
    harm: Harm
    pattern: str  # searched for in "METHOD /bucket/key"
    body: bytes = b""
    refusals: float = OUTAGE_REFUSALS
    caught: Counter = field(default_factory=Counter)
    statuses: list[int] = field(default_factory=list)  # the real server's
    is_lifted: bool = False

    @property
    def has_struck(self):
        if self.harm == Harm.REFUSE:
            return max(self.caught.values(), default=0) >= self.refusals
        return bool(self.caught if self.harm in (Harm.HOLD, Harm.SWALLOW) else self.statuses)

    def catches(self, line, body):
        is_single = self.harm in (Harm.LOSE_ANSWER, Harm.SWALLOW, Harm.HOLD_ANSWER)
        is_spent = bool(self.caught) if is_single else self.harm == Harm.REFUSE and self.has_struck
        return not is_spent and re.search(self.pattern, line) and self.body in body

    def __str__(self):
        line, _ = self.caught.most_common(1)[0]
        return f"caught {self.caught.total()}, such as {line.partition(' ')[0]} {line.rpartition('/')[2]}"


class StoreProxy:
    def __init__(self, upstream):
        self._upstream = upstream
        self._traps = []

    @contextmanager
    def trap(self, harm, pattern, body=b"", refusals=OUTAGE_REFUSALS):
        trap = Trap(harm, pattern, body, refusals)
        # The latest comes first, since it is the narrower.
        self._traps = [trap, *self._traps]
        try:
            yield trap
        finally:
            self._traps = [other for other in self._traps if other is not trap]
            trap.is_lifted = True

    async def handle(self, request):
        if request.headers.get("Expect"):
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        try:
            body = await request.content.read()
        except ConnectionError:
            return web.Response(status=400)
        line = f"{request.method} {request.path}"
        trap = next((trap for trap in self._traps if trap.catches(line, body)), None) or Trap(Harm.WATCH, "")
        trap.caught[line] += 1
        if trap.harm in (Harm.HOLD, Harm.SWALLOW):
            await wait_until(lambda: trap.is_lifted)
        if trap.harm in (Harm.REFUSE, Harm.SWALLOW):
            return web.Response(status=503)
        if trap.harm == Harm.SLOW:
            await asyncio.sleep(_SLOW_SECONDS)
        try:
            response = await self._forward(request, body)
        except aiohttp.ClientError:  # the real server is down
            if request.transport:
                request.transport.abort()
            return web.Response(status=502)
        trap.statuses.append(response.status)
        if trap.harm == Harm.HOLD_ANSWER:
            await wait_until(lambda: trap.is_lifted)
        if trap.harm == Harm.LOSE_ANSWER and request.transport:
            request.transport.abort()
        return response

    async def _forward(self, request, body):
        # The Host header is signed, so it stays as it came.
        url, headers = URL(self._upstream + request.raw_path, encoded=True), _end_to_end(request.headers)
        async with (
            aiohttp.ClientSession(auto_decompress=False, skip_auto_headers=["Content-Type"]) as session,
            session.request(request.method, url, headers=headers, data=body or None) as answer,
        ):
            return web.Response(status=answer.status, headers=_end_to_end(answer.headers), body=await answer.read())


def _end_to_end(headers):
    return {name: value for name, value in headers.items() if name.lower() not in _HOP_BY_HOP}
