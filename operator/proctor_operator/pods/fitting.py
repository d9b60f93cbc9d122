"""Changes a Pod's requests and limits as little as the namespace's rules allow. No I/O.

A limit that a task states is never lowered, so a Pod that is too large is refused, and named.
"""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from proctor_api.clients.kube import Json
from proctor_api.ledger.imposed_limits import CPU, DISK, MEMORY
from proctor_operator.pods.rules import Rule, Rules
from proctor_operator.pods.sizing import MINIMAL_REQUESTS, as_numbers

_MIB, _GIB = 1 << 20, 1 << 30
# For a container that has no limit and must have one.
STAND_INS: Mapping[str, float] = {CPU: 1, MEMORY: 2 * _GIB, DISK: 10 * _GIB}
# Our containers write only logs. Their volumes count toward the sum of the Pod's limits, whoever has those.
_OWN_LOGS = 256 * _MIB
_MINIMAL = as_numbers(MINIMAL_REQUESTS)


@dataclass
class _Share:
    """One container's, of one resource."""

    request: float
    limit: float | None
    is_ours: bool
    is_stated: bool


def fitted(spec: Json, rules: Rules, sandboxes: Collection[str] = (), caps: Mapping[str, float] | None = None) -> Json:
    """`caps` stand in for the limits that `sandboxes` lack, where the namespace has no default."""
    starters, containers = list(spec.get("initContainers", ())), list(spec["containers"])
    for resource, rule in rules.items():
        if rule != Rule():
            cap = (caps or {}).get(resource)
            # Init containers run one at a time.
            starters = [_together([starter], resource, rule, sandboxes, cap)[0] for starter in starters]
            containers = _together(containers, resource, rule, sandboxes, cap)
    return spec | {"containers": containers} | ({"initContainers": starters} if starters else {})


def _together(
    containers: list[Json], resource: str, rule: Rule, sandboxes: Collection[str], cap: float | None
) -> list[Json]:
    shares = [_share(item, resource, rule, cap, is_ours=item["name"] not in sandboxes) for item in containers]
    if rule.most_in_pod:
        _squeeze(shares, resource, rule.most_in_pod, rule.least)
    for share in shares:
        _reserve(share, resource, rule)
    if (lacking := rule.least_in_pod - sum(share.request for share in shares)) > 0:
        shares[0].request += lacking
    return [_with_share(item, resource, share) for item, share in zip(containers, shares, strict=True)]


def _share(container: Json, resource: str, rule: Rule, cap: float | None, *, is_ours: bool) -> _Share:
    given = container.get("resources", {})
    request, limit = (as_numbers(given.get(part, {})).get(resource) for part in ("requests", "limits"))
    request = request or _MINIMAL[resource]
    is_stated = limit is not None and not is_ours
    if limit is None and rule.needs_limit:
        # A default that suits most programs may be too little for a kit or a build.
        default = None if is_ours and resource == DISK else rule.default
        limit = max(request, default or (None if is_ours else cap) or STAND_INS[resource])
    if limit and rule.most and not is_stated:
        limit = min(limit, rule.most)
    return _Share(request, limit, is_ours, is_stated)


def _squeeze(shares: list[_Share], resource: str, most: float, least: float) -> None:
    if sum(share.limit or 0 for share in shares) <= most:
        return
    free = [share for share in shares if not share.is_stated]
    if resource == DISK and not all(share.is_ours for share in shares):
        for share in shares:
            share.limit = max(_OWN_LOGS, least) if share.is_ours else share.limit
        free = [share for share in free if not share.is_ours]
    wanted = sum(share.limit or 0 for share in free)
    room = most - (sum(share.limit or 0 for share in shares) - wanted)
    for share in free if room > 0 else ():
        part = _rounded((share.limit or 0) * room / wanted, resource, math.floor)
        share.limit = part if resource == DISK else max(part, share.request)


def _reserve(share: _Share, resource: str, rule: Rule) -> None:
    if share.limit is not None:
        ratio = 1 if rule.is_pinned else rule.ratio or math.inf
        share.request = min(max(share.request, _rounded(share.limit / ratio, resource)), share.limit)
    share.request = max(share.request, rule.least)


def _rounded(amount: float, resource: str, way: Callable[[float], int] = math.ceil) -> float:
    step = 0.001 if resource == CPU else _MIB
    return way(round(amount / step, 6)) * step


def _with_share(container: Json, resource: str, share: _Share) -> Json:
    resources = dict(container.get("resources", {}))
    amounts = {"requests": share.request, "limits": share.limit and max(share.limit, share.request)}
    for part, amount in amounts.items():
        if amount:
            resources[part] = resources.get(part, {}) | {resource: _spelled(amount, resource)}
    return container | {"resources": resources}


def _spelled(amount: float, resource: str) -> str:
    if resource == CPU:
        return f"{round(amount * 1000)}m"
    return str(round(amount)) if amount % _MIB else f"{round(amount / _MIB)}Mi"
