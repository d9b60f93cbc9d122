"""The scripted provider's HTTP server, and its ledger."""

import asyncio
import json
import threading
import time
import uuid
from dataclasses import asdict, dataclass
from functools import partial

from aiohttp import web

from scripted.provider import chat, gemini, messages, responses
from scripted.provider.script import Counts, Fault, Script, next_reply

KEY = "placeholder-provider-key-0123456789"
_REPLY_FAULTS = (None, "cut", "stream_error", "early_cut", "early_error", "stall", "hang")


@dataclass
class Entry:
    """One request. `usage` is what the reply said, or would have said had it not been cut."""

    protocol: str | None  # None for what is not inference
    path: str
    headers: dict
    body: dict | None
    model: str | None = None
    served_model: str | None = None
    status: int = 200
    usage: Counts | None = None
    complete: bool = False


class ScriptedProvider:
    """Runs in its own thread: `with ScriptedProvider(script) as provider: provider.url`.

    `key=None` asks for no key, and `models=None` serves any model. `script` may be replaced while it runs.
    GET /ledger returns the ledger as JSON. `sock` is a bound socket to listen on, such as one in a cluster's network.
    """

    def __init__(self, script=None, *, key=KEY, models=None, host="127.0.0.1", port=0, ssl_context=None, sock=None):
        self.script = script or Script()
        self.key, self.models = key, models
        self.host, self.port, self._ssl_context = host, port, ssl_context
        self._sock = sock
        self.ledger: list[Entry] = []
        self._admitted = self._serving = 0
        self._first_strikes = {}  # by the fault's place in the script
        self._released = asyncio.Event()

    @property
    def url(self):
        """The base URL for Anthropic and Gemini. OpenAI's has /v1 added."""
        return f"{'https' if self._ssl_context else 'http'}://{self.host}:{self.port}"

    @property
    def replies(self):
        """The inference requests that were answered in full."""
        return [entry for entry in self.ledger if entry.complete]

    def script_for(self, body):
        """A subclass may choose the replies by what is asked. Faults and limits stay those of `script`."""
        return self.script

    def release(self):
        """Lets stalled and hanging replies go on."""
        self._loop.call_soon_threadsafe(self._released.set)

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        self.release()
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        app = web.Application(client_max_size=256 << 20)
        app.router.add_post("/v1/messages", partial(self._infer, messages))
        app.router.add_post("/{root:v1|v1beta/openai}/chat/completions", partial(self._infer, chat))
        app.router.add_post("/v1/responses", partial(self._infer, responses))
        app.router.add_post(
            "/{version:v1|v1beta}/models/{model}:{verb:generateContent|streamGenerateContent}",
            partial(self._infer, gemini),
        )
        app.router.add_get("/ledger", self._show_ledger)
        app.router.add_route("*", "/{path:.*}", self._other)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=1)
        await self._runner.setup()
        if self._sock:
            await web.SockSite(self._runner, self._sock, ssl_context=self._ssl_context).start()
            self.host = self._sock.getsockname()[0]
        else:
            await web.TCPSite(self._runner, self.host, self.port, ssl_context=self._ssl_context).start()
        self.port = self._runner.addresses[0][1]

    async def _show_ledger(self, _):
        return web.json_response([asdict(entry) for entry in self.ledger])

    async def _other(self, request):
        entry = Entry(None, request.path_qs, dict(request.headers), None)
        self.ledger.append(entry)
        protocol = (
            gemini if "x-goog-api-key" in request.headers else messages if "x-api-key" in request.headers else chat
        )
        if self.key and protocol.key_of(request) != self.key:
            return self._refuse(protocol, "wrong_key", request, entry)
        if request.path.endswith(("/count_tokens", "/input_tokens", ":countTokens")):
            return web.json_response({"totalTokens" if protocol is gemini else "input_tokens": 42})
        if request.path.endswith("/models"):
            listed = [{"id": name, "name": f"models/{name}"} for name in self.models or []]
            return web.json_response({"object": "list", "data": listed, "models": listed, "has_more": False})
        entry.status = 404
        return web.json_response({"error": {"message": f"Invalid URL ({request.path})"}}, status=404)

    def _refuse(self, protocol, kind, request, entry, headers=None):
        entry.status, body = protocol.error(kind, model=entry.model, key=protocol.key_of(request))
        # So that agents which retry do not keep a test waiting.
        return web.json_response(
            body,
            status=entry.status,
            headers={"retry-after": "1", "retry-after-ms": "10"} if headers is None else headers,
        )

    def _fault(self, protocol, request, model):
        if self.key and protocol.key_of(request) != self.key:
            return Fault("wrong_key")
        if self.models is not None and model not in self.models:
            return Fault("unknown_model")
        self._admitted += 1
        now = time.monotonic()
        for place, fault in enumerate(self.script.faults):
            if fault.strikes(self._admitted - 1, now - self._first_strikes.get(place, now)):
                self._first_strikes.setdefault(place, now)
                return fault
        if self.script.at_once is not None and self._serving >= self.script.at_once:
            return Fault("rate_limit", headers={"retry-after": "1"})
        return Fault(None)

    async def _infer(self, protocol, request):
        text = await request.text()
        body = json.loads(text)
        model = request.match_info.get("model") or body.get("model")
        entry = Entry(protocol.NAME, request.path_qs, dict(request.headers), body, model)
        self.ledger.append(entry)
        fault = self._fault(protocol, request, model)
        if fault.kind == "reply":
            entry.status = fault.status
            return web.json_response(fault.body, status=fault.status, headers=fault.headers)
        if fault.kind == "drop":
            request.transport.close()
            return web.Response()
        if fault.kind not in _REPLY_FAULTS:
            return self._refuse(protocol, fault.kind, request, entry, fault.headers)
        self._serving += 1
        try:
            return await self._answer(protocol, request, entry, text, fault.kind)
        finally:
            self._serving -= 1

    async def _answer(self, protocol, request, entry, text, fault):
        body, model = entry.body, entry.model
        try:
            question = protocol.question(body)
        except (KeyError, TypeError):
            return self._refuse(protocol, "bad_request", request, entry)
        script = self.script_for(body)
        reply = next_reply(script, question, text, uuid.uuid4().hex[:24], model)
        entry.served_model, entry.usage = reply.model, reply.usage
        await asyncio.sleep(script.reply_seconds)
        if fault == "hang":
            await self._released.wait()

        if body.get("stream") or request.match_info.get("verb") == "streamGenerateContent":
            content_type, pieces = "text/event-stream", protocol.stream(reply, body)
        else:
            data = json.dumps(protocol.whole(reply)).encode()
            content_type, pieces = "application/json", [data[:40], data[40:]]
        response = web.StreamResponse(headers={"Content-Type": content_type, "request-id": f"req_{reply.id}"})
        await response.prepare(request)
        middle = len(pieces) // 2
        if fault in ("early_cut", "early_error"):
            # The first event of a stream only opens it, except at Google.
            middle, entry.usage = int(content_type == "text/event-stream" and protocol is not gemini), None
        for piece in pieces[:middle]:
            await response.write(piece)
        if fault in ("cut", "early_cut"):
            request.transport.close()
        elif fault == "early_error" and content_type == "application/json":
            await response.write(json.dumps(protocol.error("overloaded")[1]).encode())
        elif fault in ("stream_error", "early_error"):
            await response.write(protocol.stream_error())
        else:
            if fault == "stall":
                await self._released.wait()
            entry.complete = True
            for piece in pieces[middle:]:
                await response.write(piece)
        return response
