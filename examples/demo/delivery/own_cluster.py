"""`make try`: a cluster that the user has, such as kind, k3d, minikube or Docker Desktop. It needs no root."""

import json
import shlex
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from string import Template

import httpx
import yaml

from examples.demo.delivery import images
from examples.demo.delivery.venue import DEMO, ROOT, Venue
from proctor_api.clients.kube import Json, path_of
from proctor_api.clients.kube_tunnel import Tunnel
from proctor_api.errors import ProctorError
from proctor_api.resources import GROUP
from proctor_api.resources.kinds import KINDS
from proctor_cli.cluster import kubeconfig
from proctor_cli.cluster.target import Target
from proctor_cli.doctor import definitions
from proctor_cli.local import source
from proctor_cli.ui.terminal import say

NAME = "proctor-demo"  # of the namespace and of the release
REGISTRY_IMAGE = "docker.io/library/registry:2.8.3"
_MARK = f"{GROUP}/demo"
_NODE_PORT = 25000
_ON_NODES, _IN_PODS = f"127.0.0.1:{_NODE_PORT}", f"registry.{NAME}.svc:5000"
_ARCHITECTURE = "kubernetes.io/arch"
_OUTSIDE_THE_NAMESPACE = "customresourcedefinitions,clusterroles,clusterrolebindings"
_PUSH_SECONDS = 300


def prepare(context: str | None, yes: bool, values: Path | None, registry_image: str) -> tuple[Venue, str]:
    """With what the user can do afterwards."""
    venue = _open(context, "kubectl", "helm")
    engine = images.find_engine()
    if engine is None:
        raise ProctorError("Neither `docker info` nor `podman info` works. Install one of them, or start it.")
    architecture = usual_architecture(list(venue.connection.api.items(path_of("nodes"))))
    brings_crds = _brings_crds(venue)
    _confirm(
        venue,
        f"This builds two images with {engine}, and adds the namespace {NAME} with Proctor, a store and a registry."
        + " It also adds Proctor's CRDs and roles to the cluster." * brings_crds,
        yes,
    )

    say(f"Building Proctor's image and the tasks' for {architecture}. The first time, that takes some minutes.")
    (ROOT / "build").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:  # Docker from a snap cannot see /tmp
        source.copy_build_context(Path(folder))
        images.build(engine, Path(folder), "proctor", architecture)
    images.build(engine, DEMO / "image", "demo", architecture)

    say("Starting a registry in the cluster, and pushing the images to it")
    _start_registry(venue, registry_image)
    proxy = Tunnel(venue.connection.api, NAME, "registry", 5000).proxy
    with httpx.Client(base_url=f"http://{_IN_PODS}", proxy=proxy, trust_env=False, timeout=_PUSH_SECONDS) as registry:
        digest = images.push(engine, "proctor", registry)
        images.push(engine, "demo", registry)

    say("Installing the chart")
    ours = json.dumps(chart_values(digest, architecture, brings_crds))
    theirs = [f"--values={values}"] if values else []
    venue.helm("upgrade", "--install", NAME, source.CHART, "--values=-", *theirs, stdin=ours)
    venue.wait_for(f"deployment/{NAME}-store", "It needs a default StorageClass, and its image from Docker Hub.")
    venue.wait_for(f"deployment/{NAME}", f"The nodes must pull from {_ON_NODES} without TLS, which CRI-O does not.")
    where = f"--context {shlex.quote(venue.access.context)}"
    return venue, f'To look around: .venv/bin/proctor runs {where} -n {NAME}\nTo remove it: make untry ARGS="{where}"'


def remove(context: str | None, yes: bool) -> None:
    venue = _open(context, "kubectl")
    ours = [f"{each['kind'].lower()}/{each['metadata']['name']}" for each in _outside(venue) if _is_ours(each)]
    if ours and (users := _other_users(venue)):
        # Deleting a CRD deletes its objects in every namespace.
        say(f"The CRDs and the roles for them stay, since Proctor is also used in: {', '.join(users)}")
        ours = [name for name in ours if NAME in name]  # what serves this release alone is named after it
    doomed = [f"namespace/{NAME}"] * _has_namespace(venue) + ours
    if doomed:
        _confirm(venue, f"This deletes {', '.join(doomed)}. Every run and result in {NAME} goes with it.", yes)
    for name in doomed:  # the namespace first, whose removal needs the CRDs
        venue.kubectl("delete", name, "--ignore-not-found", "--timeout=600s")
    if engine := images.find_engine():
        for name in ("proctor", "demo"):
            images.remove(engine, name)
    say(
        f"Removed the demo from {venue.access.context}." if doomed else f"{venue.access.context} has no demo to remove."
    )


