"""Starts a worker for each resource, and wakes the workers that an event concerns."""

import asyncio
from collections.abc import Callable
from typing import Any

from proctor_api.kube import Json
from proctor_api.resources.kinds import RUN, SUITE, VARIANT, Kind
from proctor_operator.checks import SuiteWorker, VariantWorker
from proctor_operator.pods.common import ATTEMPT_ROLE, OWNER_LABEL, ROLE_LABEL
from proctor_operator.resource import Resource
from proctor_operator.runs.worker import RunWorker
from proctor_operator.worker import Context, Worker

_WORKERS: dict[str, Callable[[Context, Resource[Any]], Worker[Any]]] = {
    SUITE.name: SuiteWorker,
    VARIANT.name: VariantWorker,
    RUN.name: RunWorker,
}


class Dispatcher:
    def __init__(self, context: Context, tasks: asyncio.TaskGroup) -> None:
        self._context = context
        self._tasks = tasks
        self._workers: dict[str, Worker[Any]] = {}

    def resource_changed(self, kind: Kind[Any], body: Json, *, is_gone: bool) -> None:
        resource = Resource(kind, body, is_gone)
        self._context.directory.see(resource)
        if worker := self._workers.get(resource.uid):
            worker.resource = resource
            worker.wake()
        elif not resource.is_deleted:
            worker = self._workers[resource.uid] = _WORKERS[kind.name](self._context, resource)
            self._tasks.create_task(worker.work()).add_done_callback(lambda _: self._workers.pop(resource.uid))
        if kind is not RUN:
            for other in self._workers.values():
                if isinstance(other, RunWorker) and other.attempts is None:
                    other.wake()

    def child_changed(self, body: Json, *, is_gone: bool) -> None:
        labels = body["metadata"]["labels"]
        worker = self._workers.get(labels[OWNER_LABEL])
        if worker is None:
            return
        # A run that is still loading lists its Pods afterwards.
        if labels.get(ROLE_LABEL) == ATTEMPT_ROLE and isinstance(worker, RunWorker) and worker.attempts:
            worker.attempts.see(body, is_gone=is_gone)
        worker.wake()
