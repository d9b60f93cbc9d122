import asyncio
from contextlib import suppress

import pytest
from aiohttp.test_utils import TestClient, TestServer

from proctor_api.clients.kube import KubeError
from proctor_api.clients.store import StoreError
from proctor_operator.monitoring import instruments
from proctor_operator.monitoring.liveness import DEAD_WATCH_SECONDS, STUCK_PASS_SECONDS, Liveness, Pulse
from proctor_operator.monitoring.requests import PulsingCluster, PulsingStore, verb_and_resource
from proctor_operator.monitoring.server import build_app
from proctor_operator.reconciling.worker import Context, Worker
from tests.support.api_server import Clock, MemoryApiServer
from tests.support.cluster import SETTINGS, a_run
from tests.support.store import MemoryStore


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def liveness(clock):
    return Liveness(clock)


async def test_the_probe_fails_while_a_pass_hangs_and_names_it(clock, liveness):
    begun, freed = asyncio.Event(), asyncio.Event()

    class Hanging(Worker):
        is_needed = False

        async def reconcile(self):
            begun.set()
            await freed.wait()

    context = Context(SETTINGS, None, None, pulse=Pulse("EvalRun pilot", liveness))
    work = asyncio.create_task(Hanging(context, a_run()).work())
    await begun.wait()
    async with TestClient(TestServer(build_app(liveness, [instruments.REGISTRY]))) as client:
        clock.now += STUCK_PASS_SECONDS
        assert (await client.get("/healthz")).status == 200
        clock.now += 1
        failed = await client.get("/healthz")
        assert (failed.status, await failed.text()) == (500, "The pass over EvalRun pilot has not moved for 601 s.\n")
        freed.set()
        await work
        clock.now += 2 * STUCK_PASS_SECONDS
        assert (await client.get("/healthz")).status == 200
        assert 'proctor_reconcile_seconds_count{kind="EvalRun"}' in await (await client.get("/metrics")).text()


def test_a_run_may_load_for_hours_but_does_not_excuse_another_that_is_stuck(clock, liveness):
    loading, stuck = Pulse("the large run", liveness), Pulse("the other", liveness)
    store = PulsingStore(MemoryStore(), loading)
    with loading.in_pass(), stuck.in_pass():
        for _ in range(100):
            store.get("record.json")
            clock.now += 60
        assert liveness.problems() == ["The pass over the other has not moved for 6000 s."]


def test_passes_that_wait_behind_a_failing_store_are_not_stuck(clock, liveness):
    asking, queued, store = Pulse("asking", liveness), Pulse("queued", liveness), MemoryStore()
    store.down = True
    with asking.in_pass(), queued.in_pass():
        for _ in range(100):
            with pytest.raises(StoreError):
                PulsingStore(store, asking).get("plan.json")
            clock.now += 100
            assert liveness.problems() == []


async def test_a_pass_that_waits_for_the_api_server_is_not_stuck(clock, liveness):
    pulse, server = Pulse("asking", liveness), MemoryApiServer()
    server.is_down = True
    with pulse.in_pass():
        for _ in range(100):
            with suppress(KubeError):
                await PulsingCluster(server, pulse).request("GET", "/api/v1/namespaces/evals/pods")
            clock.now += 30
            assert liveness.problems() == []


def test_a_watch_is_dead_only_when_it_stays_silent_about_a_change(clock, liveness):
    watch = liveness.watch("pods in evals")

    def problems_after_listing(version, seconds=DEAD_WATCH_SECONDS):
        clock.now += seconds
        watch.listed(version)
        return liveness.problems()

    watch.brought(5)
    assert problems_after_listing(5) == problems_after_listing(5) == problems_after_listing(0) == []
    assert problems_after_listing(9) == []
    watch.brought(7)
    assert problems_after_listing(9) == problems_after_listing(9, seconds=DEAD_WATCH_SECONDS - 1) == []
    assert problems_after_listing(9, seconds=1) == ["The watch on pods in evals misses changes."]
    watch.brought(9)
    assert liveness.problems() == []


@pytest.mark.parametrize(
    ("method", "path", "labels"),
    [
        ("GET", "/api/v1/namespaces/evals/pods?labelSelector=a/b", ("list", "pods")),
        ("GET", "/api/v1/namespaces/namespaces/pods/one", ("get", "pods")),
        ("POST", "/apis/batch/v1/namespaces/evals/jobs", ("create", "jobs")),
        ("DELETE", "/apis/batch/v1/namespaces/evals/jobs/one", ("delete", "jobs")),
        (
            "PATCH",
            "/apis/evals.proctor.dev/v1alpha1/namespaces/evals/evalruns/one/status",
            ("patch", "evalruns/status"),
        ),
        ("GET", "/apis/evals.proctor.dev/v1alpha1", ("get", "discovery")),
    ],
)
def test_no_label_of_a_request_holds_a_name(method, path, labels):
    assert verb_and_resource(method, path) == labels
