"""The watch on our Pods. Kopf would give each a task and a queue, and cost more CPU time than all other work."""

import asyncio
import logging
from http import HTTPStatus

from proctor_api.clients import kube
from proctor_api.clients.kube import Json, KubeError
from proctor_api.clients.kube_async import AsyncApiServer
from proctor_operator.pods.common import OWNER_LABEL
from proctor_operator.watching.service import PODS, Service

_RETRY_SECONDS = 3
_RENEWAL_SECONDS = 0.1
_EVENTS_PER_TURN = 16
# The version is too old or, after a restore of etcd, too new.
_CANNOT_GO_ON = (HTTPStatus.GONE, HTTPStatus.GATEWAY_TIMEOUT)

logger = logging.getLogger(__name__)


class PodWatch:
    def __init__(self, service: Service, api: AsyncApiServer) -> None:
        self._service, self._api, self._pods = service, api, kube.path_of("pods", service.namespace)
        self._version = ""

    async def run(self) -> None:
        """Never ends. A deletion that it misses, the worker's own listing makes up for."""
        while True:
            try:
                self._version = self._version or await self._list()
                await self._follow()
                await asyncio.sleep(_RENEWAL_SECONDS)
            except KubeError as error:
                if error.status in _CANNOT_GO_ON:
                    self._version = ""
                logger.warning("The watch on the Pods in %s starts again: %r", self._service.namespace, error)
                await asyncio.sleep(_RETRY_SECONDS)

    async def _list(self) -> str:
        """Returns the listing's version. Only one page is held at a time."""
        async for page in kube.pages(self._api, self._pods, OWNER_LABEL):
            for pod in page["items"]:
                self._tell(pod, is_gone=False)
        return str(page["metadata"]["resourceVersion"])

    async def _follow(self) -> None:
        seen = 0
        async for change, body in self._api.watch(self._pods, OWNER_LABEL, self._version):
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
