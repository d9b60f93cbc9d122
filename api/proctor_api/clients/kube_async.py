"""Carries the requests of Proctor's own Pods to the API server, many at once."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
from aiohttp.http_exceptions import HttpProcessingError
from kubernetes import client

from proctor_api.clients import kube, kube_login
from proctor_api.clients.kube import Body, Json, KubeError

WATCH_SECONDS = 300
_TIMEOUT = aiohttp.ClientTimeout(total=30)
# The API server sends a bookmark each minute, so a longer silence means that the connection was dropped.
_WATCH_TIMEOUT = aiohttp.ClientTimeout(total=WATCH_SECONDS + 30, sock_connect=30, sock_read=70)
# A line may be twice as long, which is more than any object.
_BUFFER_BYTES = 1 << 21


class AsyncApiServer:
    def __init__(self, caller: str, configuration: client.Configuration | None = None) -> None:
        self._caller, self._configuration = caller, configuration or kube_login.in_cluster()
        self._address: str = self._configuration.host
        tls = kube_login.tls_of(self._configuration)
        # It uses no proxy, since none lies between a Pod and its API server.
        self._session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=tls), read_bufsize=_BUFFER_BYTES)

    async def request(self, method: str, path: str, body: Body = None) -> Json:
        async with self._open(method, path, body, _TIMEOUT) as response:
            return kube.decode(await response.read(), self._address)

    async def watch(self, collection: str, selector: str, version: str) -> AsyncIterator[tuple[str, Json]]:
        """The type and the object of each event after a version, bookmarks included, until the server ends it."""
        query = {"watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": str(WATCH_SECONDS)}
        path = kube.with_query(collection, query | {"labelSelector": selector, "resourceVersion": version})
        async with self._open("GET", path, None, _WATCH_TIMEOUT) as response:
            async for line in response.content:
                event = kube.decode(line, self._address)
                change, body = event["type"], event["object"]
                if change == "ERROR":
                    raise KubeError(body["code"], body.get("reason", ""), body.get("message", ""))
                yield change, body

    async def close(self) -> None:
        await self._session.close()

    @asynccontextmanager
    async def _open(
        self, method: str, path: str, body: Body, limits: aiohttp.ClientTimeout
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        data, headers = kube.encode(method, body)
        try:
            headers |= kube_login.headers(self._configuration, self._caller)
            url = self._address + path
            async with self._session.request(method, url, data=data, headers=headers, timeout=limits) as response:
                if response.status >= 300:
                    raise kube.refusal(response.status, await response.read())
                yield response
        except (aiohttp.ClientError, HttpProcessingError, OSError) as error:
            raise KubeError(0, "Unreachable", f"The API server did not answer: {error!r}") from error
