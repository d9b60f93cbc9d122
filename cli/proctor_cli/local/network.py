"""A network namespace for each node. One link joins the first to the host, and one each further node to the first."""

import json
import os
import socket
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from ipaddress import IPv4Network
from pathlib import Path

from proctor_api.errors import ProctorError
from proctor_cli.local import shell
from proctor_cli.local.instance import SERVICE_RANGE, STORE_PORT, Instance, Node

LINK_RANGE = IPv4Network("10.77.0.0/16")
# Reserved for documentation: nobody's own, yet not private, so a sandbox's wall treats it as the internet.
TEST_RANGE = IPv4Network("203.0.113.0/24")
# SeaweedFS serves an administrative gRPC port, without credentials, on the address of its S3 port.
_STORE_ADMIN_PORT = STORE_PORT + 10000
# Keeps Pods and further nodes from the host, which is all that the link leads to.
CLOSED_LINK_RULE = "-o eth0 -j REJECT"


def inside(node: Node) -> list[str]:
    """The prefix that runs a program in the namespace."""
    return ["nsenter", f"--net={node.netns}"]


def free_link(routes: Iterable[str]) -> IPv4Network:
    # Ranges as wide as 10.0.0.0/8 are a VPN's catch-all, which a narrower route may override.
    taken = [IPv4Network(route, strict=False) for route in routes if route != "default"]
    taken = [route for route in taken if route.prefixlen >= LINK_RANGE.prefixlen]
    for link in LINK_RANGE.subnets(new_prefix=24):
        if not any(link.overlaps(route) for route in taken):
            return link
    raise ProctorError(f"This machine already routes all of {LINK_RANGE}. Free a /24 of it for the local cluster.")


def create(instance: Instance) -> None:
    label, first = instance.label, instance.first_node
    shell.run("ip", "netns", "add", label)
    with shell.locked("links"):
        routes = json.loads(shell.run("ip", "-4", "-json", "route", "show", "table", "all"))
        link = free_link(route["dst"] for route in routes)
        shell.run("ip", "link", "add", label, "type", "veth", "peer", "name", "eth0", "netns", label)
        shell.run("ip", "address", "add", f"{link[1]}/24", "dev", label)
        shell.run("ip", "link", "set", label, "up")
        settings = (
            f"address add {link[2]}/24 dev eth0",
            "link set eth0 up",
            "link set lo up",
            f"route add {SERVICE_RANGE} dev eth0",
        )
        _configure(first, *settings)
    _forward(first)
    for rule in (f"FORWARD {CLOSED_LINK_RULE}", f"INPUT ! -i lo -p tcp --dport {_STORE_ADMIN_PORT} -j REJECT"):
        shell.run(*inside(first), "iptables", "--wait", "--append", *rule.split())
    instance.address_file.write_text(str(link[2]))


def join(node: Node) -> None:
    """All that a further node sends goes through the first, and so has a way out only if that has one."""
    first = node.instance.first_node
    shell.run("ip", "netns", "add", node.label)
    _configure(
        first,
        f"link add {node.name} type veth peer name eth0 netns {node.label}",
        f"address add {first.address} peer {node.address} dev {node.name}",
        f"link set {node.name} up",
        f"route add {node.pod_range} via {node.address}",
    )
    _configure(
        node,
        f"address add {node.address} peer {first.address} dev eth0",
        "link set eth0 up",
        "link set lo up",
        f"route add default via {first.address}",
    )
    _forward(node)


def _configure(node: Node, *settings: str) -> None:
    shell.run("ip", "-netns", node.label, "-batch", "-", stdin="\n".join(settings))


def _forward(node: Node) -> None:
    shell.run(*inside(node), "sh", "-c", "echo 1 >/proc/sys/net/ipv4/ip_forward")


def remove(instance: Instance) -> None:
    if Path("/sys/class/net", instance.label).exists():
        shell.run("ip", "link", "delete", instance.label)
    for node in instance.possible_nodes:
        if node.netns.exists():
            shell.run("ip", "netns", "delete", node.label)


@contextmanager
def extra_address(instance: Instance) -> Iterator[str]:
    ip = ("ip", "-netns", instance.label, "address")
    # Adding an address fails if it is there, so two callers never get the same one.
    free = (host for host in TEST_RANGE.hosts() if shell.succeeds(*ip, "add", f"{host}/32", "dev", "lo"))
    if (address := next(free, None)) is None:
        raise ProctorError(f"No address of {TEST_RANGE} is free. Run `proctor down` and `proctor up` to free them.")
    try:
        yield str(address)
    finally:
        shell.run(*ip, "delete", f"{address}/32", "dev", "lo", check=False)


def open_socket(instance: Instance, kind: socket.SocketKind) -> socket.socket:
    """A socket stays in the namespace where it was made, so only a passing thread has to enter."""

    def make() -> socket.socket:
        with instance.first_node.netns.open() as namespace:
            os.setns(namespace, os.CLONE_NEWNET)
        return socket.socket(socket.AF_INET, kind)

    return shell.in_background(make).result()
