"""The failures that the test cluster cannot be made to have."""

import copy
import re
import threading

import pytest

from proctor_api.clients.kube import KubeError
from proctor_api.clients.store import StoreError
from proctor_api.errors import ProctorError
from proctor_api.plans.sandboxes import WallSettings
from proctor_api.resources import crds
from proctor_api.resources.kinds import KINDS
from proctor_cli.cluster.connection import Connection
from proctor_cli.doctor import checkup, definitions, rights, trial_pod
from proctor_cli.doctor.diagnosis import CannotCheckError, Check
from proctor_cli.doctor.in_pod import store, wall
from tests.support.cluster import SETTINGS, waiting

NO_CAPABILITY = "CapBnd:\t00000000a80405fb\nArchitecture: amd64\nOomGroup:\n"


class Api:
    """A sound cluster, whose trial Pod has this status."""

    def __init__(self, status=None, forbidden=(), admit=lambda spec: None, nodes=()):
        self.status, self.forbidden, self.methods = status, forbidden, []
        self.admit, self.nodes = admit, nodes
        versions = {kind.name: crds.definition_of(kind)["spec"]["versions"][0] for kind in KINDS}
        self.schemas = {f"v1.{name}": version["schema"]["openAPIV3Schema"] for name, version in versions.items()}

    def get(self, path):
        if "/serviceaccounts/" in path:
            return {}
        return {"components": {"schemas": self.schemas}} if "openapi" in path else self.pod | {"status": self.status}

    def items(self, path):
        node = {"metadata": {"name": "node"}, "spec": {}}
        return [node | {"status": {"nodeInfo": {"architecture": name}}} for name in self.nodes]

    def request(self, method, path, body=None, query=None):
        self.methods.append(method)
        if path.endswith(self.forbidden):
            raise KubeError(403, "Forbidden", 'User "a" cannot create resource. Ask for that permission.')
        if "?" in path:
            return body or {"metadata": {}, "items": []}
        if path.endswith("/pods"):
            self.pod = copy.deepcopy(body)
            self.admit(self.pod["spec"])
            return self.pod
        asked = (body or {}).get("spec", {}).get("resourceAttributes", {})
        is_allowed = asked.get("resource") != "secrets" and asked.get("subresource") != "exec"
        return {"status": {"availableReplicas": 1, "allowed": is_allowed}}


def checked(api, seconds=60):
    connection = Connection(api, "evals")
    connection.release = type("Release", (), {"settings": SETTINGS.model_dump(mode="json")})
    return {check.name: f"{check.result}: {check.message}" for check in checkup.examine(connection, seconds)}


def ended(runner, sandbox=NO_CAPABILITY, exit_code=0):
    endings = {"runner": {"message": runner, "exitCode": exit_code}, "main": {"message": sandbox, "exitCode": 0}}
    return {"containerStatuses": [{"name": name, "state": {"terminated": end}} for name, end in endings.items()]}


IN_POD = ("credentials", "store", "registry", "wall")
ALL_PASSED = "[{}]".format(",".join(Check(name=name, result="Passed", message="").model_dump_json() for name in IN_POD))


def test_crds_may_have_more_than_this_version_knows_but_not_less():
    api = Api()
    spec = api.schemas["v1.EvalRun"]["properties"]["spec"]["properties"]
    spec["ofALaterVersion"] = copy.deepcopy(spec["suite"])
    assert "every field" in definitions.examine(api)

    del spec["pod"]["properties"]["tolerations"]["items"]["properties"]["key"]
    api.schemas["v1.EvalRun"]["properties"]["status"]["properties"]["phase"]["enum"].remove("Complete")
    with pytest.raises(
        ProctorError, match=r"lack EvalRun.spec.pod.tolerations.key, EvalRun.status.phase=Complete\. Up"
    ):
        definitions.examine(api)

    del api.schemas["v1.EvalRun"]
    with pytest.raises(ProctorError, match=r"no CRD for EvalRun\. Upgrade"):
        definitions.examine(api)


def test_what_the_user_may_not_ask_is_unknown_and_does_not_pass():
    found = checked(Api(forbidden=("localsubjectaccessreviews", "pods")))
    assert [name for name, text in found.items() if text.startswith("Unknown")] == list(checkup.NAMES[2:])
    assert not Check.of_error("rbac", CannotCheckError("")).is_fine


@pytest.mark.parametrize(
    ("status", "name", "finding"),
    [
        (ended(ALL_PASSED), "wall", "Passed"),
        (ended(ALL_PASSED, "CapBnd:\t00000000a80425fb\n"), "wall", "Failed: A sandbox is given NET_RAW,"),
        (ended("No module named 'proctor_cli.doctor'", exit_code=1), "pod", "Unknown: The release's image is older"),
        (ended("exec format error", exit_code=255), "pod", "Failed: The trial Pod ended without a report (runner: "),
        (
            {"conditions": [{"type": "PodScheduled", "message": "0/3 nodes are available."}]},
            "pod",
            "Failed: The trial Pod did not end within 0 s: 0/3 nodes are available. Check podDefaults",
        ),
    ],
)
def test_the_trial_pods_end_is_read_and_the_pod_is_deleted(status, name, finding):
    api = Api(status)
    assert checked(api, seconds=0)[name].startswith(finding)
    assert api.methods[-1] == "DELETE"


