"""What the operator knows of its namespace's rules and the cluster's nodes. It asks now and then, not for each Pod."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from proctor_api.clients import kube
from proctor_api.clients.kube import Cluster, Json, KubeError
from proctor_api.resources.run import PodSettings
from proctor_operator.pods import architectures, common, fitting, nodes, ranges, sizing
from proctor_operator.pods.rules import Rules, rules_of, with_pinned
from proctor_operator.settings import Settings
from proctor_operator.states import StalledError

_RULES_LAST = timedelta(seconds=30)
_NODES_LAST = timedelta(seconds=120)
# The least that Autopilot leaves as it is.
_PROBE_RESOURCES = {
    "requests": {"cpu": "250m", "memory": "512Mi", "ephemeral-storage": "64Mi"},
    "limits": {"cpu": "500m", "memory": "1Gi", "ephemeral-storage": "128Mi"},
}


@dataclass(frozen=True)
class Nodes:
    """Empty where they may not be read."""

    items: list[Json] = field(default_factory=list)
    public_ranges: list[str] = field(default_factory=list)


class _Kept[T]:
    def __init__(self, lasts: timedelta) -> None:
        self._lasts = lasts
        self._kept: tuple[datetime, T] | None = None
        self._lock = asyncio.Lock()

    async def get(self, read: Callable[[], Awaitable[T]], now: datetime) -> T:
        async with self._lock:
            if self._kept is None or now >= self._kept[0]:
                self._kept = now + self._lasts, await read()
            return self._kept[1]


class Learnt:
    """Shared by the workers of a namespace."""

    def __init__(self) -> None:
        self.rules = _Kept[Rules](_RULES_LAST)
        self.nodes = _Kept[Nodes](_NODES_LAST)
        self.pinned: list[str] = []


class Surroundings:
    def __init__(self, settings: Settings, cluster: Cluster, learnt: Learnt, now: datetime) -> None:
        self._settings, self._cluster, self._learnt, self._now = settings, cluster, learnt, now

    async def rules(self) -> Rules:
        return await self._learnt.rules.get(self._read_rules, self._now)

    async def nodes(self) -> Nodes:
        return await self._learnt.nodes.get(self._read_nodes, self._now)

    async def fitted(self, body: Json, sandboxes: Collection[str] = ()) -> Json:
        """A Pod or a Job that has only Proctor's image, as the namespace admits it and a node can run it."""
        if template := body["spec"].get("template"):
            return body | {"spec": body["spec"] | {"template": await self.fitted(template)}}
        spec = fitting.fitted(body["spec"], await self.rules(), sandboxes)
        return body | {
            "spec": architectures.placed(spec, architectures.for_own_image(spec, (await self.nodes()).items))
        }

    async def rehearse(self, pod: Json) -> Json:
        """The Pod as admission would leave it. Nothing is made."""
        metadata = {name: value for name, value in pod["metadata"].items() if name != "name"}
        unnamed = pod | {"apiVersion": "v1", "kind": "Pod", "metadata": metadata | {"generateName": "proctor-"}}
        path = kube.with_query(kube.path_of("pods", self._settings.namespace), {"dryRun": "All"})
        return await self._cluster.request("POST", path, unnamed)

    async def refusal_of(self, job: Json) -> str:
        """Why its Pod cannot be made, which Kubernetes tells only in an Event."""
        try:
            await self.rehearse(job["spec"]["template"])
        except KubeError as error:
            if error.is_refusal:
                return str(error)
            raise
        return ""

    async def _list(self, plural: str, namespace: str = "", *, unless: int) -> list[Json]:
        try:
            return [item async for item in kube.list_objects(self._cluster, kube.path_of(plural, namespace), "")]
        except KubeError as error:
            if error.status == unless:
                return []
            raise

    async def _read_rules(self) -> Rules:
        settings = self._settings
        found = [await self._list(kind, settings.namespace, unless=403) for kind in ("limitranges", "resourcequotas")]
        rules = rules_of(*found)
        container = {"name": "probe", "image": settings.image, "securityContext": common.locked_down()}
        spec = common.pod_spec(settings, PodSettings()) | {"containers": [container | {"resources": _PROBE_RESOURCES}]}
        metadata = {"labels": settings.pod_defaults.labels, "annotations": settings.pod_defaults.annotations}
        probe = {"metadata": metadata, "spec": fitting.fitted(spec, rules)}
        sent = sizing.limits_in(probe["spec"])["probe"]
        try:
            got = sizing.limits_in((await self.rehearse(probe))["spec"])["probe"]
        except KubeError as error:
            # A quota may be full, and then what was learnt before still holds.
            if not error.is_refusal:
                raise
        else:
            self._learnt.pinned = [name for name, amount in sent.items() if got.get(name, amount) < amount]
        return with_pinned(rules, self._learnt.pinned)

    async def _read_nodes(self) -> Nodes:
        if not self._settings.read_nodes:
            return Nodes()
        try:
            listed = kube.list_objects(self._cluster, kube.path_of("nodes"), "")
            items = [nodes.essentials(node) async for node in listed]
            # Kubernetes has these from 1.33.
            return Nodes(items, ranges.public_ranges(await self._list("servicecidrs", unless=404), items))
        except KubeError as error:
            if error.status != 403:
                raise
            # Going on would leave the cluster's addresses open.
            remedy = "Run `helm upgrade`, which restores the ClusterRole, or set readNodes=false in the chart."
            raise StalledError("Misconfigured", f"{error}. {remedy}") from None
