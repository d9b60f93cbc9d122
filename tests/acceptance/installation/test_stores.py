"""The stores that need no Secret of the user's: one reached by web identity, and the bundled one."""

import base64
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

from proctor_api.clients.store import Store, StoreError, StoreSettings
from proctor_cli.local import programs
from tests.acceptance.installation.support import MINIO_ADMIN, minio, run, with_kubectl
from tests.e2e.support.lab import OBEDIENT, Lab, until
from tests.e2e.support.listeners import web_server
from tests.e2e.support.tasks import build_image, write_task

PROCTOR = Path(sys.executable).with_name("proctor")
AUDIENCE = "the-store"
LOOK_FOR_CREDENTIALS = "env | grep -q AWS_ || [ -e /var/run/proctor ] || [ -e /var/run/secrets ] || touch /app/done"


def doctor(cluster, namespace):
    found = run(PROCTOR, "doctor", "-n", namespace, "-o", "json", env=with_kubectl({"PATH": os.defpath}, cluster))
    return {check["result"] for check in json.loads(found)["checks"]}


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


def offer_a_volume(cluster):
    """The cluster has no storage class."""
    folder = cluster.instance.run / f"volume-{uuid.uuid4().hex}"
    folder.mkdir()
    any_node = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "Exists"}]}
    spec = {"capacity": {"storage": "20Gi"}, "accessModes": ["ReadWriteOnce"], "local": {"path": str(folder)}}
    spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [any_node]}}
    volume = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "store"}, "spec": spec}
    cluster.kubectl("apply", "-f", "-", stdin=json.dumps(volume))


@contextmanager
def forwarded_store(cluster):
    cluster.kubectl("rollout", "status", "deployment/proctor-store", "-n", "home", "--timeout=300s")
    keys = json.loads(cluster.kubectl("get", "secret", "proctor-store-keys", "-n", "team-a", "-o", "json"))["data"]
    credentials = tuple(base64.b64decode(keys[name]).decode() for name in sorted(keys))
    command = ["kubectl", "port-forward", "-n", "home", "service/proctor-store", ":8333"]
    with subprocess.Popen(command, env=cluster.env, stdout=subprocess.PIPE, text=True) as forwarder:
        try:
            address = re.search(r"127\.0\.0\.1:\d+", forwarder.stdout.readline())[0]
            yield Store(StoreSettings("proctor", f"http://{address}", "us-east-1"), credentials)
        finally:
            forwarder.kill()


def test_the_bundled_store_serves_two_namespaces_and_outlives_its_release(bare_cluster, tmp_path):
    cluster, context = bare_cluster, tmp_path / "seaweedfs"
    context.mkdir()
    shutil.copy(programs.CONDA / "bin/weed", context)
    image = build_image(cluster, context, "seaweedfs", "ARG BASE_IMAGE\nFROM ${BASE_IMAGE}\nCOPY weed /usr/bin/\n")
    offer_a_volume(cluster)
    for namespace in ("home", "team-a", "team-b"):
        cluster.kubectl("create", "namespace", namespace)
    cluster.kubectl("label", "namespace", "home", "pod-security.kubernetes.io/enforce=restricted")
    values = {
        "store": {"endpoint": "", "secretName": "", "bundled": {"enabled": True, "image": cluster.pullable(image)}},
        "watchNamespaces": ["team-a", "team-b"],
        "networkPolicy": {"enabled": True},
        "crds": {"install": True},
    }
    cluster.install("home", values)
    with forwarded_store(cluster) as store:
        assert doctor(cluster, "team-a") == {"Passed"}
        cluster.install("home", values)  # an upgrade must keep the keys
        runs = [a_run_is_scored(cluster, namespace, store, tmp_path) for namespace in ("team-a", "team-b")]
        results = {f"{each.folder}/results.json": each.text("results.json").encode() for each in runs}
        stranger = Store(store.settings, ("someone", "else"))
        with pytest.raises(StoreError, match="InvalidAccessKeyId"):
            stranger.get(next(iter(results)))

    cluster.helm("uninstall", "proctor", "-n", "home", "--wait")
    listing = ("get", "pods,pvc,services,roles", "-n", "home", "-o", "name")
    until(
        lambda: cluster.kubectl(*listing).split() == ["persistentvolumeclaim/proctor-store"], "only the claim to stay"
    )
    cluster.install("home", values)
    with forwarded_store(cluster) as store:
        assert {key: store.get(key) for key in results} == results
