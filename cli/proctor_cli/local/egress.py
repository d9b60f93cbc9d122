"""The optional route out: address translation in the cluster's namespace, and again on the host."""

import shlex
from ipaddress import IPv4Address, ip_address
from pathlib import Path

from proctor_api.errors import ProctorError
from proctor_cli.local import network, shell
from proctor_cli.local.instance import Instance

_FORWARDING = Path("/proc/sys/net/ipv4/ip_forward")
# systemd-resolved lists the real servers in the first, and only its loopback stub in the second.
_RESOLVER_FILES = (Path("/run/systemd/resolve/resolv.conf"), Path("/etc/resolv.conf"))
_TRANSLATE_PODS = ("POSTROUTING", "-o", "eth0", "-j", "MASQUERADE")


def is_open(instance: Instance) -> bool:
    return (instance.run / "egress").exists()


def host_rules(label: str, node: str) -> list[tuple[str, str]]:
    """(table, rule). Each names the node's address, and carries the comment by which `down` finds it."""
    mark = f"-m comment --comment {label}"
    return [
        ("nat", f"POSTROUTING -s {node} ! -o {label} {mark} -j MASQUERADE"),
        # Needed where the chain's policy is DROP, as Docker leaves it.
        ("filter", f"FORWARD -s {node} -i {label} {mark} -j ACCEPT"),
        ("filter", f"FORWARD -d {node} -o {label} -m conntrack --ctstate RELATED,ESTABLISHED {mark} -j ACCEPT"),
    ]


def own_rules(listing: str, label: str) -> list[list[str]]:
    """Our rules in the output of `iptables --list-rules`."""
    rules = (shlex.split(line)[1:] for line in listing.splitlines() if line.startswith("-A ") and label in line)
    return [rule for rule in rules if "--comment" in rule and rule[rule.index("--comment") + 1] == label]


def reachable_resolvers(resolv_conf: str) -> list[str]:
    lines = (line.split() for line in resolv_conf.splitlines())
    servers = (ip_address(words[1]) for words in lines if len(words) > 1 and words[0] == "nameserver")
    return [str(server) for server in servers if server.version == 4 and not server.is_loopback]


def host_resolvers() -> list[str]:
    for path in _RESOLVER_FILES:
        if path.exists() and (servers := reachable_resolvers(path.read_text())):
            return servers
    raise ProctorError("/etc/resolv.conf names no IPv4 server beyond loopback, so Pods could resolve nothing. Add one.")


def open_route(instance: Instance) -> None:
    node = instance.address
    _remove_host_rules(instance)  # of an earlier try that was interrupted
    if _FORWARDING.read_text().strip() == "0":
        (instance.run / "forwarding-was-off").touch()
        _FORWARDING.write_text("1")
    for table, rule in host_rules(instance.label, node):
        shell.run("iptables", "--wait", "--table", table, "--insert", *rule.split())
    iptables = (*network.inside(instance.first_node), "iptables", "--wait")
    if not shell.succeeds(*iptables, "--table", "nat", "--check", *_TRANSLATE_PODS):
        shell.run(*iptables, "--table", "nat", "--append", *_TRANSLATE_PODS)
    shell.run(*iptables, "--delete", "FORWARD", *network.CLOSED_LINK_RULE.split(), check=False)
    shell.run("ip", "-netns", instance.label, "route", "replace", "default", "via", str(IPv4Address(node) - 1))
    (instance.run / "egress").touch()


def restore_host(instance: Instance) -> None:
    _remove_host_rules(instance)
    if (instance.run / "forwarding-was-off").exists():
        _FORWARDING.write_text("0")


def _remove_host_rules(instance: Instance) -> None:
    if not shell.is_installed("iptables"):
        return
    for table in ("nat", "filter"):
        iptables = ("iptables", "--wait", "--table", table)
        for rule in own_rules(shell.run(*iptables, "--list-rules", check=False), instance.label):
            shell.run(*iptables, "--delete", *rule)
