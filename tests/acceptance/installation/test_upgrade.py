"""`helm upgrade` from each release to this one, and `helm uninstall`, in the middle of a run."""

import io
import json
import subprocess
import tarfile
from contextlib import contextmanager

import pytest

from proctor_cli.local import release, source
from proctor_cli.local.images import builder
from tests.e2e.support.lab import Lab, command_agent, until
from tests.e2e.support.listeners import web_server
from tests.e2e.support.tasks import build_image, write_task

RELEASES = {"0.1.0": "2160596", "0.2.0": "449e458", "0.3.0": "76d3a51"}
NAMESPACE = "upgraded"
WAIT_FOR_THE_TEST = """
until exec 3<>/dev/tcp/{address}/{port} && printf 'GET /go?{task} HTTP/1.0\\r\\n\\r\\n' >&3 && grep -q ' 200 ' <&3
do sleep 1; done
touch /app/done
"""


@contextmanager
def held_run(lab, tasks, folder):
    """A run with two agents at work. Every agent waits until `folder` has a file named go."""
    cluster = lab.cluster
    image = build_image(cluster, folder / "image", "plain")
    with cluster.extra_address() as address, web_server(cluster, address, folder) as server:
        for task in tasks:
            script = WAIT_FOR_THE_TEST.format(address=address, port=server.port, task=task)
            write_task(folder / "tasks" / task, image, instruction=script, agent="timeout_sec = 900")
        agent = command_agent('bash "$PROCTOR_INSTRUCTION_FILE"')
        # Earlier releases know no spec.reuse.
        run = lab.start("across", folder / "tasks", {"waiting": agent}, parallelism=2, reuse=None)
        until(lambda: len(set(server.paths)) == 2, lambda: f"two agents to be at work: {run.status}")
        yield run, server


@pytest.mark.parametrize("commit", RELEASES.values(), ids=RELEASES)
def test_an_upgrade_disturbs_no_attempt(bare_cluster, tmp_path, monkeypatch, commit):
    cluster, released = bare_cluster, tmp_path / "released"
    archive = subprocess.check_output(["git", "archive", commit], cwd=source.ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(released, filter="data")
    old_image = f"proctor:{commit}"
    builder.build(cluster.instance, released, old_image, print, trusted=True)
    builder.push(cluster.instance, old_image, old_image)
    with monkeypatch.context() as patch:
        patch.setattr(source, "CHART", released / "charts/proctor")
        release.install(cluster.instance, NAMESPACE, release.local_values(cluster.instance, old_image, True), True)
    lab, new_image = Lab(cluster, NAMESPACE), cluster.push_own_image()

    with held_run(lab, "abcd", tmp_path) as (run, server):
        under_way, plan = {pod["metadata"]["uid"] for pod in run.pods()}, run.text("plan.json")

        upgrade = ("--reset-then-reuse-values", f"--set-string=image.tag={new_image.partition(':')[2]}", "--wait")
        cluster.helm("upgrade", "proctor", source.CHART, "-n", NAMESPACE, *upgrade)
        (operator,) = json.loads(lab.kubectl("get", "pods", "-l", "app.kubernetes.io/name=proctor", "-o", "json"))[
            "items"
        ]
        assert operator["spec"]["containers"][0]["image"].endswith(new_image)
        assert "evalschedules" in cluster.kubectl("get", "crds")

        run.edit(parallelism=3)
        until(lambda: len(set(server.paths)) == 3, lambda: f"the new operator to launch an attempt: {run.status}")
        assert under_way < {pod["metadata"]["uid"] for pod in run.pods()}
        assert {pod["spec"]["containers"][0]["image"] for pod in run.pods()} == {f"{cluster.registry}/{old_image}"}
        (tmp_path / "go").touch()
        records = run.finish().records()

    assert sorted((record["task"], record["try"], record["reward"]) for record in records) == [
        (task, 1, 1) for task in "abcd"
    ]
    assert under_way < {record["pod"]["uid"] for record in records}
    assert run.text("plan.json") == plan
    assert run.status["indexSummary"] == "waiting=100.0%"


def test_attempts_outlive_the_release_and_a_new_one_scores_them(bare_cluster, tmp_path):
    cluster, with_crds = bare_cluster, {"crds": {"install": True}}
    cluster.install(NAMESPACE, with_crds)
    with held_run(Lab(cluster, NAMESPACE), "ab", tmp_path) as (run, _):
        under_way = {pod["metadata"]["uid"] for pod in run.pods()}
        cluster.helm("uninstall", "proctor", "-n", NAMESPACE, "--wait")
        listing = ("get", "pods", "-n", NAMESPACE, "-l", "app.kubernetes.io/name=proctor", "-o", "name")
        until(lambda: not cluster.kubectl(*listing), "the operator to end")
        (tmp_path / "go").touch()
        until(lambda: len(run.records()) == 2, "the attempts to record their results with no operator")
    cluster.install(NAMESPACE, with_crds)
    assert {record["pod"]["uid"] for record in run.finish().records()} == under_way
    assert run.status["indexSummary"] == "waiting=100.0%"
