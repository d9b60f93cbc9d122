"""Addresses that nothing which a user names may reach."""

from collections.abc import Iterable
from ipaddress import IPv4Network, IPv6Network, ip_network

# Link-local, and where the clouds serve a machine's credentials.
METADATA_NETWORKS = (
    "169.254.0.0/16",
    "fe80::/10",
    "fd00:ec2::/32",
    "fd20:ce::254",
    "100.100.100.200",
    "168.63.129.16",
)
# Where clusters put their Pods, Services and nodes. The last is GKE's for Services, which the internet does not route.
PRIVATE_NETWORKS = (
    *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "240.0.0.0/4", "fc00::/7"),
    "34.118.224.0/20",
)


def covers(networks: Iterable[str], inner: IPv4Network | IPv6Network) -> bool:
    return any(inner[0] in outer and inner[-1] in outer for outer in map(ip_network, networks))
