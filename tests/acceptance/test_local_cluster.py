"""The local cluster itself: what Pods and the host can reach, and image builds."""

import socket
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from proctor_api.clients.store import Store, StoreError
from proctor_cli.local import CommandError
from tests.e2e.support.plain_pods import start_pod, wait_for_phase

PROCTOR = Path(sys.executable).with_name("proctor")
GREETER = "ARG BASE_IMAGE\nFROM ${BASE_IMAGE}\nCOPY greeting /\nRUN cp /greeting /copy\n"


@pytest.fixture(scope="module")
def own_image(cluster):
    return cluster.kubectl("get", "deployment/proctor", "--output=jsonpath={.spec.template.spec.containers[0].image}")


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
        python -v -c 'import proctor_api.clients.store' 2>&1 | grep -c 'bytecode is stale' || true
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
