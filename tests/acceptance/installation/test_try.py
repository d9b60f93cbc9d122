"""`make try` and `make untry`, by a plain user who has a checkout, a kubeconfig, kubectl, Helm and Docker."""

import json
import os
import pty
import shutil
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from proctor_cli.local import programs
from tests.acceptance.installation.engine import docker_for
from tests.acceptance.installation.support import (
    copy_checkout,
    image_of,
    offer_a_volume,
    remove_proctor,
    users_environment,
)

USER = 65534
EVERYTHING = "namespaces,crds,clusterroles,clusterrolebindings"


@pytest.fixture(scope="module")
def newcomer(own_cluster, tmp_path_factory):
    cluster = own_cluster
    with tempfile.TemporaryDirectory() as folder:  # pytest's own folders are closed to other users
        home = Path(folder)
        env = users_environment(home) | {"HOME": folder, "PATH": f"{home}/bin:/usr/local/bin:/usr/bin:/bin"}
        env = {name: value for name, value in env.items() if not name.startswith(("UV_", "XDG_", "MAKE"))}
        env |= dict.fromkeys(("NO_PROXY", "no_proxy"), cluster.env["NO_PROXY"])
        (home / "bin/uv").unlink()
        for name in ("kubectl", "helm"):
            shutil.copy(programs.CONDA / "bin" / name, home / "bin")
        (home / ".kube").mkdir()
        (home / ".kube/config").write_text(cluster.kubectl("config", "view", "--raw", "--flatten"))
        checkout = copy_checkout(home / "proctor")
        subprocess.run(["chown", "--recursive", "--no-dereference", str(USER), home], check=True)

        def run(*argv, answer=None):
            keyboard, terminal = pty.openpty()
            os.write(keyboard, f"{answer}\n".encode())
            as_user = {"user": USER, "group": USER, "extra_groups": [], "env": env, "cwd": checkout}
            try:
                stdin = terminal if answer else subprocess.DEVNULL
                done = subprocess.run(argv, stdin=stdin, text=True, capture_output=True, **as_user)
            finally:
                os.close(keyboard)
                os.close(terminal)
            print(said := done.stdout + done.stderr)
            return done.returncode == 0, said

        with docker_for(USER, cluster, home / "bin/docker", tmp_path_factory.mktemp("docker")) as images:
            yield SimpleNamespace(run=run, checkout=checkout, images=images)
    remove_proctor(cluster)


def listing(cluster):
    return cluster.kubectl("get", EVERYTHING, "-o", "name")


def test_it_names_the_context_and_changes_nothing_without_a_yes(own_cluster, newcomer):
    before, context = listing(own_cluster), own_cluster.kubectl("config", "current-context").strip()
    for answer in (None, "n"):
        worked, said = newcomer.run("make", "try", answer=answer)
        assert (worked, f"The context is {context}, at " in said, "Nothing was changed" in said) == (False, True, True)
    assert (listing(own_cluster), newcomer.images) == (before, {})


def test_a_namespace_of_the_same_name_is_left_alone(bare_cluster, newcomer):
    bare_cluster.kubectl("create", "namespace", "proctor-demo")
    for command in ("try", "untry"):
        worked, said = newcomer.run("make", command, "ARGS=--yes")
        assert (worked, "that the demo did not make" in said) == (False, True)
    assert "namespace/proctor-demo" in listing(bare_cluster)


def test_the_demo_runs_and_goes_again(bare_cluster, newcomer, tmp_path):
    cluster, before = bare_cluster, listing(bare_cluster)
    # This cluster cannot reach Docker Hub, and has no storage class.
    registry = image_of(cluster, programs.DEBIAN / "usr/bin/docker-registry", "registry", tmp_path)
    store = {"bundled": {"image": image_of(cluster, programs.CONDA / "bin/weed", "weed", tmp_path)}}
    (newcomer.checkout / "mine.yaml").write_text(yaml.safe_dump({"store": store}))
    offer_a_volume(cluster)
    # One task of each benchmark is enough here. test_demo.py runs them all.
    runs = newcomer.checkout / "examples/demo/evalrun.yaml"
    first = next(yaml.safe_load_all(runs.read_text()))
    first["metadata"]["name"] = "demo"
    first["spec"] |= {"tasks": {"sample": 1, "seed": 1}, "attemptsPerTask": 1}
    runs.write_text(yaml.safe_dump(first))

    worked, said = newcomer.run("make", "try", f"ARGS=--values=mine.yaml --registry-image={registry}", answer="y")
    assert worked
    variants = json.loads((newcomer.checkout / "build/demo/results.json").read_text())["variants"]
    assert all(variant["name"] in said for variant in variants)
    assert max(variant["index"]["value"] for variant in variants) > 0
    assert all(variant["efficiency"]["costUsd"]["mean"] > 0 for variant in variants)  # the scripted model answered
    assert (newcomer.checkout / "build/demo/report/index.html").exists()

    # The commands find the store inside the cluster, to read and to write.
    for command in (
        "results demo",
        "report demo -o again",
        "tasks push examples/reference-task/tasks --prefix sources/mine",
    ):
        assert newcomer.run(".venv/bin/proctor", "-n", "proctor-demo", *command.split())[0]
    assert newcomer.run(".venv/bin/proctor", "doctor", "-n", "proctor-demo")[0]

    # A variant that somebody made in another namespace would go with the CRDs.
    variant = {"apiVersion": "evals.proctor.dev/v1alpha1", "kind": "AgentVariant", "metadata": {"name": "theirs"}}
    cluster.kubectl(
        "apply", "-n", "default", "-f", "-", stdin=json.dumps(variant | {"spec": {"agent": {"name": "nop"}}})
    )
    assert not newcomer.run("make", "untry", answer="n")[0]
    assert "namespace/proctor-demo" in listing(cluster)
    assert "is also used in: default" in newcomer.run("make", "untry", "ARGS=--yes")[1]
    assert "proctor-demo" not in listing(cluster)
    cluster.kubectl("delete", "-n", "default", "agentvariant/theirs")
    assert newcomer.run("make", "untry", "ARGS=--yes")[0]
    assert (listing(cluster), newcomer.images) == (before, {})
