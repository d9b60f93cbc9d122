"""Whether any node could hold a Pod, if it had nothing else to run. No I/O."""

from collections import Counter

from kubernetes.utils.quantity import parse_quantity

from proctor_api.clients.kube import Json

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_MIB = 1 << 20


def obstacle(pod_spec: Json, nodes: list[Json]) -> str | None:
    allowed = [node for node in nodes if _is_selected(pod_spec, node) and _is_tolerated(pod_spec, node)]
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


def _is_selected(pod_spec: Json, node: Json) -> bool:
    labels, fields = node["metadata"].get("labels", {}), {"metadata.name": node["metadata"]["name"]}
    if node["spec"].get("unschedulable") or not pod_spec.get("nodeSelector", {}).items() <= labels.items():
        return False
    terms = (((pod_spec.get("affinity") or {}).get("nodeAffinity") or {}).get(_REQUIRED) or {}).get("nodeSelectorTerms")
    return not terms or any(
        all(_holds(rule, labels) for rule in term.get("matchExpressions") or ())
        and all(_holds(rule, fields) for rule in term.get("matchFields") or ())
        for term in terms
    )


def _holds(rule: Json, labels: Json) -> bool:
    value, values, operator = labels.get(rule.get("key", "")), rule.get("values") or [], rule.get("operator")
    if operator in ("Gt", "Lt"):
        try:
            excess = int(value or "") - int(values[0])
        except (ValueError, IndexError):
            return False
        return excess > 0 if operator == "Gt" else excess < 0
    answers = {"In": value in values, "NotIn": value not in values, "Exists": value is not None}
    return (answers | {"DoesNotExist": value is None}).get(str(operator), False)


def _is_tolerated(pod_spec: Json, node: Json) -> bool:
    return all(
        any(_tolerates(toleration, taint) for toleration in pod_spec.get("tolerations", ()))
        for taint in node["spec"].get("taints", ())
        if taint["effect"] != "PreferNoSchedule"
    )


def _tolerates(toleration: Json, taint: Json) -> bool:
    return (
        toleration.get("effect") in (None, taint["effect"])
        and toleration.get("key") in (None, "", taint["key"])
        and (toleration.get("operator") == "Exists" or toleration.get("value", "") == taint.get("value", ""))
    )
