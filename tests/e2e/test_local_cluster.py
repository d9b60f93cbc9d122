"""The local cluster itself: what Pods and the host can reach, image builds, and what `down` leaves."""

import json
import os
import signal
import socket
import subprocess
import sys
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from proctor_api.errors import ProctorError
from proctor_api.store import Store, StoreError
from proctor_cli.local import CommandError, LocalCluster, daemons, lifecycle, node, shell

PROCTOR = Path(sys.executable).with_name("proctor")
GREETER = "ARG BASE_IMAGE\nFROM ${BASE_IMAGE}\nCOPY greeting /\nRUN cp /greeting /copy\n"


@pytest.fixture(scope="module")
def own_image(cluster):
    return cluster.kubectl("get", "deployment/proctor", "--output=jsonpath={.spec.template.spec.containers[0].image}")


def start_pod(cluster, image, *command):
    name = f"local-{uuid.uuid4().hex[:8]}"
    cluster.kubectl(
        "run", name, "--namespace=default", "--restart=Never", f"--image={image}", "--command", "--", *command
    )
    return f"pod/{name}"


def wait_for_phase(cluster, pod, *phases):
    def phase():
        return cluster.kubectl("get", pod, "--namespace=default", "--output=jsonpath={.status.phase}")

    assert shell.eventually(lambda: phase() in phases, 180), cluster.kubectl("describe", pod, "--namespace=default")


def output_of_pod(cluster, image, *command):
    pod = start_pod(cluster, image, *command)
    try:
        wait_for_phase(cluster, pod, "Succeeded", "Failed")
        return cluster.kubectl("logs", pod, "--namespace=default")
    finally:
        cluster.kubectl("delete", pod, "--namespace=default", "--wait=false")


def test_a_pod_reaches_the_cluster_and_a_test_listener_but_not_the_host(cluster, own_image):
    script = """
import socket, sys
for target in sys.argv[1:]:
    host, port = target.split(":")
    try:
        socket.create_connection((host, int(port)), timeout=20).close()
        print("reached")
    except socket.gaierror as error:
        print("unknown" if error.errno == socket.EAI_NONAME else error)
    except ConnectionRefusedError:
        print("refused")
"""
    name = f"{uuid.uuid4().hex}.example"
    host_end = cluster.address.removesuffix(".2") + ".1"
    with (
        cluster.extra_address(name) as address,
        cluster.open_socket() as listener,
        socket.create_server((host_end, 0)) as on_host,
    ):
        listener.bind((address, 0))
        listener.listen()
        expected = {
            "kubernetes.default.svc:443": "reached",
            cluster.registry: "reached",
            cluster.bucket.endpoint.removeprefix("http://"): "reached",
            f"{name}:{listener.getsockname()[1]}": "reached",
            f"other-{name}:{listener.getsockname()[1]}": "unknown",
            f"{host_end}:{on_host.getsockname()[1]}": "refused",
        }
        output = output_of_pod(cluster, own_image, "python", "-c", script, *expected)
    assert output.splitlines() == list(expected.values())


def test_the_image_runs_unprivileged_with_its_tools_and_nothing_of_the_build_machine(cluster, own_image):
    script = """
        set -e
        id -u
        for tool in git ssh nft skopeo /opt/proctor/sandbox/supervisor; do command -v $tool >/dev/null; done
        /opt/proctor/sandbox/busybox echo busybox
        proctor --help >/dev/null
        python -v -c 'import proctor_api.store' 2>&1 | grep -c 'bytecode is stale' || true
        env | grep -ciE 'proxy|cert|bundle' || true
        find /run/proctor-host /usr/local/share/ca-certificates -type f 2>/dev/null | wc -l
    """
    assert output_of_pod(cluster, own_image, "sh", "-c", script).split() == ["65532", "busybox", "0", "0", "0"]


def test_the_store_refuses_a_wrong_secret(cluster):
    bucket = cluster.bucket
    assert bucket.open().get("no-such-key") is None
    with pytest.raises(StoreError, match="SignatureDoesNotMatch"):
        Store(bucket.settings, (bucket.access_key_id, "wrong")).get("no-such-key")


