"""The local cluster as commands, the demo and tests see it."""

import os
import re
import shutil
import socket
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Self

from proctor_api.errors import ProctorError
from proctor_cli.local import (
    bucket,
    clients,
    host_names,
    lifecycle,
    machine,
    network,
    node,
    programs,
    release,
    shell,
    source,
)
from proctor_cli.local.images import builder
from proctor_cli.local.instance import DEFAULT_KUBERNETES, DEFAULT_NAME, Instance, Node
from proctor_cli.local.shape import Shape

_IMAGE_NAME = re.compile(r"[a-z0-9]+([._/-][a-z0-9]+)*")
_IMAGE_TAG = re.compile(r"\w[\w.-]{0,127}", re.ASCII)


class LocalCluster:
    """A handle on the cluster of one name, running or not. `report` is told of each slow step."""

    def __init__(self, name: str | None = None, report: shell.Report = lambda step: None) -> None:
        self.instance = Instance(name or os.environ.get("PROCTOR_CLUSTER") or DEFAULT_NAME)
        self._report = report

    @property
    def kubeconfig(self) -> Path:
        return self.instance.kubeconfig

    @property
    def env_file(self) -> Path:
        """Sourced by a shell, it sets `env` and puts kubectl and helm on PATH."""
        return self.instance.run / "env"

    @property
    def env(self) -> dict[str, str]:
        """What a program on the host needs, on top of its own environment, to use the cluster and the bucket."""
        return {**clients.shell_environment(self.instance), "PATH": f"{self.instance.run}/bin:{os.environ['PATH']}"}

    @property
    def address(self) -> str:
        return self.instance.address

    @property
    def registry(self) -> str:
        """The registry's host:port, the same for the host and for Pods."""
        return self.instance.registry

    @property
    def bucket(self) -> bucket.Bucket:
        return bucket.of(self.instance)

    def is_running(self) -> bool:
        machine.require_root_on_linux()
        return lifecycle.is_running(self.instance)

    def up(self, allow_egress: bool | None = None, nodes: int | None = None, kubernetes: str | None = None) -> None:
        """Start what is not running, and install the current source in the namespace `proctor`."""
        shape = Shape(allow_egress, nodes, kubernetes)
        machine.check()
        with self._turn():
            conda = shell.in_background(
                lambda: programs.fetch_from_conda(self._report, kubernetes or DEFAULT_KUBERNETES)
            )
            programs.fetch_from_debian(self._report)
            self._clear_unless_running(shape)
            image = shell.in_background(self._build_own_image)
            conda.result()
            self._start(shape)
            self._install(lifecycle.NAMESPACE, image.result(), {}, wait=True)

    def start(self, allow_egress: bool | None = None, nodes: int | None = None, kubernetes: str | None = None) -> None:
        """`up` without Proctor itself: only Kubernetes, the registry and the store."""
        shape = Shape(allow_egress, nodes, kubernetes)
        machine.check()
        with self._turn():
            programs.fetch_from_conda(self._report, kubernetes or DEFAULT_KUBERNETES)
            programs.fetch_from_debian(self._report)
            self._clear_unless_running(shape)
            self._start(shape)

    def down(self, purge: bool = False) -> None:
        machine.require_root_on_linux()
        with self._turn():
            lifecycle.stop(self.instance)
            if purge and self.instance.home.exists():
                shutil.rmtree(self.instance.home)

    @contextmanager
    def running(self, with_proctor: bool = True, nodes: int | None = None) -> Iterator[Self]:
        """`up`, or only `start`, for the length of a block. A cluster that was running before is left running."""
        machine.check()
        was_running = self.is_running()
        try:
            (self.up if with_proctor else self.start)(nodes=nodes)
            yield self
        finally:
            if not was_running:
                self.down()

    @contextmanager
    def outage(self, *daemons: str, on: Node | None = None) -> Iterator[None]:
        """Kill daemons, such as kube-apiserver, kubelet or weed (the store), and start them again after the block."""
        self._require_running()
        try:
            for daemon in daemons:
                node.kill(on or self.instance.first_node, daemon)
            yield
        finally:
            with self._turn():
                lifecycle.start_daemons(self.instance)

    def kubectl(self, *argv: shell.Argument, stdin: str = "", check: bool = True) -> str:
        """Return the standard output. A failure raises CommandError, unless `check` is off."""
        return clients.kubectl(self.instance, *argv, stdin=stdin, check=check)

    def helm(self, *argv: shell.Argument, stdin: str = "", check: bool = True) -> str:
        return clients.helm(self.instance, *argv, stdin=stdin, check=check)

    def install(self, namespace: str, values: Mapping[str, Any] | None = None, wait: bool = True) -> None:
        """Install or upgrade the release `proctor` in a namespace, from the current source."""
        self._require_running()
        self._install(namespace, self._build_own_image(), values or {}, wait)

    def push_own_image(self) -> str:
        """Build the current source into the registry, for a release made by hand. Returns `proctor:TAG`."""
        self._require_running()
        image = self._build_own_image()
        builder.push(self.instance, image, image)
        return image

    def build_image(self, context_dir: Path, name: str, tag: str | None = None) -> str:
        """Build and push a folder's Dockerfile, and return the name for a task. The tag defaults to a content hash."""
        if not _IMAGE_NAME.fullmatch(name) or (tag is not None and not _IMAGE_TAG.fullmatch(tag)):
            given = name if tag is None else f"{name}:{tag}"
            raise ProctorError(f"{given!r} cannot name an image. Use small letters, digits and dashes: my-task:1.")
        if not (context_dir / "Dockerfile").is_file():
            raise ProctorError(f"{context_dir} holds no Dockerfile. Name the folder that does.")
        self._require_running()
        image = f"{name}:{builder.content_tag(context_dir)}"
        published = f"{name}:{tag}" if tag else image
        builder.build(self.instance, context_dir.resolve(), image, self._report)
        builder.push(self.instance, image, published)
        return f"{release.IMAGE_HOST}/{published}"

    def pullable(self, image: str) -> str:
        """The name under which a plain Pod, which no imageRewrites reach, pulls a `proctor.local` image."""
        return self.registry + image.removeprefix(release.IMAGE_HOST)

    def in_network(self, *argv: shell.Argument) -> list[str]:
        """A command line that runs a program in the cluster's network. `down` ends it."""
        return [*network.inside(self.instance.first_node), *map(str, argv)]

    def open_socket(self, kind: socket.SocketKind = socket.SOCK_STREAM) -> socket.socket:
        """A socket in the cluster's network, for a listener or a client in this process."""
        self._require_running()
        return network.open_socket(self.instance, kind)

    @contextmanager
    def extra_address(self, *names: str) -> Iterator[str]:
        """Lend the first node an address that Pods take for a public one, which the DNS then gives for `names`."""
        self._require_running()
        with network.extra_address(self.instance) as address, host_names.resolving(self.instance, names, address):
            yield address

    def _turn(self) -> AbstractContextManager[None]:
        return shell.locked(self.instance.label, lambda: self._report("Waiting for another `proctor up` or `down`"))

    def _require_running(self) -> None:
        if not self.is_running():
            raise ProctorError("The local cluster is not running. Start it with `proctor up`.")

    def _clear_unless_running(self, shape: Shape) -> None:
        if self.is_running():
            shape.require_of(self.instance)
        else:
            lifecycle.stop(self.instance)  # what a reboot or an interrupted start left

    def _start(self, shape: Shape) -> None:
        if not self.is_running():
            self._report("Starting Kubernetes, the registry and the store")
            lifecycle.create_nodes(self.instance, shape)
        lifecycle.start_daemons(self.instance)

    def _build_own_image(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            context = Path(folder)
            source.copy_build_context(context)
            image = f"proctor:{builder.content_tag(context)}"
            builder.build(self.instance, context, image, self._report, trusted=True)
        return image

    def _install(self, namespace: str, image: str, values: Mapping[str, Any], wait: bool) -> None:
        self._report(f"Installing the chart in namespace {namespace}")
        builder.push(self.instance, image, image)
        defaults = release.local_values(self.instance, image, with_crds=namespace == lifecycle.NAMESPACE)
        with shell.locked(f"{self.instance.label}-release-{namespace}"):
            release.install(self.instance, namespace, release.merged(defaults, values), wait)
