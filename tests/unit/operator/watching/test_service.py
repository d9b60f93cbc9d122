"""One namespace's real workers, behind watches that lag, repeat themselves or say nothing."""

import asyncio
import json
import logging

import pytest

from proctor_api.clients.kube import path_of
from proctor_api.pods import logs
from proctor_api.resources.kinds import RUN, SCHEDULE, VARIANT
from proctor_api.resources.run import PodSettings
from proctor_api.resources.schedule import SCHEDULE_LABEL
from proctor_operator.monitoring.liveness import DEAD_WATCH_SECONDS, Liveness
from proctor_operator.reconciling.worker import Context
from proctor_operator.settings import Settings
from proctor_operator.watching.lease import Lease
from proctor_operator.watching.service import WATCHED, Service
from tests.support.api_server import Clock, MemoryApiServer
from tests.support.cluster import SETTINGS
from tests.support.store import MemoryStore

RUN_SPEC = {"suite": "absent", "variants": ["nop"]}


class Namespace:
    """Also stands for the task group, so that a test sees which workers there are."""

    def __init__(self):
        self.server, self.clock, self.workers = MemoryApiServer(), Clock(), []
        self.liveness = Liveness(self.clock)
        lease = Lease(self.server, SETTINGS.namespace, "pod", self.clock)
        self.service = Service(Context(SETTINGS, self.server, MemoryStore()), lease, self, self.liveness)

    def create_task(self, work):
        self.workers.append(asyncio.create_task(work))
        return self.workers[-1]

    def stored(self, kind=RUN, name="pilot"):
        return self.server.objects[path_of(kind.plural, SETTINGS.namespace, name)]

    def apply(self, kind=RUN, name="pilot", spec=RUN_SPEC, **metadata):
        return self.server.put(path_of(kind.plural, SETTINGS.namespace, name), {"spec": spec, "metadata": metadata})

    def edit(self, **fields):
        return self.server.put(path_of(RUN.plural, SETTINGS.namespace, "pilot"), self.stored() | fields)

    def bring(self, body, kind=RUN, is_gone=False):
        self.service.see(next(each for each in WATCHED if each.kind is kind), body, is_gone=is_gone)

    def known(self):
        return self.service.dispatcher.context.directory.find(RUN, "pilot")

    def alive(self):
        return [not worker.done() for worker in self.workers]

    async def until(self, probe):
        async with asyncio.timeout(60):
            while not probe():  # noqa: ASYNC110
                await asyncio.sleep(0.005)

    async def with_a_waiting_run(self):
        await self.service.relist()
        self.bring(body := self.apply())
        await self.until(lambda: self.stored()["status"].get("phase") == "Pending")
        return body


@pytest.fixture
async def namespace(monkeypatch):
    # Only being woken may explain what a worker does.
    monkeypatch.setattr("proctor_operator.reconciling.worker.PASS_SECONDS", 3600)
    namespace = Namespace()
    yield namespace
    for worker in namespace.workers:
        worker.cancel()
    assert not [
        end for end in await asyncio.gather(*namespace.workers, return_exceptions=True) if isinstance(end, Exception)
    ]


async def test_no_worker_starts_before_every_kind_has_been_listed(namespace):
    namespace.bring(namespace.apply())
    namespace.apply(VARIANT, "nop", {"agent": {"name": "nop"}})
    namespace.server.is_down = True
    assert (await namespace.service.relist(), namespace.alive()) == (False, [])
    namespace.server.is_down = False
    assert (await namespace.service.relist(), namespace.alive()) == (True, [True, True])


async def test_a_deletion_that_no_watch_told_of_ends_the_worker_for_good(namespace):
    body = await namespace.with_a_waiting_run()
    namespace.server.objects.clear()
    await namespace.service.relist()
    await namespace.until(lambda: namespace.alive() == [False])
    namespace.bring(body)
    assert (namespace.alive(), namespace.known()) == ([False], None)


