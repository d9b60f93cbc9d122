"""What follows from the cluster's nodes: a run's architecture, and the public ranges that the wall closes."""

import pytest

from proctor_api.plans.prepared import Image, Sandbox
from proctor_operator.pods import architectures, ranges
from proctor_operator.states import StalledError
from tests.support.builders import a_benchmark, a_plan, a_task
from tests.support.cluster import a_node

BOTH = ["amd64", "arm64"]
TAINTED = a_node("amd64", taints=[{"key": "system", "effect": "NoSchedule"}])


@pytest.fixture(autouse=True)
def operator_on_arm(monkeypatch):
    monkeypatch.setattr(architectures, "OWN", "arm64")


def chosen(images, nodes, **selector):
    known = {f"image-{number}": has for number, has in enumerate(images)}
    tasks = [a_task(name, main=Sandbox(image=Image(reference=name, pinned=name))) for name in known]
    return architectures.for_run(a_plan([a_benchmark(tasks=tasks)]), known, {"nodeSelector": selector}, nodes)


@pytest.mark.parametrize(
    ("images", "nodes", "expected"),
    [
        ([BOTH], [a_node("amd64"), a_node("arm64")], "arm64"),
        ([BOTH, ["amd64"]], [a_node("amd64"), a_node("arm64")], "amd64"),
        ([[]], [a_node("amd64")], "amd64"),
        ([["amd64"]], [a_node("arm64", providerID="kind://docker/kind/node")], "arm64"),
        ([BOTH, ["amd64"]], [], "amd64"),
        ([BOTH], [], None),
    ],
)
def test_a_run_goes_to_nodes_that_fit_all_its_images(images, nodes, expected):
    assert chosen(images, nodes) == expected


@pytest.mark.parametrize(
    ("images", "nodes"),
    [
        ([BOTH, ["arm64"]], [a_node("amd64")]),
        ([BOTH, ["amd64"]], [a_node("arm64", providerID="aws:///zone/i-1"), TAINTED]),
        ([["arm64"], ["amd64"]], [a_node("amd64"), a_node("arm64")]),
    ],
)
def test_an_image_that_fits_none_is_named_unless_the_user_has_chosen(images, nodes):
    with pytest.raises(StalledError, match=r"but not image-1 \(.*another builds\.repository"):
        chosen(images, nodes)
    assert chosen(images, nodes, **{architectures.LABEL: "amd64"}) == "amd64"


def test_only_public_ranges_are_learnt_and_neighbours_are_joined():
    services = [{"spec": {"cidrs": ["198.51.100.0/24", "fd00:1::/108"]}}]
    nodes = [
        a_node("amd64", "10.0.0.4", "192.0.2.7", podCIDRs=["203.0.113.0/25"]),
        a_node("amd64", "2001:db8::5", podCIDRs=["203.0.113.128/25"]),
    ]
    assert ranges.public_ranges(services, nodes) == [
        "198.51.100.0/24",
        "203.0.113.0/24",
        "192.0.2.7/32",
        "2001:db8::/64",
    ]
