"""Sends a request to the provider once, carries the reply back, and meters it however it ends."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

import aiohttp
from aiohttp import web

from proctor_api.evidence.metering import Exchange, Failure
from proctor_api.plans.prices import Tokens
from proctor_api.reading.loose_json import Json, label
from proctor_runner.gateway.charges import stated_cost
from proctor_runner.gateway.endpoints import Endpoint
from proctor_runner.gateway.estimate import estimate
from proctor_runner.gateway.meter import Meter
from proctor_runner.gateway.outgoing import Outgoing
from proctor_runner.gateway.readers import READERS
from proctor_runner.gateway.refusal import error_response
from proctor_runner.gateway.replies import OversizedReplyError, Reply
from proctor_runner.gateway.trouble import errors
from proctor_runner.gateway.trouble.waits import Wait
from proctor_runner.gateway.upstream import DROPPED_FROM_REPLIES, Upstream
from proctor_runner.scrub import Scrubber

ERROR_LIMIT = 1 << 20
# The client gets nothing until the first content, so that a reply which breaks before it can be asked for again.
# One that has stayed open this long shows a model at work, and a client that saw no sign of it might give up.
HOLD_SECONDS = 20
# A request that fails this late may have met a proxy's time limit, with the model still at work.
_SLOW_FAILURE_SECONDS = 30
# Chat clients often hang up at the last word, a moment before the counts come.
_SECONDS_FOR_COUNTS = 2
_PROVIDER_ERRORS = (aiohttp.ClientError, OSError, OversizedReplyError)


class _ClientLeftError(Exception):
    pass


@dataclass(frozen=True)
class Channel:
    """What the requests of one route share."""

    route: str
    session: aiohttp.ClientSession
    upstream: Upstream
    scrubber: Scrubber
    meter: Meter
    is_open: Callable[[], bool]
    on_success: Callable[[], None]


class Relay:
    def __init__(self, channel: Channel, endpoint: Endpoint, outgoing: Outgoing, wait: Wait) -> None:
        self._channel, self._endpoint, self._outgoing, self._wait = channel, endpoint, outgoing, wait
        self._reader = READERS[endpoint.dialect]()
        self._started_at, self._start = datetime.now(UTC), time.monotonic()
        self._progress = {"sent": False}
        self._first_byte_seconds: float | None = None
        self._content_seconds, self._contents = 0.0, 0  # when the latest content came, and its number
        self._retry_after: float | None = None
        self._status: int | None = None
        self._failure: Failure | None = None
        self._message: str | None = None
        self._cut_by: Literal["Provider", "Client", "Gateway"] | None = None
        self._is_settled = self._is_repeated = False

    async def run(self, request: web.BaseRequest) -> web.StreamResponse | None:
        """None if the client has been told nothing, and the request is to be sent again."""
        upstream = self._channel.upstream
        try:
            async with self._channel.session.request(
                request.method,
                upstream.url_for(self._endpoint, request.query),
                headers=upstream.headers_for(self._endpoint.dialect, request.headers),
                data=self._outgoing.body or None,
                proxy=upstream.proxy,
                allow_redirects=False,  # the key would go along
                trace_request_ctx=self._progress,
            ) as answer:
                self._status, self._first_byte_seconds = answer.status, self._elapsed()
                if answer.status >= 300 or answer.content_type == "text/html":
                    return await self._pass_error(answer)
                return await self._pass_reply(request, answer)
        except _PROVIDER_ERRORS as error:
            failure, message = errors.of_connection(error)
            # An address that has worked is not wrong, whatever a resolver says now.
            self._fail(Failure.UNAVAILABLE if self._wait.is_proven else failure, message)
            return None if self._repeats() else error_response(502, f"no reply from the provider ({self._message}).")
        except asyncio.CancelledError:
            self._note_left()
            raise
        finally:
            self._settle()

    async def _pass_error(self, answer: aiohttp.ClientResponse) -> web.Response | None:
        if answer.status < 400:
            sent = f"a redirect to {answer.headers.get('Location')}" if answer.status >= 300 else "a web page"
            self._fail(Failure.WRONG_ADDRESS, f"the server sent {sent}")
            return error_response(404, f"{self._message}.")
        # Should the body be cut, the status alone must tell.
        self._classify({"message": answer.reason}, answer.headers)
        body = b""
        with contextlib.suppress(*_PROVIDER_ERRORS):
            while len(body) < ERROR_LIMIT and (data := await answer.content.readany()):
                body += data
        body = self._channel.scrubber.data(body)
        if body:
            self._classify(errors.error_in(body), answer.headers)
        if self._repeats():
            return None
        return web.Response(status=answer.status, headers=self._headers_of(answer), body=body)

    async def _pass_reply(self, request: web.BaseRequest, answer: aiohttp.ClientResponse) -> web.StreamResponse | None:
        reply = Reply(self._reader, answer.content_type == "text/event-stream", self._outgoing.hides_usage)
        response = web.StreamResponse(status=answer.status, headers=self._headers_of(answer))
        scrubber = self._channel.scrubber
        try:
            opening = await self._read_opening(answer, reply)
            if not reply.contents and self._repeats():
                return None
            ready, held = scrubber.split(opening)
            self._take_stock(reply)
            await _write(request, response, ready)
            async for data in answer.content.iter_any():
                ready, held = scrubber.split(held + reply.feed(data))
                self._take_stock(reply)
                await _write(request, response, ready)
            rest = scrubber.data(held + self._end(reply))
            self._take_stock(reply)
            await _write(request, response, rest)
        except _PROVIDER_ERRORS as error:
            self._note_dropped(f"the reply was cut ({type(error).__name__}: {error})")
            has_begun = response.prepared or reply.contents or isinstance(error, OversizedReplyError)
            if not has_begun and self._repeats():
                return None
            with contextlib.suppress(_ClientLeftError):
                await _write(request, response, b"")
            # A reply that ended in good order would pass for a whole one.
            if request.transport:
                request.transport.close()
        except _ClientLeftError:
            self._note_left()
            await self._await_counts(answer, reply)
        except asyncio.CancelledError:
            self._note_left()
            await self._await_counts(answer, reply)
            raise
        return response

    async def _read_opening(self, answer: aiohttp.ClientResponse, reply: Reply) -> bytes:
        opening = bytearray()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(HOLD_SECONDS):
                while not reply.has_begun and len(opening) < ERROR_LIMIT:
                    data = await answer.content.readany()
                    opening += reply.feed(data) if data else self._end(reply)
                    if not data:
                        break
        if self._reader.error:
            self._classify(self._reader.error, answer.headers)
        return bytes(opening)

    def _end(self, reply: Reply) -> bytes:
        rest = reply.end()
        if not self._reader.finished:
            self._note_dropped("the reply ended before the model did")
        return rest

    def _repeats(self) -> bool:
        # What is free is not worth a wait, and some servers fail at it every time.
        if self._failure and self._endpoint.inference:
            is_slow = self._progress["sent"] and self._elapsed() > _SLOW_FAILURE_SECONDS
            may_be_billed = self._was_counted() or (is_slow and self._status not in (429, 503, 529))
            self._is_repeated = self._wait.repeats(self._failure, self._retry_after, may_be_billed=may_be_billed)
        return self._is_repeated

    def _was_counted(self) -> bool:
        """Whether the provider gave counts for a reply with no content. Of a failure, only final ones are a bill."""
        reader = self._reader
        if not reader.error:
            return bool(reader.usage)
        tokens = reader.tokens() if reader.finished else None
        return tokens is not None and bool(tokens.input or tokens.output) and stated_cost(reader.usage) != 0

    def _take_stock(self, reply: Reply) -> None:
        if reply.contents > self._contents:
            self._content_seconds, self._contents = self._elapsed(), reply.contents
        is_answer = reply.was_understood and (reply.contents or self._reader.finished) and not self._reader.error
        if self._endpoint.inference and is_answer:
            self._wait.note_answer()
            self._channel.on_success()
        # Before the client sees the last event, so that its next request meets the cap.
        if self._reader.over:
            self._settle()

    async def _await_counts(self, answer: aiohttp.ClientResponse, reply: Reply) -> None:
        if self._reader.finished and self._channel.is_open():
            with contextlib.suppress(*_PROVIDER_ERRORS):
                async with asyncio.timeout(_SECONDS_FOR_COUNTS):
                    while not self._reader.over and (data := await answer.content.readany()):
                        reply.feed(data)

    def _note_left(self) -> None:
        self._cut_by = self._cut_by or ("Client" if self._channel.is_open() else "Gateway")

    def _note_dropped(self, message: str) -> None:
        self._cut_by = "Provider"
        if not self._reader.finished:
            self._fail(Failure.UNAVAILABLE, message)

    def _classify(self, error: Json, headers: Mapping[str, str]) -> None:
        failure = errors.classify(self._status or 0, error, self._outgoing.body)
        self._retry_after = errors.retry_after(headers, error)
        if failure == Failure.RATE_LIMITED and self._wait.is_too_long(self._retry_after):
            failure = Failure.ACCOUNT_LIMIT
        self._fail(failure, errors.message_of(error))

    def _fail(self, failure: Failure, message: str) -> None:
        self._failure, self._message = failure, label(self._channel.scrubber.text(message), 500)

    def _headers_of(self, answer: aiohttp.ClientResponse) -> list[tuple[str, str]]:
        return [
            (name, self._channel.scrubber.text(value))
            for name, value in answer.headers.items()
            if value.isascii() and value.isprintable() and not DROPPED_FROM_REPLIES.fullmatch(name)
        ]

    def _elapsed(self) -> float:
        return round(time.monotonic() - self._start, 4)

    def _is_billable(self) -> bool:
        if not self._endpoint.inference:
            return False
        if self._status is None:
            # The provider may well go on working for a client that has left.
            return self._cut_by is not None and self._progress["sent"]
        if self._is_repeated:
            return self._was_counted()
        began = self._reader.usage or self._reader.characters
        return bool(began) or (self._status < 300 and not self._reader.error and self._failure != Failure.WRONG_ADDRESS)

    def _tokens(self) -> tuple[Tokens | None, bool]:
        """The counts, and whether they are an estimate."""
        reader, outgoing = self._reader, self._outgoing
        tokens = reader.tokens()
        if tokens and tokens.cache_write and tokens.long_cache_write is None and outgoing.asks_for_long_cache:
            # The provider did not split its cache writes by lifetime, so the request has to tell.
            tokens = tokens.model_copy(update={"long_cache_write": tokens.cache_write})
        if (tokens and reader.finished) or not (self._cut_by or reader.error):
            return tokens, False
        precedent = self._channel.meter.precedents.get(outgoing.model)
        return estimate(tokens, reader.characters, outgoing.body, precedent), True

    def _settle(self) -> None:
        if self._is_settled:
            return
        self._is_settled = True
        reader, outgoing = self._reader, self._outgoing
        if reader.error:
            self._classify(reader.error, {})
        seconds, is_cut_by_us = self._elapsed(), self._cut_by in ("Client", "Gateway") and not reader.finished
        billable = self._is_billable()
        tokens, estimated = self._tokens() if billable else (None, False)
        line = Exchange(
            route=self._channel.route,
            path=self._endpoint.path,
            inference=self._endpoint.inference,
            started_at=self._started_at,
            first_sent_at=self._wait.first_sent_at if self._wait.is_repeat else None,
            first_byte_seconds=self._first_byte_seconds,
            seconds=seconds,
            silent_seconds=round(seconds - self._content_seconds, 4) if is_cut_by_us else None,
            requested_model=outgoing.model,
            served_model=reader.model and self._channel.scrubber.text(reader.model),
            service_tier=reader.service_tier,
            offers_tools=outgoing.offers_tools,
            removed_tools=list(outgoing.removed_tools),
            status=self._status,
            failure=self._failure,
            message=self._message,
            cut_by=None if reader.finished and not estimated else self._cut_by,
            billable=billable,
            tokens=tokens,
            parts=[] if estimated else reader.parts(),
            estimated=estimated,
            tool_calls=reader.tool_calls(),
            stated_usd=None if estimated else stated_cost(reader.usage),
        )
        self._channel.meter.record(line, outgoing.body, reader.characters)


async def _write(request: web.BaseRequest, response: web.StreamResponse, data: bytes) -> None:
    try:
        await response.prepare(request)
        if data:
            await response.write(data)
    except ConnectionError:
        raise _ClientLeftError from None