async def test_a_run_that_was_replaced_unseen_gives_way_to_its_namesake(namespace):
    old = await namespace.with_a_waiting_run()
    namespace.bring(new := namespace.apply())
    await namespace.until(lambda: namespace.alive() == [False, True])
    namespace.bring(old, is_gone=True)
    assert namespace.known().uid == new["metadata"]["uid"]


async def test_an_edit_is_found_without_the_watch_and_a_late_event_does_not_undo_it(namespace):
    stale = await namespace.with_a_waiting_run()
    namespace.edit(spec=RUN_SPEC | {"suspend": True})
    await namespace.service.relist()
    namespace.bring(stale)
    await namespace.until(lambda: namespace.stored()["status"]["phase"] == "Suspended")
    assert namespace.known().spec.suspend


async def test_a_status_that_someone_else_overwrote_is_put_right(namespace):
    await namespace.with_a_waiting_run()
    namespace.bring(namespace.edit(status={"phase": "Running"}))
    await namespace.until(lambda: namespace.stored()["status"]["phase"] == "Pending")


async def test_a_silent_watch_fails_liveness_but_not_while_the_api_server_is_down(namespace):
    await namespace.with_a_waiting_run()
    problems = []
    for is_down in (False, True, False, False):
        namespace.server.is_down = is_down
        await namespace.service.relist()
        problems.append(namespace.liveness.problems())
        namespace.clock.now += DEAD_WATCH_SECONDS
    assert problems == [[], [], [], [f"The watch on evalruns in {SETTINGS.namespace} misses changes."]]


async def test_a_schedule_is_woken_by_its_run(namespace):
    spec = {"schedule": "0 2 * * *", "suspend": True, "runTemplate": {"spec": RUN_SPEC}}
    uid = namespace.apply(SCHEDULE, "nightly", spec)["metadata"]["uid"]
    await namespace.service.relist()
    await namespace.until(lambda: namespace.stored(SCHEDULE, "nightly")["status"].get("conditions"))
    namespace.bring(namespace.apply(ownerReferences=[{"uid": uid}], labels={SCHEDULE_LABEL: "nightly"}))
    await namespace.until(lambda: namespace.stored(SCHEDULE, "nightly")["status"].get("active") == ["pilot"])


async def test_a_workers_log_lines_name_its_run(namespace, caplog):
    caplog.set_level(logging.INFO, "proctor_operator")
    caplog.handler.setFormatter(logs.JsonLines())
    await namespace.with_a_waiting_run()
    logging.getLogger("proctor_operator").info("Of no run.\n\x1b[2J")
    of_run, other = map(json.loads, caplog.text.splitlines())
    assert (of_run["namespace"], of_run["run"], "absent" in of_run["message"]) == (SETTINGS.namespace, "pilot", True)
    assert (list(other), other["message"]) == (["time", "level", "message"], "Of no run.\n\x1b[2J")


def settings_with(**values):
    return Settings.model_validate(SETTINGS.model_dump() | values)


def test_the_listed_namespaces_are_served_once_each_or_else_the_operators_own():
    assert SETTINGS.for_each_namespace() == [SETTINGS]
    assert [own.namespace for own in settings_with(watchNamespaces=["a", "b", "a"]).for_each_namespace()] == ["a", "b"]


def test_a_runs_own_pod_settings_win_over_the_defaults():
    spot, gpu = {"key": "spot"}, {"key": "gpu"}
    defaults = {"nodeSelector": {"pool": "evals", "zone": "a"}, "tolerations": [spot, gpu], "priorityClassName": "low"}
    own = PodSettings(node_selector={"zone": "b"}, tolerations=[gpu], runtime_class_name="own")
    assert settings_with(podDefaults=defaults | {"runtimeClassName": "usual"}).with_pod_defaults(own) == PodSettings(
        node_selector={"pool": "evals", "zone": "b"},
        tolerations=[gpu, spot],
        priority_class_name="low",
        runtime_class_name="own",
    )
