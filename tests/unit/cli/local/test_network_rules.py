from ipaddress import IPv4Network

import pytest

from proctor_api.errors import ProctorError
from proctor_cli.local import egress, network


@pytest.mark.parametrize(
    ("routes", "link"),
    [
        (["default", "192.168.1.0/24"], "10.77.0.0/24"),
        (["10.77.0.0/24", "10.77.1.9"], "10.77.2.0/24"),
        (["10.0.0.0/8"], "10.77.0.0/24"),
    ],
)
def test_the_link_avoids_the_hosts_own_networks(routes, link):
    assert network.free_link(routes) == IPv4Network(link)


def test_no_free_link_is_an_error():
    with pytest.raises(ProctorError, match="Free a /24"):
        network.free_link(["10.77.0.0/16"])


def test_the_route_out_admits_only_the_node_and_replies_to_it():
    rules = [rule for _, rule in egress.host_rules("proctor-a", "10.77.0.2")]
    inward = [rule for rule in rules if "-s 10.77.0.2 " not in rule]
    assert len(inward) == 1
    assert inward[0].startswith("FORWARD -d 10.77.0.2 -o proctor-a -m conntrack --ctstate RELATED,ESTABLISHED ")


def test_down_finds_every_rule_of_its_own_and_no_other():
    own = [rule for _, rule in egress.host_rules("proctor-a", "10.77.0.2")]
    others = [rule for _, rule in egress.host_rules("proctor-ab", "10.77.1.2")]
    others += ["FORWARD -i proctor-a -j LOG", 'FORWARD -m comment --comment "not proctor-a" -j DROP']
    listing = "\n".join(["-P FORWARD DROP", *(f"-A {rule}" for rule in others + own)])
    assert egress.own_rules(listing, "proctor-a") == [rule.split() for rule in own]


def test_resolvers_that_a_namespace_cannot_reach_are_left_out():
    text = "# nameserver 192.0.2.1\nnameserver 127.0.0.53\nnameserver fe80::1%eth0\n\nnameserver 192.0.2.53\nsearch a"
    assert egress.reachable_resolvers(text) == ["192.0.2.53"]
