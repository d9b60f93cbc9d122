"""The rules of a build are read here. tests/acceptance/test_builds.py tries them."""

from ipaddress import ip_address, ip_network

import pytest

from proctor_api.networks import METADATA_NETWORKS, PRIVATE_NETWORKS
from proctor_api.plans.sandboxes import WallSettings
from proctor_runner.jobs.builds import build_wall
from proctor_runner.wall import nftables

SETTINGS = WallSettings(allowed_cidrs=["10.7.0.0/16", "169.254.0.0/16"], denied_cidrs=["203.0.113.0/24"])
RULES = nftables.build_ruleset(SETTINGS, [("10.1.2.3", 3128), ("169.254.0.1", 80)])


def verdict_on(address, port):
    for _, _, network, *condition, verdict in (line.split() for line in RULES.splitlines() if " daddr " in line):
        if ip_address(address) in ip_network(network) and condition in ([], ["tcp", "dport", str(port)]):
            return verdict
    return "accept"


@pytest.mark.parametrize("network", [*METADATA_NETWORKS, *PRIVATE_NETWORKS, *SETTINGS.denied_cidrs])
def test_metadata_private_and_denied_ranges_are_closed(network):
    assert verdict_on(ip_network(network)[-1], 80) == "reject"


def test_a_server_is_open_at_its_port_alone_and_nothing_opens_a_metadata_address():
    asked = [("10.1.2.3", 3128), ("10.1.2.3", 80), ("10.7.0.1", 80), ("198.51.100.1", 80), ("169.254.0.1", 80)]
    assert [verdict_on(*place) for place in asked] == ["accept", "reject", "accept", "accept", "reject"]
    assert RULES.index("th dport 53 accept") < RULES.index("reject")


def test_the_servers_are_the_charts_proxies_and_indexes():
    env = {
        "HTTP_PROXY": "user:placeholder@10.1.2.3:3128",
        "HTTPS_PROXY": "http://[",
        "PIP_INDEX_URL": "https://10.1.2.4/simple",
        "NPM_CONFIG_REGISTRY": "http://[fd00::4]/",
        "PROCTOR_STORE_ENDPOINT": "http://10.1.2.5",
    }
    assert build_wall.servers_in(env) == [("10.1.2.3", 3128), ("10.1.2.4", 443), ("fd00::4", 80)]
