"""The operator's process."""

import asyncio
import logging
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import kopf

from proctor_api.errors import ProctorError
from proctor_api.kube import ApiServer
from proctor_api.store import CONNECTIONS, Store
from proctor_operator.dispatcher import Dispatcher
from proctor_operator.handlers import build_registry, build_settings
from proctor_operator.settings import Settings
from proctor_operator.worker import Context


async def operate(settings: Settings) -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(CONNECTIONS))
    context = Context(settings, ApiServer.in_cluster("proctor-operator"), Store(settings.store))
    # A worker that crashes takes the process with it, and the restart picks every run up again.
    async with asyncio.TaskGroup() as workers:
        await kopf.operator(
            registry=build_registry(Dispatcher(context, workers)),
            settings=build_settings(),
            namespaces=[settings.namespace],
            standalone=True,
            liveness_endpoint="http://0.0.0.0:8080/healthz",
        )
        # Every write is safe to lose or repeat, so there is nothing to wait for.
        os._exit(0)


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    for chatty in ("kopf.objects", "aiohttp.access", "kopf.activities.probe"):
        logging.getLogger(chatty).setLevel(logging.WARNING)
    try:
        asyncio.run(operate(Settings.from_env()))
    except ProctorError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
