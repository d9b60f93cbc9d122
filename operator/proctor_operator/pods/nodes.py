"""What is kept of the cluster's nodes, and which of them a Pod may go to. No I/O."""

from proctor_api.clients.kube import Json

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PATIENCE_SECONDS = 3600


def essentials(node: Json) -> Json:
    """Most of a node is its list of images."""
    metadata = {"name": node["metadata"]["name"], "labels": node["metadata"].get("labels", {})}
    return {"metadata": metadata, "spec": node["spec"], "status": {"addresses": node["status"].get("addresses", [])}}


def allowed_for(pod_spec: Json, nodes: list[Json]) -> list[Json]:
    return [node for node in nodes if _is_selected(pod_spec, node) and _is_tolerated(pod_spec, node)]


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


def patient(tolerations: list[Json]) -> list[Json]:
    """Kubernetes gives up a silent node's Pods after five minutes, and their attempts would be paid for again."""
    taints = [{"key": f"node.kubernetes.io/{name}", "effect": "NoExecute"} for name in ("unreachable", "not-ready")]
    unnamed = [taint for taint in taints if not any(_tolerates(own, taint) for own in tolerations)]
    return [
        *tolerations,
        *(taint | {"operator": "Exists", "tolerationSeconds": _PATIENCE_SECONDS} for taint in unnamed),
    ]


def _tolerates(toleration: Json, taint: Json) -> bool:
    return (
        toleration.get("effect") in (None, taint["effect"])
        and toleration.get("key") in (None, "", taint["key"])
        and (toleration.get("operator") == "Exists" or toleration.get("value", "") == taint.get("value", ""))
    )
