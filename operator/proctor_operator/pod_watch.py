"""The watch on our Pods. Kopf would give each a task and a queue, and cost more CPU time than all other work."""

import asyncio
import logging
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from http import HTTPStatus

import aiohttp
import kopf
from aiohttp.http_exceptions import HttpProcessingError
from pydantic_core import from_json

from proctor_api.kube import PAGE_SIZE, Json, KubeError
from proctor_operator.pods.common import OWNER_LABEL
from proctor_operator.service import PODS, Service

WATCH_SECONDS = 300
_RETRY_SECONDS = 3
_RENEWAL_SECONDS = 0.1
# The API server sends a bookmark each minute, so a longer silence means that the connection was dropped.
_TIMEOUT = aiohttp.ClientTimeout(total=WATCH_SECONDS + 30, sock_connect=30, sock_read=70)
# A line may be twice as long, which is more than any object.
_BUFFER_BYTES = 1 << 21
_EVENTS_PER_TURN = 16
# The version is too old or, after a restore of etcd, too new.
_CANNOT_GO_ON = (HTTPStatus.GONE, HTTPStatus.GATEWAY_TIMEOUT)

logger = logging.getLogger(__name__)


def _login() -> kopf.ConnectionInfo:
    """Each time anew, since the kubelet replaces the token."""
    login = kopf.login_with_service_account(settings=kopf.OperatorSettings())
    if login is None:
        raise KubeError(0, "NoToken", "The operator's Pod has no token. Let its ServiceAccount mount one.")
    return login


class PodWatch:
    def __init__(self, service: Service, login: Callable[[], kopf.ConnectionInfo] = _login) -> None:
        self._service, self._login = service, login
        self._version = ""

    async def run(self) -> None:
        """Never ends. A deletion that it misses, the worker's own listing makes up for."""
        while True:
            try:
                self._version = self._version or await self._list()
                await self._follow()
                await asyncio.sleep(_RENEWAL_SECONDS)
            except (KubeError, aiohttp.ClientError, HttpProcessingError, OSError, ValueError) as error:
                if isinstance(error, KubeError) and error.status in _CANNOT_GO_ON:
                    self._version = ""
                logger.warning("The watch on the Pods in %s starts again: %r", self._service.namespace, error)
                await asyncio.sleep(_RETRY_SECONDS)

    async def _list(self) -> str:
        """Returns the listing's version. Only one page is held at a time."""
        query = {"limit": str(PAGE_SIZE)}
        while True:
            async with self._get(query) as response:
                page = from_json(await response.read())
            for pod in page["items"]:
                self._tell(pod, is_gone=False)
            if not page["metadata"].get("continue"):
                return str(page["metadata"]["resourceVersion"])
            query["continue"] = page["metadata"]["continue"]

    async def _follow(self) -> None:
        query = {"watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": str(WATCH_SECONDS)}
        async with self._get(query | {"resourceVersion": self._version}) as response:
            seen = 0
            async for line in response.content:
                event = from_json(line)
                change, body = event["type"], event["object"]
                if change == "ERROR":
                    raise KubeError(body["code"], body.get("reason", ""), body.get("message", ""))
                self._version = body["metadata"]["resourceVersion"]
                if change != "BOOKMARK":
                    self._tell(body, is_gone=change == "DELETED")
                # Reading what is already buffered would never let anything else run.
                if (seen := seen + 1) % _EVENTS_PER_TURN == 0:
                    await asyncio.sleep(0)

    def _tell(self, pod: Json, *, is_gone: bool) -> None:
        try:
            self._service.see(PODS, pod, is_gone=is_gone)
        except Exception:
            # Anyone may put our label on a Pod, and that must not end the other runs' watch.
            logger.exception("Pod %s in %s cannot be read.", pod["metadata"]["name"], self._service.namespace)

    @asynccontextmanager
    async def _get(self, query: dict[str, str]) -> AsyncIterator[aiohttp.ClientResponse]:
        login, path = self._login(), PODS.path(self._service.namespace)
        headers = {"Authorization": f"Bearer {login.token}", "User-Agent": "proctor-operator"}
        tls = ssl.create_default_context(cafile=login.ca_path)
        async with (
            aiohttp.ClientSession(login.server, timeout=_TIMEOUT, read_bufsize=_BUFFER_BYTES) as session,
            session.get(path, params=query | {"labelSelector": OWNER_LABEL}, headers=headers, ssl=tls) as response,
        ):
            if not response.ok:
                raise KubeError(response.status, response.reason or "", await response.text(errors="replace"))
            yield response
