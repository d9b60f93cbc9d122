"""The addresses of the cluster's Services, Pods and nodes, where the wall would take them for public ones. No I/O."""

from collections.abc import Iterable, Iterator
from ipaddress import IPv4Network, IPv6Network, collapse_addresses, ip_network

from proctor_api.clients.kube import Json
from proctor_api.networks import PRIVATE_NETWORKS, covers

# They travel in every Pod's command.
LIMIT = 1024


def public_ranges(service_cidrs: Iterable[Json], nodes: list[Json]) -> list[str]:
    """Beyond the limit, the nodes' own addresses are the first to go."""
    groups = (
        [cidr for item in service_cidrs for cidr in item["spec"]["cidrs"]],
        [cidr for node in nodes for cidr in node["spec"].get("podCIDRs", ())],
        [address for node in nodes for address in _addresses(node)],
    )
    return [str(network) for group in groups for network in _public(group)][:LIMIT]


def _addresses(node: Json) -> Iterator[str]:
    for item in node["status"].get("addresses", ()):
        if item["type"] in ("InternalIP", "ExternalIP"):
            # With IPv6, a cloud's own network gives Pods addresses from the node's subnet.
            yield f"{item['address']}/64" if ":" in item["address"] else item["address"]


def _public(ranges: list[str]) -> Iterator[IPv4Network | IPv6Network]:
    parsed = [ip_network(text, strict=False) for text in ranges]
    public = [network for network in parsed if not covers(PRIVATE_NETWORKS, network)]
    yield from collapse_addresses(network for network in public if isinstance(network, IPv4Network))
    yield from collapse_addresses(network for network in public if isinstance(network, IPv6Network))
