"""Chooses the one architecture on whose nodes a run's kits are built and its Pods run. No I/O."""

from collections.abc import Mapping, Sequence

from proctor_api.clients.kube import Json
from proctor_api.plans.plan import Plan
from proctor_api.plans.variants import PlannedVariant
from proctor_api.pods.machines import architecture_of, own_architecture
from proctor_api.pods.pod_layout import sandboxes_of
from proctor_api.resources.run import PodSettings
from proctor_api.wording import some_of
from proctor_operator.pods.nodes import allowed_for
from proctor_operator.states import StalledError

LABEL = "kubernetes.io/arch"
# That of the operator, and so one that Proctor's image is sure to have.
OWN = own_architecture()
_CLOUDS = ("aws:", "gce:", "azure:")


def of_kit(variant: PlannedVariant | None) -> str | None:
    machine = variant.kit.architecture if variant and variant.kit else None
    return architecture_of(machine) if machine else None


def steered(steering: PodSettings, architecture: str) -> PodSettings:
    return steering.model_copy(update={"node_selector": steering.node_selector | {LABEL: architecture}})


def placed(spec: Json, architecture: str | None) -> Json:
    """One that the user has selected stands."""
    return spec | {"nodeSelector": {LABEL: architecture} | spec.get("nodeSelector", {})} if architecture else spec


def _of_nodes(nodes: list[Json]) -> set[str]:
    return {name for node in nodes if (name := node["metadata"]["labels"].get(LABEL))}


def for_own_image(spec: Json, nodes: list[Json]) -> str | None:
    return OWN if OWN in _of_nodes(allowed_for(spec, nodes)) else None


def for_run(plan: Plan, known: Mapping[str, Sequence[str]], spec: Json, nodes: list[Json]) -> str | None:
    """`known` has the architectures of images. With no node in sight, as before an autoscaler acts, those decide."""
    if selected := spec.get("nodeSelector", {}).get(LABEL):
        return str(selected)
    boxes = [box for item in plan.benchmarks for task in item.tasks for box in sandboxes_of(task).values()]
    names = {box.image.pinned: box.image.reference for box in boxes} | {plan.runner_image: plan.runner_image}
    names |= {agent.image: agent.spec.agent.image or "" for agent in (*plan.variants, *plan.judges) if agent.image}
    images = {name: known[pinned] for pinned, name in names.items() if known.get(pinned)}
    # Nodes with GPUs are usually tainted, and often not there until they are needed.
    allowed = [] if any(box.needs.gpus for box in boxes) else allowed_for(spec, nodes)
    if not (offered := _of_nodes(allowed)):
        shared = set.intersection(*map(set, images.values())) if images else set()
        return shared.pop() if len(shared) == 1 else None

    def unfit(*architectures: str) -> list[str]:
        return [image for image, has in images.items() if not set(has) & set(architectures)]

    best = min(offered, key=lambda name: (len(unfit(name)), name != OWN, name))
    # A laptop's Docker emulates amd64. Whether this node does, each Pod finds out before it spends.
    is_cloud = any(node["spec"].get("providerID", "").startswith(_CLOUDS) for node in allowed)
    if lacking := unfit(best, *(["amd64"] if offered == {"arm64"} and not is_cloud else [])):
        named = some_of(f"{image} ({', '.join(images[image])})" for image in lacking)
        raise StalledError(
            "WrongArchitecture",
            f"A run uses nodes of one architecture, and {best} suits most of its images, but not {named}. "
            f"The nodes are {' and '.join(sorted(offered))}. Add nodes that fit, rebuild the images, or choose other "
            f"spec.tasks. For nodes that an autoscaler will bring, or that emulate, set {LABEL} in "
            "spec.pod.nodeSelector. To have a Dockerfile built anew, set it in the chart's builds.pod.nodeSelector, "
            "and choose another builds.repository.",
        )
    return best
