"""Serves one namespace: holds its Lease, feeds its dispatcher, and makes up for what the watches miss."""

import asyncio
import logging
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from proctor_api.clients import kube
from proctor_api.clients.kube import Json, KubeError
from proctor_api.pods import logs
from proctor_api.resources import GROUP, VERSION
from proctor_api.resources.kinds import KINDS, Kind
from proctor_operator.monitoring.instruments import WATCH_EVENTS
from proctor_operator.monitoring.liveness import Liveness
from proctor_operator.pods.common import OWNER_LABEL
from proctor_operator.reconciling.worker import LIVE_READ_INTERVAL, Context
from proctor_operator.resource import version_of
from proctor_operator.watching.dispatcher import Dispatcher
from proctor_operator.watching.lease import Lease

_SAMPLE_SIZE = 50
_RETRY_SECONDS = 5

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Watched:
    group: str
    version: str
    plural: str
    kind: Kind[Any] | None = None  # None for Pods and Jobs, of which only ours are watched


PODS = Watched("", "v1", "pods")
WATCHED = (
    *(Watched(GROUP, VERSION, kind.plural, kind) for kind in KINDS),
    PODS,
    Watched("batch", "v1", "jobs"),
)


class Service:
    def __init__(self, context: Context, lease: Lease, tasks: asyncio.TaskGroup, liveness: Liveness) -> None:
        """`context.cluster` should be the Lease, so that nothing is done without it."""
        self.namespace = context.settings.namespace
        self.lease = lease
        self.dispatcher = Dispatcher(context, tasks, liveness)
        self._context, self._tasks = context, tasks
        self._health = {each.plural: liveness.watch(f"{each.plural} in {self.namespace}") for each in WATCHED}

    @property
    def is_serving(self) -> bool:
        return self.lease.is_held and self.dispatcher.is_started

    def see(self, watched: Watched, body: Json, *, is_gone: bool) -> None:
        WATCH_EVENTS.labels(watched.plural).inc()
        self._health[watched.plural].brought(version_of(body))
        if watched.kind:
            self.dispatcher.resource_changed(watched.kind, body, is_gone=is_gone)
        else:
            self.dispatcher.child_changed(body, is_gone=is_gone)

    async def serve(self) -> None:
        with logs.about(namespace=self.namespace):
            await self.lease.acquire()
            self._tasks.create_task(self.lease.keep())
            while True:
                is_listed = await self.relist()
                await asyncio.sleep(LIVE_READ_INTERVAL.total_seconds() if is_listed else _RETRY_SECONDS)

    async def relist(self) -> bool:
        """False if the API server did not let it."""
        try:
            for watched in WATCHED:
                newest = await (self._relist(watched, watched.kind) if watched.kind else self._sample(watched))
                self._health[watched.plural].listed(newest)
        except KubeError as error:
            logger.warning("Cannot list the namespace: %s", error)
            for health in self._health.values():
                health.excuse()
            return False
        if not self.dispatcher.is_started:
            self.dispatcher.start()
        return True

    async def _relist(self, watched: Watched, kind: Kind[Any]) -> int:
        # Only what was known before the listing began can be missing from it.
        unseen = {resource.uid: resource for resource in self._context.directory.all(kind)}
        newest = 0
        async for body in kube.list_objects(self._context.cluster, kube.path_of(watched.plural, self.namespace), ""):
            newest = max(newest, version_of(body))
            known = unseen.pop(body["metadata"]["uid"], None)
            if known is None or known.version != version_of(body):
                self.dispatcher.resource_changed(kind, body, is_gone=False)
        for resource in unseen.values():
            self.dispatcher.resource_changed(kind, resource.body, is_gone=True)
        return newest

    async def _sample(self, watched: Watched) -> int:
        """Workers read their own Pods and Jobs, so one page is enough: it only has to show a watch to be dead."""
        query = urlencode({"labelSelector": OWNER_LABEL, "limit": _SAMPLE_SIZE})
        page = await self._context.cluster.request("GET", f"{kube.path_of(watched.plural, self.namespace)}?{query}")
        return max(map(version_of, page["items"]), default=0)
