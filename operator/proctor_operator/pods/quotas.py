"""Reads why a ResourceQuota, a LimitRange or GKE Autopilot refused a Pod."""

import re

from proctor_operator.pods import sizing

_EXCEEDED = re.compile(r"exceeded quota: .*requested: (\S+), used: \S+, limited: (\S+)")
_OUT_OF_RANGE = re.compile(
    r"(maximum|minimum) \S+ usage per (Container|Pod) is|limit to request ratio per|higher than the Autopilot maximum"
)
_AUTOPILOT_DISK = re.compile(r"ephemeral-storage requested by [^\"]* higher than the Autopilot maximum of '(\d+\w*)'")


def _amounts(text: str) -> dict[str, float]:
    return sizing.as_numbers(dict(re.findall(r"([^,=]+)=([\d.]+\w*)", text)))


def is_full(refusal: str) -> bool:
    return "exceeded quota" in refusal and not can_never_fit(refusal)


def can_never_fit(refusal: str) -> bool:
    """Whether the Pod would be refused for its size in an empty namespace too."""
    if exceeded := _EXCEEDED.search(refusal):
        requested, limited = map(_amounts, exceeded.groups())
        # A quota of no Pods is a pause for all.
        return any(amount > limited.get(name, amount) for name, amount in requested.items() if "pods" not in name)
    return bool(_OUT_OF_RANGE.search(refusal))


def demanded_limits(refusal: str) -> set[str]:
    return set(re.findall(r"limits\.(cpu|memory)", refusal.partition("must specify")[2]))


def most_disk(refusal: str) -> float | None:
    """What Autopilot allows a Pod in all. It depends on the Pod's compute class, and only a refusal tells it."""
    found = _AUTOPILOT_DISK.search(refusal)
    return sizing.as_numbers({"most": found[1]})["most"] if found else None
