"""A node with no kubelet. The real scheduler binds Pods to it, and it moves them through their phases."""

import asyncio
import random
import time
from collections import deque
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime

from proctor_api.ledger import layout
from proctor_api.plans.plan import RunId, TryId
from proctor_operator.pods import architectures
from proctor_operator.pods.common import TRY_ANNOTATION
from proctor_operator.states import timestamp
from tests.bench.records import a_realistic_record

NAME = "simulated"
_TAINT = {"key": NAME, "effect": "NoSchedule"}
# Tasks ask for more than the real node has. The run's Jobs fit there, and must not come here.
TASK_CPUS = 500
STEERING = {
    "tolerations": [_TAINT | {"operator": "Exists"}],
    "affinity": {
        "nodeAffinity": {
            "preferredDuringSchedulingIgnoredDuringExecution": [
                {"weight": 100, "preference": {"matchExpressions": [{"key": NAME, "operator": "DoesNotExist"}]}}
            ]
        }
    },
}
_WORKERS = 8
_HEARTBEAT_SECONDS = 20


@dataclass
class Flow:
    """How the Pods of one run end: the oldest first, as long as `keep_running` others are running or yet to come."""

    planned: int
    keep_running: int = 0
    stop_after: int | None = None
    running: deque = field(default_factory=deque)
    started: int = 0
    finished: int = 0
    last_end_at: float = 0
    _released: int = 0

    def due(self):
        while self.running and self._released != self.stop_after:
            if self.started < self.planned and len(self.running) <= self.keep_running:
                return
            self._released += 1
            yield self.running.popleft()


class SimulatedNode:
    def __init__(self, client, store, namespace):
        self.flows = {}  # by the run's name
        self._client, self._store, self._namespace = client, store, namespace
        self._steps = asyncio.PriorityQueue()
        self._draw = random.Random(1)

    def release(self, flow):
        for pod in flow.due():
            self._queue(self._finish, flow, pod)

    def _queue(self, step, flow, pod):
        # Real nodes work side by side, so a small run's Pods must not wait here behind a large one's.
        self._steps.put_nowait((flow.planned, time.monotonic_ns(), id(pod), step, flow, pod))

    async def follow(self):
        pods = f"/api/v1/namespaces/{self._namespace}/pods"
        seen = set()
        async for change, pod in self._client.watch(pods, fieldSelector=f"spec.nodeName={NAME},status.phase=Pending"):
            flow = self.flows.get(pod["metadata"].get("ownerReferences", [{}])[0].get("name"))
            if change == "ADDED" and flow and pod["metadata"]["uid"] not in seen:
                seen.add(pod["metadata"]["uid"])
                self._queue(self._start, flow, pod)

    async def work(self):
        while True:
            *_, step, flow, pod = await self._steps.get()
            await step(flow, pod)

    async def _start(self, flow, pod):
        await self._set_phase(pod, "Running", {"running": {"startedAt": _now()}})
        flow.started += 1
        flow.running.append(pod)
        self.release(flow)

    async def _finish(self, flow, pod):
        owner = pod["metadata"]["ownerReferences"][0]
        run = RunId(namespace=self._namespace, name=owner["name"], uid=owner["uid"])
        try_id = TryId.parse(pod["metadata"]["annotations"][TRY_ANNOTATION])
        record = a_realistic_record(try_id.attempt, self._draw, finished_at=datetime.now(UTC))
        assert await asyncio.to_thread(self._store.create, layout.record(run, try_id), record.encode()), try_id
        await self._set_phase(pod, "Succeeded", {"terminated": {"exitCode": 0, "reason": "Completed"}})
        flow.finished += 1
        flow.last_end_at = time.monotonic()

    async def _set_phase(self, pod, phase, state):
        statuses = [
            {"name": item["name"], "image": item["image"], "imageID": "", "ready": False, "restartCount": 0}
            | {"state": {"running": None} | state}
            for item in pod["spec"]["containers"]
        ]
        path = f"/api/v1/namespaces/{self._namespace}/pods/{pod['metadata']['name']}/status"
        await self._client.send("PATCH", path, {"status": {"phase": phase, "containerStatuses": statuses}})


def _now():
    return timestamp(datetime.now(UTC))


async def _report_in(client):
    room = {"cpu": "10M", "memory": "1Pi", "ephemeral-storage": "1Ei", "pods": "10k"}
    while True:
        ready = {"type": "Ready", "status": "True", "lastHeartbeatTime": _now()}
        status = {"capacity": room, "allocatable": room, "conditions": [ready]}
        await client.send("PATCH", f"/api/v1/nodes/{NAME}/status", {"status": status})
        await asyncio.sleep(_HEARTBEAT_SECONDS)


@asynccontextmanager
async def simulated_node(client, store, namespace):
    node = SimulatedNode(client, store, namespace)
    # Attempts ask for the architecture of their images, which were built on the real node.
    real, *_ = (await client.get("/api/v1/nodes"))["items"]
    labels = {NAME: "true", architectures.LABEL: real["metadata"]["labels"][architectures.LABEL]}
    body = {"metadata": {"name": NAME, "labels": labels}, "spec": {"taints": [_TAINT]}}
    await client.send("POST", "/api/v1/nodes", body)
    try:
        async with asyncio.TaskGroup() as group:
            parts = (_report_in(client), node.follow(), *(node.work() for _ in range(_WORKERS)))
            tasks = [group.create_task(part) for part in parts]
            yield node
            for task in tasks:
                task.cancel()
    finally:
        await client.send("DELETE", f"/api/v1/nodes/{NAME}")