def usual_architecture(nodes: list[Json]) -> str:
    """That of most nodes which take any Pod. The images are built for it, whatever this machine has."""
    counts = Counter(
        node["status"]["nodeInfo"]["architecture"]
        for node in nodes
        if node["status"]["nodeInfo"]["operatingSystem"] == "linux"
        and all(taint["effect"] == "PreferNoSchedule" for taint in node["spec"].get("taints", ()))
    )
    if not counts:
        raise ProctorError("The cluster has no Linux node without a taint. `kubectl describe nodes` tells why.")
    return counts.most_common(1)[0][0]


def chart_values(digest: str, architecture: str, brings_crds: bool) -> Json:
    placement = {"nodeSelector": {_ARCHITECTURE: architecture}}
    return {
        "image": {"repository": f"{_ON_NODES}/proctor", "digest": digest},
        "store": {"bundled": {"enabled": True}},
        "registry": {"insecure": [_ON_NODES], "addresses": {_ON_NODES: _IN_PODS}},
        "imageRewrites": [{"from": "proctor.local", "to": _ON_NODES}],
        "builds": {"repository": f"{_ON_NODES}/built-tasks", "pod": placement},
        "crds": {"install": brings_crds},
        "podDefaults": placement,
        "operator": {"pod": placement},
    }


def _open(context: str | None, *programs: str) -> Venue:
    if missing := [name for name in programs if not shutil.which(name)]:
        raise ProctorError(f"The demo needs {' and '.join(missing)} on PATH. Install that, and try again.")
    venue = Venue(kubeconfig.load(Target(NAME, context)))
    _has_namespace(venue)
    return venue


def _has_namespace(venue: Venue) -> bool:
    found = venue.connection.api.get(f"/api/v1/namespaces/{NAME}")
    if found and _MARK not in found["metadata"].get("labels", {}):
        raise ProctorError(
            f"{venue.access.context} has a namespace {NAME} that the demo did not make, so it changes nothing. "
            "Choose another cluster with --context."
        )
    return bool(found)


def _confirm(venue: Venue, change: str, yes: bool) -> None:
    say(f"The context is {venue.access.context}, at {venue.connection.api.address}.\n{change}")
    if yes:
        return
    if not sys.stdin.isatty():
        raise ProctorError("Nothing was changed, since there is no terminal to ask on. To agree, add ARGS=--yes.")
    if input("Go on? [y/N] ").strip().lower() not in ("y", "yes"):
        raise ProctorError("Nothing was changed. To choose another cluster, add ARGS=--context=NAME.")


def _outside(venue: Venue) -> list[Json]:
    return json.loads(venue.kubectl("get", _OUTSIDE_THE_NAMESPACE, "--output=json"))["items"]


def _is_ours(item: Json) -> bool:
    notes = item["metadata"].get("annotations", {})
    return notes.get("meta.helm.sh/release-name") == notes.get("meta.helm.sh/release-namespace") == NAME


def _brings_crds(venue: Venue) -> bool:
    """Those of another release are used as they are."""
    found = [each for each in _outside(venue) if each["metadata"]["name"].endswith(f".{GROUP}")]
    if all(map(_is_ours, found)):
        return True
    definitions.examine(venue.connection.api)
    return False


def _other_users(venue: Venue) -> list[str]:
    api = venue.connection.api
    found = list(api.items(path_of("deployments"), "app.kubernetes.io/name=proctor", metadata_only=True))
    for kind in KINDS:
        if api.get(f"{path_of(kind.plural)}?limit=1"):
            found += api.items(path_of(kind.plural), metadata_only=True)
    return sorted({each["metadata"]["namespace"] for each in found} - {NAME})


def _start_registry(venue: Venue, image: str) -> None:
    # The level is for the runner's NET_ADMIN, and for the mirror on the node's loopback.
    labels = {_MARK: "true", "pod-security.kubernetes.io/enforce": "privileged"}
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAME, "labels": labels}}
    text = Template(Path(__file__).with_name("registry.yaml.in").read_text())
    *registry, mirror = yaml.safe_load_all(
        text.substitute(image=json.dumps(image), node_port=_NODE_PORT, service=_IN_PODS)
    )
    venue.kubectl("apply", "--filename=-", stdin=yaml.safe_dump_all([namespace, *registry]))
    venue.wait_for("deployment/registry", f"If the nodes cannot pull {image}, name a copy with --registry-image.")
    # Only now, since it exits if the registry does not answer.
    venue.kubectl("apply", "--filename=-", stdin=yaml.safe_dump(mirror))
    venue.wait_for("daemonset/registry-mirror", f"Port {_NODE_PORT} must be free on the nodes.")
