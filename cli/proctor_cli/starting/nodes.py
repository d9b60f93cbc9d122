"""Whether any node could hold a Pod, if it had nothing else to run. No I/O."""

from collections import Counter

from kubernetes.utils.quantity import parse_quantity

from proctor_api.clients.kube import Json
from proctor_operator.pods.nodes import allowed_for

_MIB = 1 << 20


def obstacle(pod_spec: Json, nodes: list[Json]) -> str | None:
    allowed = allowed_for(pod_spec, nodes)
    if not allowed:
        return "no node suits its nodeSelector, affinity and tolerations"
    requests = _requests(pod_spec)
    rooms = [_amounts(node["status"].get("allocatable", {})) for node in allowed]
    if any(all(amount <= room[name] for name, amount in requests.items()) for room in rooms):
        return None
    most = {name: max(room[name] for room in rooms) for name in requests}
    lacks = [
        f"needs {_spelled(name, amount)}, and the largest node has {_spelled(name, most[name])}"
        for name, amount in requests.items()
        if amount > most[name]
    ]
    return "; ".join(lacks) or f"no one node has {', '.join(_spelled(*item) for item in requests.items())}"


def _amounts(quantities: Json) -> Counter[str]:
    """In thousandths."""
    amounts = {name: parse_quantity(text) for name, text in quantities.items()}  # type: ignore[no-untyped-call]
    return Counter({name: int(amount * 1000) for name, amount in amounts.items()})


def _requests(pod_spec: Json) -> Counter[str]:
    """Containers run together, and init containers one at a time before them."""

    def of(container: Json) -> Counter[str]:
        resources = container.get("resources", {})
        return _amounts(resources.get("limits", {}) | resources.get("requests", {}))

    total = sum(map(of, pod_spec["containers"]), Counter[str]())
    for container in pod_spec.get("initContainers", ()):
        total |= of(container)
    return total


def _spelled(name: str, thousandths: int) -> str:
    amount = thousandths / 1000
    if name in ("memory", "ephemeral-storage"):
        return f"{amount / _MIB:,.0f} MiB of {'memory' if name == 'memory' else 'disk'}"
    return f"{amount:g} {'CPUs' if name == 'cpu' else name}"
