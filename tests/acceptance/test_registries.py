"""A release whose registry asks for a login and limits requests, and builders on nodes of different kinds."""

import json
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import httpx
import pytest

from proctor_api.plans.builds import NODE_IS_UNFIT
from proctor_cli.doctor import trial_build
from proctor_cli.local import programs
from proctor_operator.settings import Settings
from tests.e2e.support.lab import NAMESPACE, Lab, manifest, until
from tests.support.registry import basic, pull_secret
from tests.support.sources import serving, write, write_task

PROCTOR = Path(sys.executable).with_name("proctor")
OWN = f"{NAMESPACE}-registries"
HOST = "private.test"


class Front:
    """Stands before the cluster's registry, and passes on what has the login and is within the limits."""

    def __init__(self, cluster):
        self._behind = httpx.Client(base_url=f"http://{cluster.registry}", trust_env=False)
        self.has_quota, self.pulls, self.takes_pushes = False, [], True

    def __call__(self, request, body):
        while request.headers.get("Transfer-Encoding") and (size := int(request.rfile.readline(), 16)):
            body += request.rfile.read(size + 2)[:-2]
        if request.headers.get("Transfer-Encoding"):
            request.rfile.readline()
        if request.headers.get("Authorization") != basic("bot", "word"):
            return 401, {"WWW-Authenticate": 'Basic realm="registry"'}, b""
        if request.command == "GET" and "/manifests/" in request.path:
            if not self.has_quota:
                return 429, {"Retry-After": "3600"}, b""
            self.pulls.append(request.path.split("/")[2])
        if request.command == "PUT" and "/manifests/" in request.path and not self.takes_pushes:
            return 429, {"Retry-After": "1"}, b""
        headers = [(name, value) for name, value in request.headers.items() if name != "Transfer-Encoding"]
        reply = self._behind.request(request.command, request.path, headers=headers, content=body)
        return reply.status_code, {name.title(): value for name, value in reply.headers.items()}, reply.content


@pytest.fixture(scope="module")
def front(cluster):
    front = Front(cluster)
    with cluster.open_socket() as listener:
        listener.bind((cluster.address, 0))
        listener.listen()
        with serving(front, listener) as url:
            front.address = url.removeprefix("http://")
            yield front


@pytest.fixture(scope="module")
def lab(cluster, front):
    values = {
        "registry": {"insecure": [HOST, cluster.registry], "addresses": {HOST: front.address}},
        "imageRewrites": [{"from": "proctor.local", "to": HOST}],
        "builds": {"repository": f"{HOST}/built-tasks"},
    }
    try:
        cluster.install(OWN, values)
        yield Lab(cluster, OWN)
    finally:
        cluster.kubectl("delete", "namespace", OWN, "--ignore-not-found", "--wait=false")


def doctor(cluster):
    done = subprocess.run([PROCTOR, "doctor", "-n", OWN, "-o", "json"], env=cluster.env, capture_output=True)
    return {check["name"]: f"{check['result']}: {check['message']}" for check in json.loads(done.stdout)["checks"]}


def test_the_service_accounts_secret_pins_and_builds_through_rate_limits(cluster, lab, front, tmp_path):
    nonce = uuid.uuid4().hex  # so that neither the bucket nor the registry knows these images
    recipe = 'FROM scratch\nCOPY busybox nonce /bin/\nRUN ["/bin/busybox", "--install", "-s", "/bin"]\n'
    write(tmp_path / "base", {"Dockerfile": recipe, "nonce": nonce})
    shutil.copy(next(place for place in programs.BUSYBOX_PLACES if place.exists()), tmp_path / "base")
    base = cluster.build_image(tmp_path / "base", "limited")
    for name in "ab":
        write_task(
            tmp_path / "tasks" / name, "[agent]", {"environment/Dockerfile": f"FROM {base}\nRUN touch /{name}\n"}
        )
    benchmarks = [{"name": "bench", "source": lab.push(tmp_path / "tasks")}]

    found = doctor(cluster)
    assert found["registry"].startswith(f"Failed: The chart's builds.repository: {HOST}/built-tasks cannot be used")
    assert found["build"].startswith("Passed")

    secret = {"type": "kubernetes.io/dockerconfigjson", "stringData": pull_secret(**{HOST: "word"})}
    lab.apply({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "pull"}} | secret)
    lab.kubectl("patch", "serviceaccount", "proctor-runner", "-p", '{"imagePullSecrets": [{"name": "pull"}]}')
    lab.apply(manifest("BenchmarkSuite", "limited", {"benchmarks": benchmarks}))
    message = lab.wait_for_reason("benchmarksuite", "limited", "RegistryRateLimited")
    assert f"0 of 1 images are looked up. {HOST} limits the rate" in message
    assert lab.condition("benchmarksuite", "limited", "Stalled") == {}

    front.has_quota, front.takes_pushes = True, False
    lab.apply(manifest("BenchmarkSuite", "limited", {"benchmarks": benchmarks, "attemptsPerTask": 2}))
    selector = ("-l", "evals.proctor.dev/role=build", "--tail=-1")
    until(
        lambda: "limits the rate of requests" in lab.kubectl("logs", *selector, "-c", "push", check=False),
        "a push to wait",
    )
    front.takes_pushes = True
    until(lambda: lab.condition("benchmarksuite", "limited").get("reason") in ("Prepared", "BuildFailed"), "the builds")
    assert (ready := lab.condition("benchmarksuite", "limited"))["reason"] == "Prepared", ready
    assert front.pulls.count("limited") == 1
    assert lab.kubectl("logs", *selector, "-c", "fetch").count("ip daddr 169.254.0.0/16 reject") == 2
    assert doctor(cluster)["registry"].endswith("Pull Secrets: pull.")


def tried(lab, *, sys_admin):
    """How the builder ends where the runtime's seccomp profile holds, which refuses a user namespace to all but it."""
    variables = lab.get("deployment", "proctor")["spec"]["template"]["spec"]["containers"][0]["env"]
    settings = Settings.model_validate_json(next(v["value"] for v in variables if v["name"] == "PROCTOR_SETTINGS"))
    builds = settings.builds.model_copy(update={"sys_admin": sys_admin})
    pod = trial_build.pod_for(settings.model_copy(update={"builds": builds}), 300)
    pod["spec"]["initContainers"][1]["securityContext"]["seccompProfile"] = {"type": "RuntimeDefault"}
    lab.apply(pod)
    until(lambda: lab.get("pod", pod["metadata"]["name"])["status"]["phase"] in ("Succeeded", "Failed"), "the build")
    status = lab.get("pod", pod["metadata"]["name"])["status"]
    return status["phase"], status["initContainerStatuses"][1]["state"]["terminated"]


def test_with_no_user_namespace_the_builder_names_the_remedy_and_the_remedy_works(lab):
    _, ending = tried(lab, sys_admin=False)
    assert (ending["exitCode"], "builds.sysAdmin" in ending["message"]) == (NODE_IS_UNFIT, True), ending
    phase, ending = tried(lab, sys_admin=True)
    assert phase == "Succeeded", ending
