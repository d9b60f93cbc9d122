"""Clusters of other shapes, what `down` leaves, and how `up` recovers after it was killed."""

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
from proctor_cli.local import CommandError, LocalCluster, daemons, network, node, shell
from tests.e2e.support.plain_pods import start_pod, wait_for_phase

PROCTOR = Path(sys.executable).with_name("proctor")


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
        "cgroup": [*Path("/sys/fs/cgroup").glob(f"{label}*"), *Path("/sys/fs/cgroup").glob(f"*/{label}*")],
        "interface": list(Path("/sys/class/net").glob(label)),
        "namespace": list(Path("/run/netns").glob(f"{label}*")),
        "state": list(cluster.instance.home.glob("run")),
    }
    return {kind: found for kind, found in remains.items() if found}


def kill_up_when(cluster, condition, *options):
    up = subprocess.Popen([PROCTOR, "up", *options], env={**os.environ, "PROCTOR_CLUSTER": cluster.instance.name})
    try:
        assert shell.eventually(lambda: up.poll() is not None or condition(), 300)
    finally:
        up.kill()
    assert up.wait() == -signal.SIGKILL


@pytest.mark.parametrize("daemon", [None, "kubelet"])
def test_down_leaves_nothing_after_a_killed_up(second, daemon):
    def reached():
        last = second.instance.possible_nodes[1]
        return daemon in node.processes(last).values() if daemon else last.netns.exists()

    kill_up_when(second, reached, "--nodes=2")
    assert "namespace" in remains_of(second)

    subprocess.run([PROCTOR, "down"], env={**os.environ, "PROCTOR_CLUSTER": second.instance.name}, check=True)
    assert remains_of(second) == {}


def test_a_cluster_recovers_and_goes_down_with_its_pods_but_keeps_the_bucket(second):
    kill_up_when(second, lambda: "etcd" in node.processes(second.instance.first_node).values())
    second.start()
    routes = json.loads(shell.run(*second.in_network("ip", "-json", "route")))
    assert "default" not in [route["dst"] for route in routes]
    with pytest.raises(ProctorError, match="running without a route out"):
        second.start(allow_egress=True)

    [scheduler] = [pid for pid, name in node.processes(second.instance.first_node).items() if name == "kube-scheduler"]
    os.kill(scheduler, signal.SIGKILL)
    assert shell.eventually(lambda: scheduler not in node.processes(second.instance.first_node), 30)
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


def assert_nodes_reach_each_other_but_not_the_host(cluster):
    def run_on(name, script, phase):
        pod = start_pod(cluster, daemons.PAUSE_IMAGE, "/busybox", "sh", "-c", script, node=name)
        wait_for_phase(cluster, pod, phase)
        return pod

    services = []
    for name in ("node", "node-2"):
        pod = run_on(name, "/busybox httpd -f -p 8000 -h /etc", "Running")
        cluster.kubectl("expose", pod, "--namespace=default", "--port=80", "--target-port=8000")
        services.append(f"{pod.removeprefix('pod/')}.default.svc.cluster.local")
    host_end = cluster.address.removesuffix(".2") + ".1"
    with socket.create_server((host_end, 0)) as on_host:
        for name, service in zip(("node-2", "node"), services, strict=True):
            script = f"until /busybox wget -qO- http://{service}/hostname 2>/dev/null; do /busybox sleep 1; done"
            script += f"; /busybox nc -w 20 {host_end} {on_host.getsockname()[1]} 2>&1; true"
            answer, refusal = cluster.kubectl("logs", run_on(name, script, "Succeeded"), "-n", "default").splitlines()
            assert service.startswith(f"{answer}.")
            assert "Connection refused" in refusal
        from_node = (*network.inside(cluster.instance.nodes[1]), "bash", "-c")
        with pytest.raises(CommandError, match="Connection refused"):
            shell.run(*from_node, f": </dev/tcp/{host_end}/{on_host.getsockname()[1]}")


def test_two_nodes_of_the_oldest_kubernetes_reach_each_other_but_not_the_host(second):
    second.start(nodes=2, kubernetes="1.31")
    nodes = json.loads(second.kubectl("get", "nodes", "--output=json"))["items"]
    assert [item["status"]["nodeInfo"]["kubeletVersion"][:6] for item in nodes] == ["v1.31."] * 2
    with pytest.raises(ProctorError, match=r"running with --nodes 2.*`proctor up --nodes 3`"):
        second.start(nodes=3)
    with pytest.raises(ProctorError, match=r"running Kubernetes 1\.31"):
        second.start(kubernetes="1.34")

    assert_nodes_reach_each_other_but_not_the_host(second)
    second.down()
    assert remains_of(second) == {}
