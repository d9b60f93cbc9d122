"""The order in which a cluster starts and stops. The caller holds the cluster's lock."""

import shutil
import socket
from collections.abc import Callable

import yaml

from proctor_cli.local import bucket, cgroups, clients, daemons, egress, network, node, programs, shell
from proctor_cli.local.images import pause
from proctor_cli.local.instance import (
    API_PORT,
    DEFAULT_KUBERNETES,
    REGISTRY_PORT,
    SERVICE_RANGE,
    STORE_PORT,
    Instance,
    Node,
)
from proctor_cli.local.shape import Shape

NAMESPACE = "proctor"


def is_running(instance: Instance) -> bool:
    return (instance.run / "started").exists() and all(map(node.first_process, instance.nodes))


def create_nodes(instance: Instance, shape: Shape) -> None:
    instance.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    nodes = instance.possible_nodes[: shape.nodes or 1]
    for member in nodes:
        member.logs.mkdir(parents=True)
        cgroups.create(member)
    instance.version_file.write_text(shape.kubernetes or DEFAULT_KUBERNETES)
    network.create(instance)
    for member in nodes[1:]:
        network.join(member)
    if shape.allow_egress:
        egress.open_route(instance)
    for member in nodes:
        node.start(member)
    _write_credentials(instance)


def start_daemons(instance: Instance) -> None:
    """Start each daemon that is not running, and wait until the cluster works."""
    first, nodes = instance.first_node, instance.nodes
    running = {member: set(node.processes(member).values()) for member in nodes}

    def start(member: Node, *commands: list[str]) -> None:
        for command in commands:
            if command[0] not in running[member]:
                node.spawn(member, command)

    def answers(*argv: str) -> Callable[[], str]:
        return lambda: clients.kubectl(instance, *argv, "--request-timeout=5s", check=False)

    start(first, daemons.etcd(instance), daemons.api_server(instance))
    start(first, daemons.registry(instance), bucket.server(instance))
    for member in nodes:
        start(member, daemons.containerd(member))
        if "containerd" not in running[member]:
            _import_pause_image(member)
    node.wait_for(first, "docker-registry", lambda: _listens(instance, REGISTRY_PORT))
    node.wait_for(first, "kube-apiserver", lambda: _listens(instance, API_PORT) and answers("get", "--raw=/readyz")())
    for member in nodes:
        start(member, daemons.kubelet(member), daemons.proxy(member))
    start(first, daemons.controller_manager(instance), daemons.scheduler(instance))
    start(first, daemons.dns(instance, egress.host_resolvers() if egress.is_open(instance) else []))
    node.wait_for(first, "weed", lambda: _listens(instance, STORE_PORT) and bucket.warm(bucket.of(instance)))
    node.wait_for(first, "coredns", lambda: _listens(instance, 53))
    if not is_running(instance):
        _grant_log_access(instance)
    for member in nodes:
        node.wait_for(member, "kubelet", answers("wait", "--for=condition=Ready", "--timeout=2s", "node", member.name))
    node.wait_for(first, "kube-controller-manager", answers("get", "serviceaccount/default", "--namespace=default"))
    for member, daemon in ((first, "etcd"), (first, "kube-scheduler"), *((member, "kube-proxy") for member in nodes)):
        if daemon not in node.processes(member).values():
            raise node.failure(member, daemon, "ended")
    clients.write_env_file(instance)
    (instance.run / "started").touch()


def stop(instance: Instance) -> None:
    """Undo whatever part of a start has happened. Safe to interrupt and to repeat."""
    (instance.run / "started").unlink(missing_ok=True)
    for member in instance.possible_nodes:
        node.stop(member)
    egress.restore_host(instance)
    network.remove(instance)
    for member in instance.possible_nodes:
        cgroups.remove(member)
    # Every mount below it was in a node's own namespace, so this reaches no volume's contents.
    if instance.run.exists():
        shutil.rmtree(instance.run)


def _listens(instance: Instance, port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((instance.address, port)) == 0


def _write_credentials(instance: Instance) -> None:
    def kubeadm(*argv: str) -> str:
        return shell.run("kubeadm", *argv, env={"PATH": programs.path_with(instance.kubernetes)})

    common = (
        f"--cert-dir={instance.run}/pki",
        f"--apiserver-advertise-address={instance.address}",
        f"--kubernetes-version={kubeadm('version', '--output=short').strip()}",  # or it asks the internet
    )
    kubeadm("init", "phase", "certs", "ca", *common[::2])
    kubeadm("init", "phase", "certs", "apiserver", *common, f"--service-cidr={SERVICE_RANGE}")
    kubeadm("init", "phase", "certs", "apiserver-kubelet-client", *common[::2])
    kubeadm("init", "phase", "certs", "sa", common[0])
    kubeadm("init", "phase", "kubeconfig", "super-admin", *common, f"--kubeconfig-dir={instance.run}")
    written = instance.run / "super-admin.conf"
    config = yaml.safe_load(written.read_text())
    config["current-context"] = config["contexts"][0]["name"] = instance.label
    config["contexts"][0]["context"]["namespace"] = NAMESPACE
    written.write_text(yaml.safe_dump(config))
    written.rename(instance.kubeconfig)


def _import_pause_image(member: Node) -> None:
    archive = member.run / "pause.tar"
    pause.write_archive(archive)
    ctr = ("ctr", f"--address={member.run}/containerd.sock", "--namespace=k8s.io", "images", "import", archive)
    # ctr unpacks by mounting, which is best done where no mount can be left behind.
    node.wait_for(member, "containerd", lambda: shell.succeeds(*shell.CONTAINED, *ctr, env={"PATH": programs.PATH}))


def _grant_log_access(instance: Instance) -> None:
    binding = ("--clusterrole=system:kubelet-api-admin", "--user=kube-apiserver-kubelet-client")
    clients.kubectl(instance, "create", "clusterrolebinding", "kubelet-api", *binding)
