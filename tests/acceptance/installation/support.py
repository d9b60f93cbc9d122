"""A user's machine and a MinIO server, for the tests of installation."""

import json
import os
import shutil
import subprocess
import sys
import uuid
from contextlib import contextmanager

from proctor_cli.local import programs, source
from scripts.setup import uv_settings
from tests.e2e.support.lab import until
from tests.e2e.support.tasks import build_image

MINIO_PORT = 9000
MINIO_ADMIN = ("admin", "placeholder-password")


def run(*argv, env, **options):
    done = subprocess.run(argv, env=env, text=True, capture_output=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_checkout(folder):
    """The working tree, without what git ignores."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in filter(None, subprocess.check_output(listing, cwd=source.ROOT, text=True).split("\0")):
        if (source.ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source.ROOT / name, folder / name)
    return folder


def users_environment(home):
    """It has uv, whose tools go into `home`/bin, and nothing of this checkout or of any cluster."""
    (home / "bin").mkdir(parents=True)
    (home / "bin/uv").symlink_to(source.ROOT / ".venv/bin/uv")
    ours = ("AWS_", "KUBE", "PROCTOR_STORE", "PYTHON", "VIRTUAL_ENV")
    paths = [path for path in os.environ["PATH"].split(":") if not path.startswith(str(source.ROOT))]
    return {name: value for name, value in (os.environ | uv_settings()).items() if not name.startswith(ours)} | {
        "PATH": ":".join([f"{home}/bin", *paths]),
        "UV_TOOL_DIR": f"{home}/tools",
        "UV_TOOL_BIN_DIR": f"{home}/bin",
        "UV_PYTHON": os.path.realpath(sys.executable),
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def with_kubectl(env, cluster):
    """Kubernetes' settings, and none of the cluster's own store."""
    wanted = {name: value for name, value in cluster.env.items() if name.upper().startswith(("KUBE", "NO_PROXY"))}
    helm = {f"HELM_{kind}_HOME": f"{cluster.instance.run}/helm" for kind in ("CACHE", "CONFIG", "DATA")}
    return env | wanted | helm | {"PATH": f"{env['PATH']}:{cluster.instance.run}/bin"}


def remove_proctor(cluster):
    def is_ours(name):
        kind, _, name = name.partition("/")
        is_built_in = name == "default" or name.startswith("kube-")
        return "evals.proctor.dev" in name or (kind in ("namespace", "persistentvolume") and not is_built_in)

    kinds = "namespaces,persistentvolumes,crds,clusterroles,clusterrolebindings"
    names = cluster.kubectl("get", kinds, "-o", "name").split()
    if ours := list(filter(is_ours, names)):
        cluster.kubectl("delete", *ours, "--timeout=300s")


def offer_a_volume(cluster):
    """The cluster has no storage class."""
    folder = cluster.instance.run / f"volume-{uuid.uuid4().hex}"
    folder.mkdir()
    any_node = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "Exists"}]}
    spec = {"capacity": {"storage": "20Gi"}, "accessModes": ["ReadWriteOnce"], "local": {"path": str(folder)}}
    spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [any_node]}}
    volume = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "store"}, "spec": spec}
    cluster.kubectl("apply", "-f", "-", stdin=json.dumps(volume))


def image_of(cluster, program, name, tmp_path):
    """In place of the program's published image."""
    (tmp_path / name).mkdir()
    shutil.copy(program, tmp_path / name / name)
    dockerfile = f"ARG BASE_IMAGE\nFROM ${{BASE_IMAGE}}\nCOPY {name} /usr/bin/\n"
    return cluster.pullable(build_image(cluster, tmp_path / name, name, dockerfile))


class Minio:
    def __init__(self, cluster, folder):
        self.endpoint = f"http://{cluster.address}:{MINIO_PORT}"
        self.log = folder / "log"
        login = f"http://{':'.join(MINIO_ADMIN)}@{cluster.address}:{MINIO_PORT}"
        self._env = {"HOME": str(folder), "PATH": os.defpath, "MC_HOST_store": login}

    def mc(self, *argv):
        """MinIO's client, which knows the server as `store`."""
        return run(programs.conda_program("mc", "minio-client"), *argv, env=self._env)

    def is_ready(self):
        try:
            return self.mc("ls", "store") is not None
        except AssertionError:
            return False


@contextmanager
def minio(cluster, folder, **settings):
    """On the node's address, where both Pods and this machine reach it."""
    folder.mkdir()
    server, program = Minio(cluster, folder), programs.conda_program("minio", "minio-server")
    env = dict(zip(("MINIO_ROOT_USER", "MINIO_ROOT_PASSWORD"), MINIO_ADMIN, strict=True)) | settings
    env |= {"HOME": str(folder), "PATH": os.defpath, "MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    command = cluster.in_network(program, "server", f"--address={cluster.address}:{MINIO_PORT}", folder / "data")
    with server.log.open("w") as log, subprocess.Popen(command, env=env, stdout=log, stderr=log) as process:
        try:
            until(server.is_ready, server.log.read_text, seconds=120)
            yield server
        finally:
            process.kill()
