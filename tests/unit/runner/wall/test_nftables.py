"""Reads the rules, for the addresses at which no test may aim."""

import re
from ipaddress import ip_address, ip_network

import pytest

from proctor_api.plans.sandboxes import WallSettings
from proctor_runner.wall.dns_proxy import ResolverSettings
from proctor_runner.wall.nftables import CLOSED, Policy, WallError, ruleset
from proctor_runner.wall.wall import NoWall

PUBLIC = Policy("public")
EVERYTHING = Policy("allowlist", ("0.0.0.0/0", "::/0"))


def verdict(address, policy, **settings):
    """Follows the rules that depend on the destination alone."""
    text, chain = ruleset(policy, WallSettings(**settings), 1053), "outgoing"
    while chain not in ("reach", "refuse"):
        body = re.search(rf"chain {chain} {{\n(.*?)\n  }}", text, re.DOTALL)[1]
        jumps = re.findall(r"^\s*(?:ip6? daddr ([\da-f.:/]+) )?goto (\w+)$", body, re.MULTILINE)
        chain = next(to for network, to in jumps if not network or ip_address(address) in ip_network(network))
    return chain


@pytest.mark.parametrize("policy", [PUBLIC, EVERYTHING, CLOSED])
@pytest.mark.parametrize("address", ["169.254.169.254", "169.254.170.23", "fe80::1", "fd00:ec2::254"])
def test_nothing_opens_a_metadata_address(policy, address):
    assert verdict(address, policy, allowed_cidrs=["0.0.0.0/0", "::/0"]) == "refuse"


@pytest.mark.parametrize("address", ["10.96.0.1", "172.20.0.1", "192.168.1.1", "100.64.0.1", "fd12::1", "34.118.224.1"])
def test_only_the_chart_opens_a_private_address_and_only_as_far_as_the_phase_does(address):
    assert verdict(address, PUBLIC) == verdict(address, EVERYTHING) == "refuse"
    assert verdict(address, PUBLIC, allowed_cidrs=[address]) == "reach"
    assert verdict(address, CLOSED, allowed_cidrs=[address]) == "refuse"


@pytest.mark.parametrize("address", ["203.0.113.9", "2001:db8::1"])
def test_a_public_address_follows_the_phase_unless_it_is_the_clusters(address):
    assert [verdict(address, policy) for policy in (PUBLIC, EVERYTHING, CLOSED)] == ["reach", "reach", "refuse"]
    assert verdict(address, PUBLIC, denied_cidrs=[address]) == "refuse"


@pytest.mark.parametrize(
    ("host", "expected"),
    [("a.example", True), ("x.a.example", False), ("x.y.b.example", True), ("b.example", False), ("xb.example", False)],
)
def test_a_wildcard_covers_subdomains_only(host, expected):
    assert Policy("allowlist", ("a.example", "*.b.example")).lists(host) is expected


def test_a_search_domain_is_seen_through():
    settings = ResolverSettings.parse("search ns.svc.cluster.local cluster.local\nnameserver 10.0.0.10\n")
    assert settings.spellings_of("store.ns.svc.cluster.local") == [
        "store.ns.svc.cluster.local",
        "store",
        "store.ns.svc",
    ]


def test_with_no_wall_a_closed_phase_is_refused_and_never_run_open():
    NoWall().apply("setup", PUBLIC)
    with pytest.raises(WallError, match=r"wall\.enabled"):
        NoWall().apply("agent", CLOSED)
