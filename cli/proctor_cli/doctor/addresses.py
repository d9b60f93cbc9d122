"""Whether the wall closes the cluster's own addresses, judged by those of the trial Pod. Nothing is sent to them."""

import json
from collections.abc import Mapping
from ipaddress import ip_network

from proctor_api.clients.kube import Json
from proctor_api.errors import ProctorError
from proctor_api.networks import METADATA_NETWORKS, PRIVATE_NETWORKS, covers
from proctor_api.plans.sandboxes import WallSettings

_CLOSED = "PROCTOR_CLOSED_RANGES"
_FIELDS = {"PROCTOR_POD_IPS": "status.podIPs", "PROCTOR_NODE_IPS": "status.hostIPs"}
_OWNERS = {"KUBERNETES_SERVICE_HOST": "Services", "PROCTOR_POD_IPS": "Pods", "PROCTOR_NODE_IPS": "nodes"}


def variables(closed_ranges: list[str] | None) -> list[Json]:
    """For the trial Pod. `closed_ranges` are those that the operator learns, if that is known."""
    fields = [{"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}} for name, path in _FIELDS.items()]
    return [{"name": _CLOSED, "value": json.dumps(closed_ranges)}, *fields]


def examine(settings: WallSettings, env: Mapping[str, str]) -> str:
    learnt = json.loads(env.get(_CLOSED, "null"))
    closed = [*METADATA_NETWORKS, *PRIVATE_NETWORKS, *settings.denied_cidrs, *(learnt or ())]
    own = {address: whose for name, whose in _OWNERS.items() for address in env.get(name, "").split(",") if address}
    opened = [address for address in own if covers(settings.allowed_cidrs, ip_network(address))]
    public = [address for address in own if address not in opened and not covers(closed, ip_network(address))]

    def named(addresses: list[str]) -> str:
        return " and ".join(f"{own[address]} such as {address}" for address in addresses)

    if public and learnt is None:
        return f"You may not list nodes, so whether it closes {named(public)} is not known."
    if public:
        raise ProctorError(
            f"Sandboxes can reach the cluster's {named(public)}. "
            "Set readNodes=true in the chart, or add those ranges to wall.deniedCidrs."
        )
    if opened:
        return f"wall.allowedCidrs opens the cluster's {named(opened)}."
    return "The addresses of the cluster's Services, Pods and nodes are closed."
