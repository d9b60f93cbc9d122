"""The gateway's listener. A request's placeholder key chooses its route."""

import hmac
from collections.abc import Callable
from pathlib import Path
from typing import Self

from aiohttp import web

from proctor_api.errors import ProctorError
from proctor_api.mount_paths import SECRETS_FOLDER
from proctor_api.plans.prices import PriceTable
from proctor_api.resources.model import ModelSpec
from proctor_runner.gateway.meter import Meter
from proctor_runner.gateway.purse import Purse
from proctor_runner.gateway.refusal import error_response
from proctor_runner.gateway.route import Route
from proctor_runner.gateway.upstream import Network, Upstream

HOST = "127.0.0.1"


class Gateway:
    """An async context manager. It listens on a free loopback port, and closes every route when it exits."""

    def __init__(
        self, log_path: Path | None, network: Network, secrets_folder: Path = SECRETS_FOLDER, purse: Purse | None = None
    ) -> None:
        self._log_path = log_path
        self._network = network
        self._secrets_folder = secrets_folder
        self._purse = purse or Purse(lambda: 0)
        self._routes: list[Route] = []

    async def __aenter__(self) -> Self:
        self._session = self._network.session()
        # Cancellation is how a client that hangs up stops the provider's work.
        self._runner = web.ServerRunner(
            web.Server(self._handle, handler_cancellation=True, access_log=None), shutdown_timeout=1
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, HOST, 0).start()
        self.port: int = self._runner.addresses[0][1]
        return self

    async def __aexit__(self, *_: object) -> None:
        for route in self._routes:
            await route.close()
        await self._runner.cleanup()
        await self._session.close()

    def add_route(
        self,
        name: str,
        model: ModelSpec,
        prices: PriceTable | None,
        *,
        cap_usd: float | None = None,
        on_first_success: Callable[[], object] | None = None,
    ) -> Route:
        """Reads the model's Secrets now. `on_first_success` is called on the event loop, and must not block."""
        if any(route.name == name for route in self._routes):
            raise ValueError(f"There is a route {name} already: open that one again.")
        if cap_usd is not None and not (prices and prices.has_price(model.model_id)):
            raise ProctorError(f"A cap cannot be kept, because {model.name} has no price. Give model.price.")
        upstream = Upstream(model, self._network, self._secrets_folder)
        meter = Meter(prices, model.model_id, self._log_path)
        url = f"http://{HOST}:{self.port}"
        route = Route(name, url, model.model_id, self._session, upstream, meter, self._purse, cap_usd, on_first_success)
        self._routes.append(route)
        return route

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.headers.get("Upgrade", "").lower() == "websocket":
            # On this status alone Codex turns to HTTP at once. On any other it tries again for seconds.
            return error_response(426, "WebSockets are not forwarded. Use HTTP.")
        keys = [request.headers.get(name, "") for name in ("x-api-key", "x-goog-api-key", "api-key")]
        keys += [request.headers.get("Authorization", "").rpartition(" ")[2], request.query.get("key", "")]
        for route in self._routes:
            if any(key.isascii() and hmac.compare_digest(key, route.api_key) for key in keys):
                return await route.handle(request)
        return error_response(401, "that key is unknown. Use the one in the environment.")
