"""The Kubernetes API as plain JSON. The client's own models are too slow for thousands of Pods."""

from collections.abc import AsyncIterator
from typing import Any, Protocol, Self
from urllib.parse import urlencode

import aiohttp
from kubernetes.aio import client, config
from pydantic_core import from_json

from proctor_api.errors import ProctorError

type Json = dict[str, Any]

_TIMEOUT_SECONDS = 30
PAGE_SIZE = 200


class KubeError(ProctorError):
    def __init__(self, status: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.status = status  # 0 when no answer came
        self.reason = reason

    @property
    def is_refusal(self) -> bool:
        """Whether the object itself was turned down: as invalid, by a policy, or by a quota."""
        return self.status in (400, 403, 422)


class Cluster(Protocol):
    async def request(self, method: str, path: str, body: Json | list[Json] | None = None) -> Json: ...


class ApiServer:
    def __init__(self, api: client.ApiClient) -> None:
        self._api = api

    @classmethod
    def in_cluster(cls, name: str) -> Self:
        """`name` is how audit logs and managed fields will know the caller."""
        configuration = client.Configuration()
        config.load_incluster_config(configuration)  # type: ignore[no-untyped-call]
        # No proxy lies between a Pod and its API server, and looking for one takes a thread for each request.
        configuration.client_session_kwargs = {"trust_env": False}
        api = client.ApiClient(configuration)
        api.user_agent = name
        return cls(api)

    async def request(self, method: str, path: str, body: Json | list[Json] | None = None) -> Json:
        headers = {"Content-Type": "application/json-patch+json"} if method == "PATCH" else {}
        _, url, headers, _, _ = await self._api.param_serialize(
            method, path, header_params=headers, auth_settings=["BearerToken"]
        )
        try:
            response = await self._api.call_api(method, url, headers, body, _request_timeout=_TIMEOUT_SECONDS)
            data = await response.read()  # type: ignore[no-untyped-call]
        except (aiohttp.ClientError, TimeoutError) as error:
            raise KubeError(0, "Unreachable", f"The API server did not answer: {error!r}") from error
        try:
            answer: Json = from_json(data)
        except ValueError:
            raise KubeError(response.status, "Unreadable", f"The API server answered {data[:200]!r}") from None
        if response.status >= 400:
            raise KubeError(response.status, answer.get("reason", ""), answer.get("message", ""))
        return answer

    async def close(self) -> None:
        await self._api.close()  # type: ignore[no-untyped-call]


async def get(cluster: Cluster, path: str) -> Json | None:
    try:
        return await cluster.request("GET", path)
    except KubeError as error:
        if error.reason == "NotFound":
            return None
        raise


def list_pods(cluster: Cluster, namespace: str, selector: str) -> AsyncIterator[Json]:
    return list_objects(cluster, f"/api/v1/namespaces/{namespace}/pods", selector)


async def list_objects(cluster: Cluster, collection: str, selector: str) -> AsyncIterator[Json]:
    query = {"labelSelector": selector, "limit": PAGE_SIZE}
    while True:
        page = await cluster.request("GET", f"{collection}?{urlencode(query)}")
        for item in page["items"]:
            yield item
        if not page["metadata"].get("continue"):
            return
        query["continue"] = page["metadata"]["continue"]


async def create(cluster: Cluster, collection: str, body: Json) -> Json | None:
    """The new object, or None if its name is taken. A 409 alone does not mean that: a quota can conflict too."""
    try:
        return await cluster.request("POST", collection, body)
    except KubeError as error:
        if error.reason == "AlreadyExists":
            return None
        raise


async def delete(cluster: Cluster, path: str, uid: str, *, force: bool = False) -> None:
    """Delete this very object, never a later one of the same name. With `force`, a Pod's kubelet is not waited for."""
    options: Json = {"preconditions": {"uid": uid}, "propagationPolicy": "Background"}
    try:
        await cluster.request("DELETE", path, options | ({"gracePeriodSeconds": 0} if force else {}))
    except KubeError as error:
        if error.reason not in ("NotFound", "Conflict"):
            raise


async def set_status(cluster: Cluster, path: str, uid: str, fields: Json) -> Json:
    """Replace these fields of the status and leave the rest, provided that the object is still this very one."""
    patch: list[Json] = [{"op": "test", "path": "/metadata/uid", "value": uid}]
    patch += [{"op": "add", "path": f"/status/{name}", "value": value} for name, value in fields.items()]
    return await cluster.request("PATCH", f"{path}/status", patch)