def test_an_image_is_tagged_by_its_content_and_can_be_pulled(cluster, tmp_path):
    (tmp_path / "Dockerfile").write_text(GREETER)
    (tmp_path / "greeting").write_text("hello\n")
    first = cluster.build_image(tmp_path, "greeter")
    assert cluster.build_image(tmp_path, "greeter") == first

    (tmp_path / "greeting").write_text("goodbye\n")
    assert cluster.build_image(tmp_path, "greeter") != first
    named = subprocess.check_output([PROCTOR, "build-image", tmp_path, "greeter:2"], text=True).strip()
    assert named == "proctor.local/greeter:2"
    assert output_of_pod(cluster, cluster.pullable(named), "cat", "/copy") == "goodbye\n"


def test_a_failed_build_shows_the_step_and_what_it_printed(cluster, tmp_path):
    (tmp_path / "Dockerfile").write_text("ARG BASE_IMAGE\nFROM ${BASE_IMAGE}\nRUN expr 6 \\* 7 && false\n")
    with pytest.raises(CommandError, match=r"(?s)Cannot build broken:.*\n42\n.*RUN expr"):
        cluster.build_image(tmp_path, "broken")


@pytest.fixture
def second(cluster):
    """A cluster to break. It asks for the shared one so that the caches are full, and to show that it is unharmed."""
    second = LocalCluster(f"t{uuid.uuid4().hex[:6]}")
    yield second
    second.down(purge=True)
    assert cluster.is_running()
    assert cluster.kubectl("get", "--raw=/readyz") == "ok"


def processes_with(text):
    """Found by command line and cgroup, and so not in the way that `down` finds them."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            command = (process / "cmdline").read_text(errors="replace")
            if command and text in command + (process / "cgroup").read_text():
                found.append(command.replace("\0", " "))
    return found


def remains_of(cluster):
    name, label = cluster.instance.name, cluster.instance.label
    remains = {
        "process": processes_with(name),
        "mount": [line for line in Path("/proc/mounts").read_text().splitlines() if name in line],
        "cgroup": [*Path("/sys/fs/cgroup").glob(label), *Path("/sys/fs/cgroup").glob(f"*/{label}")],
        "interface": list(Path("/sys/class/net").glob(label)),
        "namespace": list(Path("/run/netns").glob(label)),
        "state": list(cluster.instance.home.glob("run")),
    }
    return {kind: found for kind, found in remains.items() if found}


def kill_up_when(cluster, condition):
    up = subprocess.Popen([PROCTOR, "up"], env={**os.environ, "PROCTOR_CLUSTER": cluster.instance.name})
    try:
        assert shell.eventually(lambda: up.poll() is not None or condition(), 300)
    finally:
        up.kill()
    assert up.wait() == -signal.SIGKILL


@pytest.mark.parametrize("daemon", [None, "kubelet"])
def test_down_leaves_nothing_after_a_killed_up(second, daemon):
    def reached():
        return daemon in node.processes(second.instance).values() if daemon else second.instance.netns.exists()

    kill_up_when(second, reached)
    assert "namespace" in remains_of(second)

    subprocess.run([PROCTOR, "down"], env={**os.environ, "PROCTOR_CLUSTER": second.instance.name}, check=True)
    assert remains_of(second) == {}


def test_a_cluster_recovers_and_goes_down_with_its_pods_but_keeps_the_bucket(second):
    kill_up_when(second, lambda: "etcd" in node.processes(second.instance).values())
    second.start()
    routes = json.loads(shell.run(*second.in_network("ip", "-json", "route")))
    assert "default" not in [route["dst"] for route in routes]
    with pytest.raises(ProctorError, match="running without a route out"):
        lifecycle.check_egress(second.instance, wanted=True)

    [scheduler] = [pid for pid, name in node.processes(second.instance).items() if name == "kube-scheduler"]
    os.kill(scheduler, signal.SIGKILL)
    assert shell.eventually(lambda: scheduler not in node.processes(second.instance), 30)
    second.start()
    pod = start_pod(second, daemons.PAUSE_IMAGE, "/busybox", "sleep", "3600")
    wait_for_phase(second, pod, "Running")
    second.bucket.open().put("evidence", b"paid for" * 1000)
    assert "/busybox sleep 3600 " in remains_of(second)["process"]

    second.down()
    assert remains_of(second) == {}

    second.start()
    assert second.bucket.open().get("evidence") == b"paid for" * 1000
    second.down(purge=True)
    assert not second.instance.home.exists()
