"""What a sandbox reserves and may use, from the task's needs and the run's fit."""

import math

from kubernetes.utils.quantity import parse_quantity

from proctor_api.clients.kube import Json
from proctor_api.ledger.imposed_limits import DISK
from proctor_api.plans.prepared import Needs, PreparedTask
from proctor_api.pods.pod_layout import sandboxes_of
from proctor_api.resources.run import Fit

# For a task that states no need. It gets no limit either, as under Docker.
MINIMAL_REQUESTS = {"cpu": "10m", "memory": "16Mi", "ephemeral-storage": "1Mi"}
_UNITS = {"cpu": (1000, "m"), "memory": (1, "Mi"), "ephemeral-storage": (1, "Mi")}


def _amounts(needs: Needs) -> dict[str, float]:
    amounts = zip(_UNITS, (needs.cpus, needs.memory_mb, needs.storage_mb), strict=True)
    return {name: amount for name, amount in amounts if amount}


def _caps(fit: Fit) -> dict[str, float]:
    return _amounts(Needs(cpus=fit.max_cpus, memory_mb=fit.max_memory_mb, storage_mb=fit.max_storage_mb))


def _numbers(amounts: dict[str, float], multiplier: float, fit: Fit) -> dict[str, int]:
    caps = _caps(fit)
    capped = {name: min(amount * multiplier, caps.get(name, math.inf)) for name, amount in amounts.items()}
    return {name: math.ceil(round(amount * _UNITS[name][0], 6)) for name, amount in capped.items()}


def _spelled(numbers: dict[str, int]) -> dict[str, str]:
    return {name: f"{number}{_UNITS[name][1]}" for name, number in numbers.items()}


def as_numbers(quantities: dict[str, str]) -> dict[str, float]:
    """In cores and bytes."""
    return {name: float(parse_quantity(text)) for name, text in quantities.items()}  # type: ignore[no-untyped-call]


def limits_in(spec: Json) -> dict[str, dict[str, float]]:
    """Of each container of a Pod."""
    containers = (*spec.get("initContainers", ()), *spec.get("containers", ()))
    return {item["name"]: as_numbers(item.get("resources", {}).get("limits", {})) for item in containers}


def caps_as_limits(fit: Fit) -> dict[str, float]:
    return as_numbers(_spelled(_numbers(_caps(fit), 1, fit)))


def exceeds_caps(needs: Needs, fit: Fit) -> bool:
    caps = _caps(fit)
    return any(amount > caps.get(name, math.inf) for name, amount in _amounts(needs).items())


def resources(needs: Needs, fit: Fit) -> Json:
    amounts = _amounts(needs)
    requests = MINIMAL_REQUESTS | _spelled(_numbers(amounts, fit.request_multiplier, fit))
    return without_disk_limit({"requests": requests, "limits": _spelled(_numbers(amounts, fit.limit_multiplier, fit))})


def service_resources(needs: Needs, main: Needs, fit: Fit) -> Json:
    """A service reserves only what it states, but is otherwise held to as much memory as `main`.

    With no limit, an agent could fill a service until the node evicts the Pod, and so earn a new try.
    """
    usual = resources(Needs(memory_mb=main.memory_mb), fit)["limits"]
    own = resources(needs, fit)
    return own | {"limits": usual | own["limits"]}


def verifier_resources(needs: Needs, main: Needs, fit: Fit) -> Json:
    """A separate verifier works only once `main` has stopped, so it reserves only what it needs beyond that.

    The Pod then reserves the larger of the two needs. Asking for it in `main` would also raise the agent's limit.
    """
    own, spare = (_numbers(_amounts(item), fit.request_multiplier, fit) for item in (needs, main))
    beyond = {name: amount - spare.get(name, 0) for name, amount in own.items() if amount > spare.get(name, 0)}
    minimal = dict.fromkeys(MINIMAL_REQUESTS, "0")
    return resources(needs, fit) | {"requests": minimal | _spelled(beyond)}


def stated_disk(task: PreparedTask) -> float:
    """In bytes, the most that the task allows any of its sandboxes."""
    return max(box.needs.storage_mb or 0 for box in sandboxes_of(task).values()) * (1 << 20)


def without_disk_limit(given: Json) -> Json:
    """Harbor's Docker enforces none, and the kubelet would hold the whole Pod, kit included, to any container's."""
    return given | {"limits": {name: limit for name, limit in given.get("limits", {}).items() if name != DISK}}
