"""The install page's commands, as they stand, against an existing cluster with MinIO as the outside store."""

import json
import re
import shlex
import sys
from pathlib import Path

from proctor_cli.doctor import checkup
from proctor_cli.local import source
from tests.acceptance.installation.support import copy_checkout, minio, run, users_environment, with_kubectl
from tests.support.manual import code_blocks

USER, PASSWORD = "proctor", "placeholder-secret"


def test_the_steps_work_as_written(bare_cluster, tmp_path):
    cluster, checkout, home = bare_cluster, copy_checkout(tmp_path / "checkout"), tmp_path / "home"
    env = with_kubectl(users_environment(home), cluster)
    docker = shlex.join([sys.executable, "-P", str(Path(__file__).with_name("docker.py"))])
    (home / "bin/docker").write_text(f'#!/bin/sh\nexec {docker} "$@"\n')
    (home / "bin/docker").chmod(0o755)
    env |= {"DOCKER_CLUSTER": cluster.instance.name, "DOCKER_NOTES": str(home)}
    places, *steps = code_blocks("install.md", "sh")
    (tmp_path / "policy.json").write_text(*code_blocks("install.md", "json"))

    with minio(cluster, tmp_path / "minio") as store:
        store.mc("mb", "store/my-evals")
        store.mc("admin", "user", "add", "store", USER, PASSWORD)
        store.mc("admin", "policy", "create", "store", "from-the-page", tmp_path / "policy.json")
        store.mc("admin", "policy", "attach", "store", "from-the-page", f"--user={USER}")
        ours = {"REGISTRY": f"{cluster.registry}/evals", "PLAIN_HTTP": cluster.registry, "ENDPOINT": store.endpoint}
        ours |= {"KEY_ID": USER, "SECRET_KEY": PASSWORD}
        assert ours.keys() < set(re.findall(r"^(\w+)=", places, re.MULTILINE))
        places += "".join(f"{name}={value}\n" for name, value in ours.items())

        said = "".join(run("bash", "-euc", places + step, env=env, cwd=checkout) for step in steps)
        print(said)

        assert len(re.findall(r"^Passed ", said, re.MULTILINE)) == len(checkup.NAMES)
        assert re.search(r"oracle.* 100\.0%", said)
        assert "evals" not in cluster.kubectl("get", "namespaces,crds,clusterroles", "-o", "name")
        (results,) = store.mc("find", "store/my-evals/runs", "--name=results.json").split()
        address = "s3://" + results.removeprefix("store/").removesuffix("/results.json")
        keys = {"AWS_ACCESS_KEY_ID": USER, "AWS_SECRET_ACCESS_KEY": PASSWORD, "PROCTOR_STORE_ENDPOINT": store.endpoint}
        scored = json.loads(run("proctor", "score", address, "--json", env=env | keys, cwd=source.ROOT.anchor))
        assert [variant["index"]["value"] for variant in scored["variants"]] == [1]
