"""The stores that need no Secret of the user's: one reached by web identity, and the bundled one."""

import base64
import hashlib
import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from proctor_api.clients.kube_blocking import ApiServer
from proctor_api.clients.store import Store, StoreError, StoreSettings
from proctor_cli.cluster import kubeconfig
from proctor_cli.cluster.connection import Connection
from proctor_cli.cluster.target import Target
from proctor_cli.local import programs
from tests.acceptance.installation.support import MINIO_ADMIN, image_of, minio, offer_a_volume, run, with_kubectl
from tests.e2e.support.lab import OBEDIENT, Lab, until
from tests.e2e.support.listeners import web_server
from tests.e2e.support.tasks import build_image, write_task

PROCTOR = Path(sys.executable).with_name("proctor")
BY_THE_MACHINE = ("architecture", "memory")
AUDIENCE = "the-store"
LOOK_FOR_CREDENTIALS = "env | grep -q AWS_ || [ -e /var/run/proctor ] || [ -e /var/run/secrets ] || touch /app/done"


def doctor(cluster, namespace):
    found = run(PROCTOR, "doctor", "-n", namespace, "-o", "json", env=with_kubectl({"PATH": os.defpath}, cluster))
    return {check["result"] for check in json.loads(found)["checks"] if check["name"] not in BY_THE_MACHINE}


def a_run_is_scored(cluster, namespace, store, tmp_path):
    image, lab = build_image(cluster, tmp_path / "image", "plain"), Lab(cluster, namespace)
    lab.store = store
    tasks = write_task(tmp_path / "tasks/no-credentials", image, instruction=LOOK_FOR_CREDENTIALS).parent
    scored = lab.start("first", tasks, {"looker": OBEDIENT}).finish()
    assert scored.status["indexSummary"] == "looker=100.0%"
    return scored


@contextmanager
def trusting_the_cluster(cluster, folder):
    """MinIO's settings for taking the cluster's tokens, whose keys a server of ours hands on."""
    (folder / "keys").write_text(cluster.kubectl("get", "--raw=/openid/v1/jwks"))
    issuer = json.loads(cluster.kubectl("get", "--raw=/.well-known/openid-configuration"))
    with web_server(cluster, "127.0.0.1", folder) as server:
        (folder / "issuer").write_text(json.dumps(issuer | {"jwks_uri": f"http://127.0.0.1:{server.port}/keys"}))
        yield {
            "MINIO_IDENTITY_OPENID_CONFIG_URL": f"http://127.0.0.1:{server.port}/issuer",
            "MINIO_IDENTITY_OPENID_CLIENT_ID": AUDIENCE,
            "MINIO_IDENTITY_OPENID_ROLE_POLICY": "readwrite",
        }


def test_web_identity_opens_the_store_to_our_containers_and_to_no_sandbox(bare_cluster, tmp_path):
    cluster = bare_cluster
    role = base64.urlsafe_b64encode(hashlib.sha1(AUDIENCE.encode()).digest()).decode().rstrip("=")
    with trusting_the_cluster(cluster, tmp_path) as trust, minio(cluster, tmp_path / "minio", **trust) as server:
        server.mc("mb", "store/proctor")
        identity = {"roleArn": f"arn:minio:iam:::role/{role}", "audience": AUDIENCE, "stsEndpoint": server.endpoint}
        store = {"endpoint": server.endpoint, "secretName": "", "webIdentity": identity}
        cluster.install("identity", {"store": store, "crds": {"install": True}})
        cluster.kubectl("delete", "secret", "proctor-store", "-n", "identity")
        assert doctor(cluster, "identity") == {"Passed"}
        a_run_is_scored(cluster, "identity", Store(StoreSettings("proctor", server.endpoint), MINIO_ADMIN), tmp_path)

        store["webIdentity"]["audience"] = "another-server"
        cluster.install("identity", {"store": store, "crds": {"install": True}})
        env = with_kubectl({"PATH": os.defpath}, cluster)
        said = subprocess.run([PROCTOR, "doctor", "-n", "identity"], env=env, text=True, capture_output=True).stdout
        assert re.search(r"^Failed +store .*store\.webIdentity", said, re.MULTILINE), said


def store_inside(cluster):
    """As the commands reach it."""
    cluster.kubectl("rollout", "status", "deployment/proctor-store", "-n", "home", "--timeout=300s")
    access = kubeconfig.load(Target("team-a", kubeconfig=str(cluster.kubeconfig)))
    access.configuration.proxy = None
    return Connection(ApiServer(access.configuration), access.namespace).store


def test_the_bundled_store_serves_two_namespaces_and_outlives_its_release(bare_cluster, tmp_path, monkeypatch):
    cluster = bare_cluster
    for name in [name for name in os.environ if name.startswith("PROCTOR_STORE_")]:
        monkeypatch.delenv(name)
    image = image_of(cluster, programs.CONDA / "bin/weed", "weed", tmp_path)
    offer_a_volume(cluster)
    for namespace in ("home", "team-a", "team-b"):
        cluster.kubectl("create", "namespace", namespace)
    cluster.kubectl("label", "namespace", "home", "pod-security.kubernetes.io/enforce=restricted")
    values = {
        "store": {"endpoint": "", "secretName": "", "bundled": {"enabled": True, "image": image}},
        "watchNamespaces": ["team-a", "team-b"],
        "networkPolicy": {"enabled": True},
        "crds": {"install": True},
    }
    cluster.install("home", values)
    store = store_inside(cluster)
    assert doctor(cluster, "team-a") == {"Passed"}
    cluster.install("home", values)  # an upgrade must keep the keys
    runs = [a_run_is_scored(cluster, namespace, store, tmp_path) for namespace in ("team-a", "team-b")]
    results = {f"{each.folder}/results.json": each.text("results.json").encode() for each in runs}
    stranger = Store(store.settings, ("someone", "else"), store._s3.meta.config.proxies["http"])
    with pytest.raises(StoreError, match="InvalidAccessKeyId"):
        stranger.get(next(iter(results)))

    cluster.helm("uninstall", "proctor", "-n", "home", "--wait")
    listing = ("get", "pods,pvc,services,roles", "-n", "home", "-o", "name")
    until(
        lambda: cluster.kubectl(*listing).split() == ["persistentvolumeclaim/proctor-store"], "only the claim to stay"
    )
    cluster.install("home", values)
    store = store_inside(cluster)
    assert {key: store.get(key) for key in results} == results
