"""The chart as Helm renders it. This cluster enforces no NetworkPolicy, so those are only read, and validated."""

import json
import re
from ipaddress import ip_address, ip_network

import pytest
import yaml

from proctor_api.clients import google_storage
from proctor_api.networks import METADATA_NETWORKS, PRIVATE_NETWORKS
from proctor_api.resources.run import PodSettings
from proctor_cli.doctor import rights
from proctor_cli.local import CommandError, release, source
from proctor_operator.settings import Settings
from tests.support.manual import code_blocks

LEAST = {"image": {"repository": "registry.test/proctor"}, "store": {"bucket": "evals"}, "crds": {"install": False}}


@pytest.fixture
def render(cluster):
    def render(values):
        given = json.dumps(release.merged(LEAST, values))
        text = cluster.helm("template", "proctor", source.CHART, "--namespace=default", "--values=-", stdin=given)
        objects = filter(None, yaml.load_all(text, yaml.CSafeLoader))
        return {(item["kind"], item["metadata"].get("namespace"), item["metadata"]["name"]): item for item in objects}

    return render


def settings_of(objects):
    (operator,) = objects["Deployment", "default", "proctor"]["spec"]["template"]["spec"]["containers"]
    return Settings.model_validate_json(operator["env"][0]["value"])


def test_a_tag_may_be_a_number(render):
    assert settings_of(render({"image": {"tag": 7}})).image == "registry.test/proctor:7"


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"wal": {"enabled": False}}, "'wal' not allowed"),
        ({"podDefaults": {"nodeSelectors": {}}}, "'nodeSelectors' not allowed"),
        ({"wall": {"enabled": "no"}}, "/wall/enabled"),
        ({"networkPolicy": {"egress": [{}]}}, "/networkPolicy/egress/0"),
        ({"store": {"bucket": ""}}, "Set store.bucket"),
        ({"store": {"secretName": "keys", "webIdentity": {"roleArn": "role"}}}, "not both"),
        ({"store": {"endpoint": "http://s3.test", "bundled": {"enabled": True}}}, "unset store.endpoint"),
    ],
)
def test_a_wrong_value_is_refused(render, values, complaint):
    with pytest.raises(CommandError, match=re.escape(complaint)):
        render(values)


def test_the_schema_knows_each_field_of_a_pods_settings():
    schema = json.loads((source.CHART / "values.schema.json").read_text())
    assert schema["definitions"]["pod"]["properties"].keys() == {f.alias for f in PodSettings.model_fields.values()}


def test_each_example_of_the_manual_takes_effect(render):
    examples = [*code_blocks("install.md", "yaml"), *code_blocks("security.md", "yaml")]
    plain = render({})
    for example in [*examples, (source.ROOT / "examples/kueue/values.yaml").read_text()]:
        objects = render(yaml.safe_load(example))
        assert objects.keys() != plain.keys() or settings_of(objects) != settings_of(plain), example


@pytest.mark.parametrize("cloud", ["eks", "gke", "aks"])
def test_the_values_for_a_cloud_render_and_are_admitted(cluster, render, cloud):
    text = (source.ROOT / f"examples/clouds/{cloud}.yaml").read_text()
    values = yaml.safe_load(text)
    objects = render(values)
    cluster.kubectl("apply", "--dry-run=server", "-f", "-", stdin=yaml.safe_dump_all(objects.values()))
    settings = settings_of(objects)
    assert settings.builds.repository == values["builds"]["repository"]
    assert settings.store_secret or settings.store_identity
    assert google_storage.is_at(settings.store.endpoint) == (cloud == "gke")
    assert "not tried" in text.splitlines()[0]


