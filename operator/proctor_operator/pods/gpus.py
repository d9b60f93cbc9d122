"""Steers a Pod to nodes with the GPUs that its task names."""

from proctor_api.clients.kube import Json
from proctor_api.plans.prepared import Needs, PreparedTask
from proctor_api.plans.sandboxes import GpuSettings
from proctor_api.pods import pod_layout

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def _gpu_needs(task: PreparedTask) -> list[Needs]:
    return [sandbox.needs for sandbox in pod_layout.sandboxes_of(task).values() if sandbox.needs.gpus]


def types_named(task: PreparedTask) -> list[str]:
    return sorted({name for needs in _gpu_needs(task) for name in needs.gpu_types or []})


def suitable_values(task: PreparedTask, settings: GpuSettings) -> list[str] | None:
    """The values of the type label that suit every sandbox of the task. None if any will do."""
    each = [set(settings.label_values(needs.gpu_types)) for needs in _gpu_needs(task) if needs.gpu_types]
    return sorted(set.intersection(*each)) if each else None


def with_gpus(resources: Json, needs: Needs, settings: GpuSettings) -> Json:
    """A GPU cannot be divided or lent, so the run's fit does not scale it."""
    gpus = {settings.resource: str(needs.gpus)} if needs.gpus else {}
    return {part: amounts | gpus for part, amounts in resources.items()}


def placement(spec: Json, task: PreparedTask, settings: GpuSettings) -> Json:
    """The fields of a Pod's spec that change. What the run itself asks for still holds."""
    if not _gpu_needs(task):
        return {}
    toleration = {"key": settings.resource, "operator": "Exists", "effect": "NoSchedule"}
    fields: Json = {"tolerations": [*spec.get("tolerations", []), toleration]}
    if (values := suitable_values(task, settings)) is None:
        return fields
    wanted = {"key": settings.type_label, "operator": "In", "values": values}
    affinity = spec.get("affinity") or {}
    nodes = affinity.get("nodeAffinity") or {}
    # A node need match only one term, so each must name the type.
    terms = [
        term | {"matchExpressions": [*(term.get("matchExpressions") or []), wanted]}
        for term in (nodes.get(_REQUIRED) or {}).get("nodeSelectorTerms") or [{}]
    ]
    return fields | {"affinity": affinity | {"nodeAffinity": nodes | {_REQUIRED: {"nodeSelectorTerms": terms}}}}
