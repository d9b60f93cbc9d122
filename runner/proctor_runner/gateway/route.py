"""A way through the gateway to one model, which the runner opens and closes."""

import asyncio
import logging
import secrets
from collections.abc import Callable
from datetime import UTC, datetime

import aiohttp
from aiohttp import web

from proctor_api.evidence import metering
from proctor_api.evidence.metering import Exchange, Failure
from proctor_api.ledger.records import AgentEnding, Usage
from proctor_api.reading.loose_json import label
from proctor_runner.gateway.endpoints import Endpoint, endpoint_of
from proctor_runner.gateway.meter import Meter
from proctor_runner.gateway.outgoing import Outgoing, prepare
from proctor_runner.gateway.purse import Purse
from proctor_runner.gateway.refusal import RefusalError, error_response
from proctor_runner.gateway.relay import Channel, Relay
from proctor_runner.gateway.trouble.verdict import Verdict, verdict_of
from proctor_runner.gateway.trouble.waits import Waits
from proctor_runner.gateway.upstream import Upstream
from proctor_runner.scrub import Scrubber

BODY_LIMIT = 32 << 20  # Anthropic's own
# These keep a sandbox from filling the runner's memory, which would earn it a new try.
BODIES_IN_FLIGHT_LIMIT = 64 << 20
IN_FLIGHT_LIMIT = 128
REQUEST_LIMIT = 50_000

_log = logging.getLogger(__name__)


class Route:
    """Made by `Gateway.add_route`, closed at first. Give the client `base_url` and `api_key`."""

    def __init__(
        self,
        name: str,
        base_url: str,
        model_id: str,
        session: aiohttp.ClientSession,
        upstream: Upstream,
        meter: Meter,
        purse: Purse,
        cap_usd: float | None,
        on_first_success: Callable[[], object] | None,
    ) -> None:
        self.name = name
        self.base_url = base_url  # with no API version, though requests may add any
        self.api_key = f"sk-proctor-{secrets.token_hex(16)}"
        self.waits = Waits()
        self._model_id = model_id
        self._cap_usd = cap_usd
        self._on_first_success = on_first_success
        self._meter = meter
        self._purse = purse
        self._channel = Channel(
            name, session, upstream, Scrubber(upstream.secrets), meter, lambda: self._is_open, self._succeed
        )
        self._is_open = self._web_access = False
        self._in_flight: dict[asyncio.Task[object], int] = {}  # with the bytes that each holds

    def open(self, *, web_access: bool) -> None:
        """Without `web_access`, the provider is kept from searching or fetching. Call it again to change that."""
        self._is_open, self._web_access = True, web_access

    async def close(self) -> None:
        """Cuts the requests in flight. When it returns they are metered, and nothing more can be spent."""
        self._is_open = False
        tasks = list(self._in_flight)
        for task in tasks:
            task.cancel()
        if tasks:
            await asyncio.wait(tasks)
        self._purse.end_turn()

    @property
    def log(self) -> list[Exchange]:
        return list(self._meter.lines)

    @property
    def secrets(self) -> list[str]:
        return list(self._channel.upstream.secrets)

    @property
    def spend_usd(self) -> float | None:
        """With stand-ins. None if the provider may have charged and nothing at all can be estimated."""
        meter = self._meter
        return None if meter.has_uncounted and not meter.spent_usd else round(meter.spent_usd, 12)

    @property
    def stand_in_usd(self) -> float:
        return round(self._meter.stand_in_usd, 12)

    def usage(self) -> Usage:
        return metering.usage_of(self._meter.lines, self.name)

    def verdict(self, ending: AgentEnding | None) -> Verdict | None:
        return verdict_of(self._meter.lines, self._model_id, ending, self.waits)

    def warnings(self) -> list[str]:
        unwritten = [f"The gateway's log is incomplete: {self._meter.write_error}."] if self._meter.write_error else []
        return metering.warnings_of(self._meter.lines, self.name) + unwritten

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        task = asyncio.current_task()
        assert task is not None
        endpoint = endpoint_of(request.method, request.path, self._channel.upstream.native)
        self._in_flight[task] = 0
        try:
            if endpoint is None:
                raise RefusalError(404, "only inference, token counts and the model list are forwarded.")
            self._admit(endpoint)
            outgoing = Outgoing()
            if request.method == "POST":
                outgoing = prepare(endpoint, await self._read(request, task), self._model_id, self._web_access)
                await self._await_budget(endpoint, outgoing)
                # A body can take as long to come as its sender likes.
                self._admit(endpoint)
            with self.waits.of_request(outgoing.model, outgoing.offers_tools) as wait:
                while (response := await Relay(self._channel, endpoint, outgoing, wait).run(request)) is None:
                    await wait.pause()
                    with wait.held():
                        await self._await_budget(endpoint, outgoing)
                    self._admit(endpoint)
                return response
        except RefusalError as refusal:
            self._record_refusal(request, endpoint, refusal)
            return error_response(refusal.status, str(refusal))
        finally:
            del self._in_flight[task]

    async def _await_budget(self, endpoint: Endpoint, outgoing: Outgoing) -> None:
        if endpoint.inference and not await self._purse.admit(outgoing.body, offers_tools=outgoing.offers_tools):
            raise RefusalError(402, "the run's budget is spent.")

    def _admit(self, endpoint: Endpoint) -> None:
        if not self._is_open:
            raise RefusalError(403, f"the {self.name} may not call the model at this stage of the attempt.")
        if endpoint.inference and self._cap_usd is not None and self._meter.spent_usd >= self._cap_usd:
            message = f"the attempt has spent ${self._meter.spent_usd:.4f}, and its cap is ${self._cap_usd:g}."
            raise RefusalError(402, message, Failure.CAP_REACHED)
        if len(self._meter.lines) >= REQUEST_LIMIT:
            raise RefusalError(403, f"an attempt may make {REQUEST_LIMIT:,} requests, and this one has.")
        if len(self._in_flight) > IN_FLIGHT_LIMIT:
            raise RefusalError(429, f"{IN_FLIGHT_LIMIT} requests are in flight. Wait for one to end.")

    async def _read(self, request: web.BaseRequest, task: asyncio.Task[object]) -> bytes:
        pieces = []
        try:
            async for piece in request.content.iter_any():
                pieces.append(piece)
                self._in_flight[task] += len(piece)
                if self._in_flight[task] > BODY_LIMIT:
                    raise RefusalError(413, f"a request may have {BODY_LIMIT >> 20} MiB. Send less.")
                if sum(self._in_flight.values()) > BODIES_IN_FLIGHT_LIMIT:
                    raise RefusalError(
                        429, f"{BODIES_IN_FLIGHT_LIMIT >> 20} MiB are in flight. Wait for a request to end."
                    )
        except web.RequestPayloadError:
            raise RefusalError(400, "the request's body does not match its Content-Encoding or its length.") from None
        return b"".join(pieces)

    def _record_refusal(self, request: web.BaseRequest, endpoint: Endpoint | None, refusal: RefusalError) -> None:
        line = Exchange(
            route=self.name,
            path=label(endpoint.path if endpoint else request.path) or "/",
            inference=endpoint is not None and endpoint.inference,
            started_at=datetime.now(UTC),
            seconds=0,
            status=refusal.status,
            failure=refusal.failure,
            message=str(refusal)[:1].upper() + str(refusal)[1:],
        )
        self._meter.record(line)

    def _succeed(self) -> None:
        callback, self._on_first_success = self._on_first_success, None
        try:
            if callback:
                callback()
        except Exception:
            # It must not pass for the provider's failure, or cost the agent its reply.
            _log.exception("The callback for the first successful request failed")
