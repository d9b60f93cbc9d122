"""The operator's process."""

import asyncio
import gc
import logging
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import kopf
from prometheus_client import CollectorRegistry

from proctor_api.clients.kube_async import AsyncApiServer
from proctor_api.clients.store import CONNECTIONS, Store
from proctor_api.errors import ProctorError
from proctor_api.pods import logs
from proctor_operator.monitoring import instruments, server
from proctor_operator.monitoring.liveness import Liveness
from proctor_operator.monitoring.requests import CountedCluster
from proctor_operator.reconciling.worker import Context
from proctor_operator.settings import Settings
from proctor_operator.watching.handlers import build_registry, build_settings, wait_for_definitions
from proctor_operator.watching.lease import Lease
from proctor_operator.watching.pod_watch import PodWatch
from proctor_operator.watching.service import Service
from proctor_operator.watching.status_metrics import StatusCollector

_CALLER = "proctor-operator"
_RELEASE_SECONDS = 2
# One Pod's JSON is a thousand objects, so at Python's own threshold every other event would set off a collection.
_COLLECT_AFTER_OBJECTS = 50_000

logger = logging.getLogger("proctor_operator")


async def operate(settings: Settings) -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(CONNECTIONS))
    cluster, store = CountedCluster(AsyncApiServer(_CALLER)), Store(settings.store)
    liveness, services = Liveness(), dict[str, Service]()
    # A task that crashes takes the process with it, and the restart picks every run up again.
    async with asyncio.TaskGroup() as tasks:
        for own in settings.for_each_namespace():
            lease = Lease(cluster, own.namespace, identity=socket.gethostname())
            services[own.namespace] = Service(Context(own, lease, store), lease, tasks, liveness)
        _stop_on_signals(services, tasks)
        statuses = CollectorRegistry()
        statuses.register(StatusCollector(list(services.values())))
        await server.serve(server.build_app(liveness, [instruments.REGISTRY, statuses]))
        await wait_for_definitions(cluster)
        for service in services.values():
            tasks.create_task(service.serve())
            # With connections of its own, so that it never waits behind a burst of requests.
            tasks.create_task(PodWatch(service, AsyncApiServer(_CALLER)).run())
        watching = await kopf.spawn_tasks(
            registry=build_registry(services), settings=build_settings(), namespaces=list(services), standalone=True
        )
        # Kopf has just put its own handlers in their place.
        _stop_on_signals(services, tasks)
        ended, _ = await asyncio.wait(watching, return_when=asyncio.FIRST_COMPLETED)
        raise ProctorError(f"The watches have ended: {ended.pop().exception()!r}")


def _stop_on_signals(services: dict[str, Service], tasks: asyncio.TaskGroup) -> None:
    async def stop() -> None:
        releases = [asyncio.create_task(service.lease.release()) for service in services.values()]
        await asyncio.wait(releases, timeout=_RELEASE_SECONDS)
        # Every write is safe to lose or repeat, so there is nothing else to wait for.
        os._exit(0)

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, lambda: tasks.create_task(stop()))


def main() -> None:
    logs.configure("proctor_operator")
    gc.freeze()
    gc.set_threshold(_COLLECT_AFTER_OBJECTS)
    try:
        # Not asyncio.run, which on its way out would wait for Kopf's tasks and for threads that ask the store.
        asyncio.new_event_loop().run_until_complete(operate(Settings.from_env()))
    except* ProctorError as errors:
        logger.error("%s", errors.exceptions[0])
    except* Exception:
        logger.exception("The operator has crashed. Please report this.")
    finally:
        os._exit(1)


if __name__ == "__main__":
    main()
