"""The nftables rules for one phase, as a pure function of its policy."""

from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import ip_network
from typing import Literal

from proctor_api.errors import ProctorError
from proctor_api.networks import METADATA_NETWORKS, PRIVATE_NETWORKS
from proctor_api.plans.sandboxes import WallSettings

TABLE = "inet proctor"
# Deleting a table that is not there is an error.
NO_RULES = f"table {TABLE}\ndelete table {TABLE}\n"
# Setting a mark takes NET_ADMIN or NET_RAW, which no sandbox has. CNI plugins and kube-proxy use the higher bits.
RUNNER_MARK = 0x50
LOGGED_DESTINATIONS = 2048

_FAMILIES = ((4, "ip"), (6, "ip6"))
_NEIGHBOURS = "icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert, nd-router-solicit, nd-router-advert } accept"
NO_WALL_REMEDY = (
    "The runner needs NET_ADMIN and a kernel with nftables. Where that cannot be had, set wall.enabled=false in "
    "the chart and create a new EvalRun: tasks that restrict the network are then refused."
)


class WallError(ProctorError):
    pass


@dataclass(frozen=True)
class Policy:
    mode: Literal["public", "no-network", "allowlist"]
    allowed: tuple[str, ...] = ()  # hosts, *.wildcards, addresses and CIDRs

    @property
    def networks(self) -> list[str]:
        return [entry for entry in self.allowed if _is_network(entry)]

    def lists(self, host: str) -> bool:
        return any(host == entry or (entry.startswith("*.") and host.endswith(entry[1:])) for entry in self.allowed)


CLOSED = Policy("no-network")


def _is_network(entry: str) -> bool:
    try:
        ip_network(entry)
    except ValueError:
        return False
    return True


def _to(networks: Iterable[str], verdict: str) -> list[str]:
    parsed = [ip_network(network) for network in networks]
    return [f"{dict(_FAMILIES)[network.version]} daddr {network} {verdict}" for network in parsed]


def _noted_in(name: str) -> list[str]:
    return [f"add @{name}{version} {{ {ip} daddr . meta l4proto . th dport }}" for version, ip in _FAMILIES]


def _chain(name: str, *rules: str) -> str:
    return "\n    ".join([f"  chain {name} {{", *rules]) + "\n  }"


def _opened_by(policy: Policy) -> list[str]:
    if policy.mode == "public":
        return ["goto reach"]
    resolved = [f"{ip} daddr @resolved{version} goto reach" for version, ip in _FAMILIES]
    return [*_to(policy.networks, "goto reach"), *resolved] if policy.mode == "allowlist" else []


def ruleset(policy: Policy, settings: WallSettings, dns_port: int, name_servers: Iterable[str] = ()) -> str:
    """Replaces the whole table in one transaction. No rule spares established connections, so narrowing cuts them."""
    parts = []
    for version, _ in _FAMILIES:
        address = f"ipv{version}_addr"
        parts.append(f"  set resolved{version} {{ type {address}; }}")
        parts += [
            f"  set {name}{version} {{ type {address} . inet_proto . inet_service; flags dynamic; "
            f"size {LOGGED_DESTINATIONS}; }}"
            for name in ("reached", "refused")
        ]
    parts += [
        _chain("reach", *_noted_in("reached"), "accept"),
        _chain("refuse", *_noted_in("refused"), "meta l4proto tcp reject with tcp reset", "reject"),
        _chain("phase", *_opened_by(policy), "goto refuse"),
        _chain(
            "names",
            "type nat hook output priority -100;",
            f"meta mark {RUNNER_MARK} accept",
            'oifname "lo" accept',
            # A task's own servers are then hosts like any other, and the chain below decides on them.
            *_to(name_servers if policy.mode == "public" else (), "accept"),
            f"meta l4proto {{ tcp, udp }} th dport 53 redirect to :{dns_port}",
        ),
        _chain(
            "outgoing",
            "type filter hook output priority 0; policy drop;",
            f"meta mark {RUNNER_MARK} ct mark set {RUNNER_MARK} accept",
            'oifname "lo" accept',
            # A redirected packet still shows the interface that it was first routed to.
            *_to(["127.0.0.1", "::1"], "accept"),
            _NEIGHBOURS,
            # The kernel ends the runner's closed connections without their mark. That is not the sandbox's doing.
            f"tcp flags & syn == 0 ct mark {RUNNER_MARK} accept",
            # No setting opens these.
            *_to(METADATA_NETWORKS, "goto refuse"),
            *_to(settings.allowed_cidrs, "goto phase"),
            *_to([*PRIVATE_NETWORKS, *settings.denied_cidrs], "goto refuse"),
            "goto phase",
        ),
        _chain(
            "incoming",
            "type filter hook input priority 0; policy drop;",
            'iifname "lo" accept',
            "ct state established,related accept",
            _NEIGHBOURS,
        ),
    ]
    return _table(*parts)


def build_ruleset(settings: WallSettings, servers: Iterable[tuple[str, int]]) -> str:
    """A build reaches what a sandbox with a public network does, and these addresses at their ports."""
    return _table(
        _chain(
            "outgoing",
            # Before a mesh's or a cloud's own rules can change the address.
            "type filter hook output priority -300; policy accept;",
            'oifname "lo" accept',
            _NEIGHBOURS,
            # A node's DNS cache and some clouds' resolvers have link-local addresses.
            "meta l4proto { tcp, udp } th dport 53 accept",
            *_to(METADATA_NETWORKS, "reject"),
            *(rule for address, port in servers for rule in _to([address], f"tcp dport {port} accept")),
            *_to(settings.allowed_cidrs, "accept"),
            *_to([*PRIVATE_NETWORKS, *settings.denied_cidrs], "reject"),
        )
    )


def _table(*parts: str) -> str:
    return NO_RULES + "\n".join([f"table {TABLE} {{", *parts, "}", ""])


def allow_resolved(addresses: Iterable[str]) -> str:
    parsed = [ip_network(address) for address in addresses]
    return "".join(f"add element {TABLE} resolved{item.version} {{ {item.network_address} }}\n" for item in parsed)