def test_each_namespace_grants_exactly_what_the_doctor_asks_for_and_nothing_spans_the_cluster(render):
    objects = render({"watchNamespaces": ["a", "b"]})
    assert all(namespace for _, namespace, _ in objects)
    assert ("Role", "default", "proctor") not in objects
    for namespace in "ab":
        granted = {}
        for binding in (item for key, item in objects.items() if key[:2] == ("RoleBinding", namespace)):
            ((_, name, home),) = (subject.values() for subject in binding["subjects"])
            assert objects["ServiceAccount", home, name]["automountServiceAccountToken"] is False
            granted[home, name] = {
                rights.Right(verb, resource, *rule["apiGroups"], *rule.get("resourceNames", ()))
                for rule in objects["Role", namespace, binding["roleRef"]["name"]]["rules"]
                for verb in rule["verbs"]
                for resource in rule["resources"]
            }
        assert granted == {
            ("default", "proctor"): set(rights.OPERATOR_NEEDS),
            (namespace, "proctor-scorer"): set(rights.SCORER_NEEDS),
        }
        assert ("ServiceAccount", namespace, "proctor-runner") in objects


def test_the_operator_may_list_nodes_only_where_the_release_may_span_the_cluster(render):
    objects = render({"readNodes": True})
    (role,) = (item for key, item in objects.items() if key[0] == "ClusterRole")
    assert [(rule["resources"], rule["verbs"]) for rule in role["rules"]] == [
        (["nodes"], ["list"]),
        (["servicecidrs"], ["list"]),
    ]
    cases = ({}, {"crds": {"install": True}}, {"crds": {"install": True}, "readNodes": False})
    assert [settings_of(render(values)).read_nodes for values in cases] == [False, True, False]
    assert "ClusterRole" not in {kind for kind, _, _ in render({"crds": {"install": True, "userRoles": False}})}


def may_reach(policy, address, port):
    def covers(block):
        inside = [ip_address(address) in ip_network(cidr) for cidr in (block["cidr"], *block.get("except", ()))]
        return inside[0] and not any(inside[1:])

    return any(
        ("to" not in rule or any(covers(peer["ipBlock"]) for peer in rule["to"] if "ipBlock" in peer))
        and ("ports" not in rule or any(item["port"] == port for item in rule["ports"]))
        for rule in policy["spec"]["egress"]
    )


def test_the_second_wall_closes_what_the_first_does(cluster, render):
    store = {"to": [{"ipBlock": {"cidr": "10.20.0.5/32"}}], "ports": [{"port": 9000}]}
    wall = {"deniedCidrs": ["198.51.100.7", "2001:db8:1::/48"], "allowedCidrs": ["10.30.0.0/24"]}
    values = {"networkPolicy": {"enabled": True, "egress": [store]}, "wall": wall}
    objects = render(values | {"store": {"bundled": {"enabled": True}}})
    cluster.kubectl("apply", "--dry-run=server", "-f", "-", stdin=yaml.safe_dump_all(objects.values()))

    work = objects["NetworkPolicy", "default", "proctor-work"]
    assert work["spec"]["policyTypes"] == ["Ingress", "Egress"]
    assert "ingress" not in work["spec"]
    for closed in map(ip_network, (*METADATA_NETWORKS, *PRIVATE_NETWORKS, *wall["deniedCidrs"])):
        assert not may_reach(work, closed[0], 443)
        assert not may_reach(work, closed[-1], 443)
    assert all(may_reach(work, address, 443) for address in ("203.0.113.1", "2001:db8:2::1", "10.30.0.9"))
    assert [may_reach(work, "10.20.0.5", port) for port in (9000, 9001)] == [True, False]

    all_denied = render(values | {"wall": {"deniedCidrs": ["0.0.0.0/0", "::/0"]}})
    assert not may_reach(all_denied["NetworkPolicy", "default", "proctor-work"], "203.0.113.1", 443)


def test_uninstalling_keeps_the_definitions_and_the_bundled_volume(render):
    objects = render({"crds": {"install": True}, "store": {"bundled": {"enabled": True}}})
    kept = {
        key for key, item in objects.items() if "helm.sh/resource-policy" in item["metadata"].get("annotations", ())
    }
    assert kept == {key for key in objects if key[0] in ("CustomResourceDefinition", "PersistentVolumeClaim")}
    assert len({kind for kind, _, _ in kept}) == 2
