"""Reads why a ResourceQuota or a LimitRange refused a Pod, and gives a quota the limits that it demands."""

import re

from proctor_api.clients.kube import Json
from proctor_api.resources.run import Fit
from proctor_operator.pods import sizing

_EXCEEDED = re.compile(r"exceeded quota: .*requested: (\S+), used: \S+, limited: (\S+)")
_OUT_OF_RANGE = re.compile(r"(maximum|minimum) \S+ usage per (Container|Pod) is|limit to request ratio per")


def _amounts(text: str) -> dict[str, float]:
    return sizing.as_numbers(dict(re.findall(r"([^,=]+)=([\d.]+\w*)", text)))


def can_never_fit(refusal: str) -> bool:
    """Whether the Pod would be refused for its size in an empty namespace too."""
    if exceeded := _EXCEEDED.search(refusal):
        requested, limited = map(_amounts, exceeded.groups())
        # A quota of no Pods is a pause for all.
        return any(amount > limited.get(name, amount) for name, amount in requested.items() if "pods" not in name)
    return bool(_OUT_OF_RANGE.search(refusal))


def demanded_limits(refusal: str) -> set[str]:
    return set(re.findall(r"limits\.(cpu|memory)", refusal.partition("must specify")[2]))


def give_limits(pod: Json, demanded: set[str], fit: Fit) -> None:
    """The run's caps stand in where a container has no limit. They were not planned, and so count as imposed."""
    caps = {name: cap for name, cap in sizing.caps_as_limits(fit).items() if name in demanded}
    for container in (*pod["spec"]["initContainers"], *pod["spec"]["containers"]) if caps else ():
        resources = container["resources"]
        container["resources"] = resources | {"limits": caps | resources.get("limits", {})}
