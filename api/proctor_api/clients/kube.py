"""Requests to the Kubernetes API, whichever way they travel: paths, paging, bodies and errors.

Objects are plain JSON. The Kubernetes library's own models are too slow for thousands of Pods.
"""

import json
from collections.abc import AsyncIterator, Mapping
from typing import Any, Protocol
from urllib.parse import urlencode

from pydantic_core import from_json

from proctor_api.errors import ProctorError
from proctor_api.resources import API_VERSION

type Json = dict[str, Any]
type Body = Json | list[Json] | None
type Query = Mapping[str, str | int]

PAGE_SIZE = 200
_ROOTS = dict.fromkeys(
    ("configmaps", "events", "limitranges", "nodes", "pods", "resourcequotas", "secrets", "services"), "/api/v1"
) | {
    "deployments": "/apis/apps/v1",
    "jobs": "/apis/batch/v1",
    "leases": "/apis/coordination.k8s.io/v1",
    "servicecidrs": "/apis/networking.k8s.io/v1",
    "localsubjectaccessreviews": "/apis/authorization.k8s.io/v1",
    "serviceaccounts": "/api/v1",
}


class KubeError(ProctorError):
    def __init__(self, status: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.status = status  # 0 when no answer came
        self.reason = reason

    @property
    def is_refusal(self) -> bool:
        """Whether the object itself was turned down: as invalid, by a policy, or by a quota."""
        return self.status in (400, 403, 422)

    @property
    def may_pass(self) -> bool:
        return self.status in (0, 429) or self.status >= 500


class Cluster(Protocol):
    async def request(self, method: str, path: str, body: Body = None) -> Json: ...


def path_of(plural: str, namespace: str = "", name: str = "") -> str:
    """Of an object, or of all in a namespace or the cluster. A resource that is not built in is one of Proctor's."""
    root = _ROOTS.get(plural, f"/apis/{API_VERSION}")
    return "/".join(filter(None, (root, namespace and f"namespaces/{namespace}", plural, name)))


def with_query(path: str, query: Query | None) -> str:
    return f"{path}?{urlencode(query)}" if query else path


def next_page(collection: str, selector: str, fields: str = "", *, after: Json | None) -> str | None:
    """The path of a listing's first page, or of the one after a page. None after the last."""
    token = after["metadata"].get("continue") if after else ""
    if after and not token:
        return None
    query: Query = {"labelSelector": selector, "fieldSelector": fields, "limit": PAGE_SIZE, "continue": token}
    return with_query(collection, {name: value for name, value in query.items() if value})


def encode(method: str, body: Body) -> tuple[str | None, dict[str, str]]:
    """A body with its headers. A PATCH is a JSON patch if its body is a list, and otherwise a merge patch."""
    patch = "json-patch+json" if isinstance(body, list) else "merge-patch+json"
    headers = {"Content-Type": f"application/{patch if method == 'PATCH' else 'json'}"}
    return None if body is None else json.dumps(body), headers


def decode(data: bytes, address: str) -> Json:
    try:
        answer: Json = from_json(data)
    except ValueError:
        raise KubeError(502, "Unreadable", f"{address} is no API server: it said {data[:100]!r}.") from None
    return answer


def refusal(status: int, data: bytes) -> KubeError:
    try:
        answer = from_json(data)
        return KubeError(status, answer.get("reason", ""), answer["message"])
    except (ValueError, KeyError, AttributeError):
        return KubeError(status, "", f"The API server answered {status}: {data[:200].decode(errors='replace').strip()}")


async def get(cluster: Cluster, path: str) -> Json | None:
    try:
        return await cluster.request("GET", path)
    except KubeError as error:
        if error.reason == "NotFound":
            return None
        raise


async def pages(cluster: Cluster, collection: str, selector: str) -> AsyncIterator[Json]:
    page = None
    while following := next_page(collection, selector, after=page):
        yield (page := await cluster.request("GET", following))


def list_objects(cluster: Cluster, collection: str, selector: str) -> AsyncIterator[Json]:
    return (item async for page in pages(cluster, collection, selector) for item in page["items"])


def list_pods(cluster: Cluster, namespace: str, selector: str) -> AsyncIterator[Json]:
    return list_objects(cluster, path_of("pods", namespace), selector)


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
