"""A model provider that counts the agents that start, and keeps each waiting until its fate is decided."""

import json
import uuid
from dataclasses import dataclass, field

from aiohttp import web

from scripted.provider import Counts, chat
from scripted.provider.script import Reply
from tests.chaos.listeners import wait_until

PRICE = {"input": 1000, "output": 0}
_A_DOLLAR = Counts(input=1000, output=0)
# The fates of a request, beside the errors of the protocol.
BEHAVE, MISBEHAVE, ASK_ON = "behave", "misbehave", "ask-on"
CUT, EARLY_CUT, DROP = "cut", "early-cut", "drop"
MISBEHAVE_SIGN, ASK_ON_SIGN = "@", "~"
_SIGNS = {MISBEHAVE: MISBEHAVE_SIGN, ASK_ON: ASK_ON_SIGN}
# How many of a stream's events are sent. The first has no content.
_CUT_AFTER = {CUT: 2, EARLY_CUT: 1}


@dataclass
class Start:
    """One start of an agent, in the agent's own words."""

    run: str
    task: str
    pod: str
    fates: list[str] = field(default_factory=list)  # of its requests for work, in turn; the last one holds on
    requests: int = 0
    answers: int = 0
    # Whether a fault ended it before any reward was safe. Nothing else excuses another start of its attempt.
    is_interrupted: bool = False

    @property
    def is_waiting(self):
        return self.requests > 0 and not self.fates


class Provider:
    def __init__(self):
        self.starts = []
        self.held = set()  # the labels whose agents are kept waiting
        self.fates_of = lambda start: None  # for those that get other fates than their label's

    def release(self, label):
        self.held.discard(label)
        for start in self.starts:
            if start.run == label:
                start.fates = start.fates or [BEHAVE]

    async def handle(self, request):
        body = json.loads(await request.read())
        if not body.get("stream"):  # a suite's check of its verifier's model
            return web.json_response(chat.whole(Reply(uuid.uuid4().hex, body["model"], _A_DOLLAR, "OK")))
        step, *identity = body["messages"][0]["content"].split()
        if step == "start":
            self.starts.append(start := Start(*identity))
            start.fates = self.fates_of(start) or ([] if start.run in self.held else [BEHAVE])
            fate = BEHAVE
        else:
            start = next(start for start in reversed(self.starts) if start.pod == identity[-1])
            start.requests += 1
            await wait_until(lambda: start.fates)
            fate = start.fates[min(start.requests, len(start.fates)) - 1]
        if fate in chat.ERRORS:
            status, error = chat.error(fate, model=body["model"])
            return web.json_response(error, status=status)
        if fate == DROP:
            request.transport.close()
            return web.Response()
        return await self._stream(request, body, start, fate)

    async def _stream(self, request, body, start, fate):
        reply = Reply(uuid.uuid4().hex, body["model"], _A_DOLLAR, _SIGNS.get(fate, "Go on."))
        pieces = chat.stream(reply, body)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        try:
            await response.prepare(request)
            await response.write(b"".join(pieces[: _CUT_AFTER.get(fate)]))
        except ConnectionError:
            return response
        if fate in _CUT_AFTER:
            request.transport.close()
        else:
            start.answers += 1
        return response
