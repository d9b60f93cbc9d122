"""What the operator would learn of the namespace and the nodes, learnt with the user's own rights."""

import asyncio
from datetime import UTC, datetime

from proctor_api.clients.kube import Body, Json
from proctor_api.clients.kube_blocking import ApiServer
from proctor_cli.cluster.connection import Connection
from proctor_operator.reconciling.surroundings import Learnt, Surroundings
from proctor_operator.settings import Settings
from proctor_operator.states import StalledError


class _Awaited:
    def __init__(self, api: ApiServer) -> None:
        self._api = api

    async def request(self, method: str, path: str, body: Body = None) -> Json:
        return self._api.request(method, path, body)


def _surroundings(connection: Connection, settings: Settings, *, read_nodes: bool) -> Surroundings:
    here = settings.model_copy(update={"namespace": connection.namespace, "read_nodes": read_nodes})
    return Surroundings(here, _Awaited(connection.api), Learnt(), datetime.now(UTC))


def fitted(connection: Connection, settings: Settings, body: Json, *sandboxes: str) -> Json:
    """A Pod or a Job that has only Proctor's image, as the operator would create it."""
    try:
        return asyncio.run(_surroundings(connection, settings, read_nodes=settings.read_nodes).fitted(body, sandboxes))
    except StalledError:
        return asyncio.run(_surroundings(connection, settings, read_nodes=False).fitted(body, sandboxes))


def closed_ranges(connection: Connection, settings: Settings) -> list[str] | None:
    """The cluster's public ones that the operator closes. None if it may list nodes and the user may not."""
    try:
        return asyncio.run(_surroundings(connection, settings, read_nodes=settings.read_nodes).nodes()).public_ranges
    except StalledError:
        return None
