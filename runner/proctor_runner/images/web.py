"""An HTTP client that takes the chart's way out of the cluster."""

import os
import ssl
import threading

import httpx
from yarl import URL

from proctor_runner.outbound import WayOut

_TIMEOUT = httpx.Timeout(60, connect=10)


class Routed(httpx.BaseTransport):
    """httpx's own reading of NO_PROXY knows no address ranges."""

    def __init__(self, way_out: WayOut, is_verified: bool) -> None:
        self._way_out = way_out
        self._is_verified = is_verified
        self._transports: dict[URL | None, httpx.HTTPTransport] = {}
        self._lock = threading.Lock()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        proxy = self._way_out.proxy_for(URL(str(request.url)))
        with self._lock:
            if proxy not in self._transports:
                verify = self._is_verified and _trust()
                self._transports[proxy] = httpx.HTTPTransport(verify=verify, proxy=str(proxy) if proxy else None)
        return self._transports[proxy].handle_request(request)

    def close(self) -> None:
        for transport in self._transports.values():
            transport.close()


def _trust() -> ssl.SSLContext:
    """Nodes accept a company CA that lacks key identifiers, which Python's strict checks demand."""
    trust = ssl.create_default_context()
    trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return trust


def client(*, is_verified: bool = True, is_direct: bool = False) -> httpx.Client:
    transport = Routed(WayOut() if is_direct else WayOut.from_env(os.environ), is_verified)
    return httpx.Client(transport=transport, timeout=_TIMEOUT, trust_env=False)
