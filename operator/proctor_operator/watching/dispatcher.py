"""Starts a worker for each resource of a namespace, and wakes the workers that an event concerns."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from proctor_api.clients.kube import Json
from proctor_api.pods import logs
from proctor_api.resources.kinds import KINDS, RUN, SCHEDULE, SUITE, VARIANT, Kind
from proctor_operator.monitoring.liveness import Liveness, Pulse
from proctor_operator.monitoring.requests import PulsingCluster, PulsingStore
from proctor_operator.pods.common import OWNER_LABEL
from proctor_operator.preparing.workers import SuiteWorker, VariantWorker
from proctor_operator.reconciling.worker import Context, Worker
from proctor_operator.resource import Resource
from proctor_operator.runs.worker import RunWorker
from proctor_operator.schedules.worker import ScheduleWorker

_WORKERS: dict[str, Callable[[Context, Resource[Any]], Worker[Any]]] = {
    SUITE.name: SuiteWorker,
    VARIANT.name: VariantWorker,
    RUN.name: RunWorker,
    SCHEDULE.name: ScheduleWorker,
}
_GONE_REMEMBERED = 10_000


class Dispatcher:
    def __init__(self, context: Context, tasks: asyncio.TaskGroup, liveness: Liveness | None = None) -> None:
        self.context = context
        self.is_started = False
        self._tasks = tasks
        self._liveness = liveness or Liveness()
        self._workers: dict[str, Worker[Any]] = {}
        # A late event must not bring one of these back, to start Pods for a run that was deleted.
        self._gone: dict[str, None] = {}

    def start(self) -> None:
        """Until now it has only filled the directory, so that no worker takes a resource for missing."""
        self.is_started = True
        for kind in KINDS:
            for resource in self.context.directory.all(kind):
                self._start_worker(resource)

    def resource_changed(self, kind: Kind[Any], body: Json, *, is_gone: bool) -> None:
        resource = Resource(kind, body, is_gone)
        if resource.uid in self._gone:
            return
        if resource.is_deleted:
            self._remember_gone(resource.uid)
        elif (namesake := self.context.directory.find(kind, resource.name)) and namesake.uid != resource.uid:
            if resource.version < namesake.version:
                return
            self.resource_changed(kind, namesake.body, is_gone=True)
        self.context.directory.see(resource)
        if worker := self._workers.get(resource.uid):
            worker.see(resource)
            worker.wake()
        elif self.is_started and not resource.is_deleted:
            self._start_worker(resource)
        self._tell_others(resource)

    def child_changed(self, body: Json, *, is_gone: bool) -> None:
        if worker := self._workers.get(body["metadata"]["labels"][OWNER_LABEL]):
            worker.see_child(body, is_gone=is_gone)
            worker.wake()

    def _tell_others(self, resource: Resource[Any]) -> None:
        if resource.kind in (SUITE, VARIANT):
            for worker in self._workers.values():
                if worker.awaits_others:
                    worker.wake()
        for owner in resource.body["metadata"].get("ownerReferences", ()):
            if owner["uid"] in self._workers:
                self._workers[owner["uid"]].wake()

    def _start_worker(self, resource: Resource[Any]) -> None:
        pulse = Pulse(f"{resource} in {resource.namespace}", self._liveness)
        cluster, store = PulsingCluster(self.context.cluster, pulse), PulsingStore(self.context.store, pulse)
        context = replace(self.context, cluster=cluster, store=store, pulse=pulse)
        worker = self._workers[resource.uid] = _WORKERS[resource.kind.name](context, resource)
        with logs.about(namespace=resource.namespace, **{_log_key(resource.kind): resource.name}):
            self._tasks.create_task(worker.work()).add_done_callback(lambda _: self._forget(resource.uid))

    def _forget(self, uid: str) -> None:
        del self._workers[uid]
        self._remember_gone(uid)

    def _remember_gone(self, uid: str) -> None:
        self._gone[uid] = None
        if len(self._gone) > _GONE_REMEMBERED:
            del self._gone[next(iter(self._gone))]


def _log_key(kind: Kind[Any]) -> str:
    """run, suite, variant or schedule."""
    return re.sub("^[A-Z][a-z]+", "", kind.name).lower()