@pytest.mark.parametrize(
    ("status", "nodes", "name", "finding"),
    [
        (ended(ALL_PASSED), (), "memory", "Passed"),
        (ended(ALL_PASSED, NO_CAPABILITY + "OomGroup: 1"), (), "memory", "Warning: .* set singleProcessOOMKill"),
        (ended(ALL_PASSED), ("amd64", "arm64"), "architecture", "Passed: .* there are arm64 nodes too"),
        (ended(ALL_PASSED, NO_CAPABILITY + "Architecture: arm64"), (), "architecture", "Warning: .* add such nodes"),
        (ended("exec format error", exit_code=255), (), "pod", "Failed: .*docker build --platform"),
        (
            {"containerStatuses": [waiting("runner", "ErrImagePull", "no match for platform in manifest")]},
            (),
            "pod",
            "Failed: .*docker build --platform",
        ),
    ],
)
def test_the_nodes_are_judged(status, nodes, name, finding):
    assert re.match(finding, checked(Api(status, nodes=nodes))[name])


def lowering(spec):
    if limits := spec["containers"][1]["resources"]["limits"]:
        limits["memory"] = "512Mi"


def with_a_default(spec):
    spec["containers"][1]["resources"]["limits"].setdefault("memory", "200Mi")


def with_quota(used, limited):
    def admit(spec):
        if spec["containers"][1]["resources"]["limits"]:
            amounts = f"requested: requests.cpu=1050m, used: requests.cpu={used}, limited: requests.cpu={limited}"
            raise KubeError(403, "Forbidden", f"exceeded quota: small, {amounts}")

    return admit


def with_a_token(spec):
    spec["volumes"].append({"name": "cloud", "projected": {"sources": [{"serviceAccountToken": {}}]}})
    spec["containers"][1]["volumeMounts"] = [{"name": "cloud", "mountPath": "/var/run/cloud"}]
    spec["containers"][1]["env"] = [{"name": "CLOUD_TOKEN_FILE"}, {"name": "CLOUD_REGION"}]


@pytest.mark.parametrize(
    ("admit", "name", "finding"),
    [
        (lambda spec: None, "limits", "Passed"),
        (with_a_default, "limits", "Warning: A task that states no limits gets 200 MiB of memory.* LimitRange"),
        (lowering, "limits", "Warning: .* gets only 512 MiB of memory. Exempt"),
        (with_quota(used=0, limited=1), "limits", "Warning: .* can never start: .* Raise"),
        (with_quota(used=3, limited=4), "limits", "Warning: .* has to wait: .* Raise"),
        (with_a_token, "credentials", "Failed: A sandbox is given CLOUD_TOKEN_FILE, /var/run/cloud, .* Exempt"),
    ],
)
def test_what_admission_does_is_told(admit, name, finding):
    assert re.match(finding, checked(Api(ended(ALL_PASSED), admit=admit))[name])


def test_the_trial_pod_has_the_defaults_and_gives_its_sandbox_no_credentials():
    defaults = SETTINGS.pod_defaults.model_copy(update={"node_selector": {"pool": "evals"}, "labels": {"queue": "q"}})
    pod = trial_pod.build(SETTINGS.model_copy(update={"pod_defaults": defaults}), 60)
    assert pod["spec"]["nodeSelector"] == {"pool": "evals"}
    assert pod["metadata"]["labels"] == {"queue": "q", "evals.proctor.dev/role": "doctor"}
    assert ["volumeMounts" in container for container in pod["spec"]["containers"]] == [True, False]
    assert pod["metadata"]["annotations"]["eks.amazonaws.com/skip-containers"] == "main"


def test_the_operator_may_write_no_spec():
    changes = [right for right in rights.OPERATOR_NEEDS if right.verb in ("patch", "update")]
    assert all(right.resource.endswith("/status") or right.resource == "leases" for right in changes)


class Server:
    """One that honours the condition, and lets nothing be deleted."""

    def __init__(self):
        self.objects = {}

    def url(self, key):
        return f"s3://evals/{key}"

    def get(self, key):
        return self.objects.get(key)

    def create(self, key, data):
        return self.objects.setdefault(key, data) is data

    def sizes(self, prefix):
        return [(key, len(data)) for key, data in self.objects.items() if key.startswith(prefix)]

    def delete(self, key):
        raise StoreError("AccessDenied")


class Ignoring(Server):
    def create(self, key, data):
        self.objects[key] = data
        return True


class ChecksAndThenWrites(Server):
    together = threading.Barrier(2)

    def create(self, key, data):
        if key in self.objects:
            return False
        self.together.wait(10)
        self.objects[key] = data
        return True


class RefusesButWrites(Server):
    def create(self, key, data):
        is_new = super().create(key, data)
        self.objects[key] = data
        return is_new


def test_a_sound_store_needs_no_right_to_delete():
    assert "one won" in store.examine(Server())


@pytest.mark.parametrize("server", [Ignoring, ChecksAndThenWrites, RefusesButWrites])
def test_a_store_whose_conditional_writes_do_not_hold(server):
    with pytest.raises(ProctorError, match="Use a server that honours If-None-Match"):
        store.examine(server())


def test_rules_that_are_accepted_and_do_nothing(monkeypatch):
    class Inert:
        def __init__(self, settings): ...
        def apply(self, phase, policy): ...
        def log(self):
            return ""

    monkeypatch.setattr(wall, "NftablesWall", Inert)
    monkeypatch.setattr(wall.subprocess, "run", lambda *_, **__: None)
    with pytest.raises(ProctorError, match=r"a sandbox's connection got through.*wall\.enabled=false"):
        wall.examine(WallSettings())
