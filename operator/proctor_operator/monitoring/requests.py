"""The API server and the store, with each request counted and taken as a sign of life."""

from collections.abc import Callable
from typing import Any

from proctor_api.clients.kube import Cluster, Json, KubeError
from proctor_api.clients.store import Bucket, StoreError
from proctor_operator.monitoring.instruments import API_REQUESTS, STORE_REQUESTS
from proctor_operator.monitoring.liveness import Pulse

_VERBS = {"POST": "create", "PUT": "update"}


def verb_and_resource(method: str, path: str) -> tuple[str, str]:
    """In RBAC's words, and free of any object's name."""
    route, _, within = path.partition("?")[0].partition("/namespaces/")
    if not within:
        last = route.rpartition("/")[2]
        return ("list", last) if last in ("nodes", "servicecidrs") else (method.lower(), "discovery")
    _, resource, *rest = within.split("/")
    verb = "list" if method == "GET" and not rest else _VERBS.get(method, method.lower())
    return verb, "/".join([resource, *rest[1:]])


class CountedCluster:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    async def request(self, method: str, path: str, body: Json | list[Json] | None = None) -> Json:
        try:
            answer = await self._cluster.request(method, path, body)
        except KubeError as error:
            API_REQUESTS.labels(*verb_and_resource(method, path), error.status).inc()
            raise
        API_REQUESTS.labels(*verb_and_resource(method, path), "2xx").inc()
        return answer


class PulsingCluster:
    def __init__(self, cluster: Cluster, pulse: Pulse) -> None:
        self._cluster, self._pulse = cluster, pulse

    async def request(self, method: str, path: str, body: Json | list[Json] | None = None) -> Json:
        try:
            return await self._cluster.request(method, path, body)
        finally:
            self._pulse.beat()


class PulsingStore:
    def __init__(self, store: Bucket, pulse: Pulse) -> None:
        self._store, self._pulse = store, pulse

    def url(self, key: str) -> str:
        return self._store.url(key)

    def __getattr__(self, verb: str) -> Callable[..., Any]:
        method = getattr(self._store, verb)

        def call(*arguments: object, **options: object) -> object:
            try:
                answer = method(*arguments, **options)
            except StoreError:
                STORE_REQUESTS.labels(verb, "error").inc()
                self._pulse.liveness.store_failed()
                raise
            self._pulse.beat()
            STORE_REQUESTS.labels(verb, "ok").inc()
            return answer

        return call
