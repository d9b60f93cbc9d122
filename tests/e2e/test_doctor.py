"""`proctor doctor` on a sound release, and on broken ones."""

import json
import re

import pytest
from typer.testing import CliRunner

from proctor_cli.doctor.checkup import NAMES
from proctor_cli.main import app
from tests.e2e.support.lab import NAMESPACE, until

BROKEN = f"{NAMESPACE}-doctor"
SMALL_DEFAULT = """
apiVersion: v1
kind: LimitRange
metadata: {name: small}
spec: {limits: [{type: Container, default: {memory: 200Mi}}]}
"""


@pytest.fixture
def doctor(cluster):
    def doctor(namespace, *options):
        arguments = ["doctor", f"--kubeconfig={cluster.kubeconfig}", "-n", namespace, *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return doctor


def findings(done):
    report = json.loads(done.stdout)
    assert (done.exit_code, report["ready"]) == (1, False)
    assert tuple(check["name"] for check in report["checks"]) == NAMES
    return {check["name"]: f"{check['result']}: {check['message']}" for check in report["checks"]}


def test_a_sound_release_passes_and_no_pod_is_left(cluster, doctor):
    done = doctor(NAMESPACE)
    # These two depend on the machine.
    said = re.sub(r"^Warning +(architecture|memory) ", r"Passed \1 ", done.stdout, flags=re.MULTILINE)
    assert [line.split()[:2] for line in said.splitlines()] == [["Passed", name] for name in NAMES], said
    assert re.search(r"architecture .*(amd64|arm64)", said)
    assert done.exit_code == 0
    listing = ("get", "pods", "-n", NAMESPACE, "-l", "evals.proctor.dev/role=doctor", "-o", "name")
    until(lambda: not cluster.kubectl(*listing), "the trial Pod to go")


def test_each_fault_is_named_with_its_remedy(cluster, doctor):
    def kubectl(*arguments):
        cluster.kubectl("-n", BROKEN, *arguments)

    found = findings(doctor(BROKEN, "-o", "json"))
    assert found["operator"].startswith(f"Failed: No Proctor serves namespace {BROKEN}")
    assert found["wall"] == "Unknown: See operator first."

    # The operator finds no node, which saves its start.
    nowhere = {"pod": {"nodeSelector": {"no-such": "node"}}}
    values = {"store": {"bucket": "no-such-bucket"}, "registry": {"insecure": []}, "operator": nowhere}
    try:
        cluster.install(BROKEN, values | {"wall": {"enabled": False}}, wait=False)
        kubectl("delete", "rolebinding", "proctor-scorer")
        kubectl("create", "rolebinding", "too-much", "--clusterrole=edit", f"--serviceaccount={BROKEN}:proctor")
        kubectl("label", "namespace", BROKEN, "pod-security.kubernetes.io/enforce=baseline")
        cluster.kubectl("-n", BROKEN, "apply", "-f", "-", stdin=SMALL_DEFAULT)
        kubectl("create", "quota", "small", "--hard=requests.memory=1Gi")
        found = findings(doctor(BROKEN, "-o", "json"))
        assert found["limits"].startswith("Warning: A task that states no limits gets 200 MiB of memory")
        assert "can never start" in found["limits"]
        assert found["operator"].startswith("Failed: The operator is not running")
        assert "proctor-scorer may not patch evalruns/status. Run `helm upgrade`" in found["rbac"]
        assert "proctor may get secrets, list secrets, create pods/exec." in found["rbac"]
        assert found["admission"].startswith("Passed")
        assert found["store"].startswith("Failed: Cannot read s3://no-such-bucket/")
        assert "Create the bucket" in found["store"]
        assert found["registry"].startswith("Failed")
        assert "registry.insecure" in found["registry"]
        assert found["wall"].startswith("Off")

        cluster.install(BROKEN, values | {"image": {"tag": "never-pushed"}}, wait=False)
        found = findings(doctor(BROKEN, "-o", "json"))
        assert "NET_ADMIN" in found["admission"]
        assert f"namespace {BROKEN} pod-security.kubernetes.io/enforce=privileged" in found["admission"]
        assert found["store"] == "Unknown: See admission first."

        kubectl("label", "--overwrite", "namespace", BROKEN, "pod-security.kubernetes.io/enforce=privileged")
        assert findings(doctor(BROKEN, "-o", "json"))["pod"].startswith("Failed: A node cannot pull Proctor's image")
    finally:
        kubectl("delete", "namespace", BROKEN, "--ignore-not-found", "--wait=false")
