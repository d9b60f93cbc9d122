"""The order in which a cluster starts and stops. The caller holds the cluster's lock."""

import shutil
import socket
from collections.abc import Callable

import yaml

from proctor_api.errors import ProctorError
from proctor_cli.local import bucket, cgroups, clients, daemons, egress, network, node, programs, shell
from proctor_cli.local.images import pause
from proctor_cli.local.instance import API_PORT, REGISTRY_PORT, SERVICE_RANGE, STORE_PORT, Instance

NAMESPACE = "proctor"


def is_running(instance: Instance) -> bool:
    return (instance.run / "started").exists() and node.first_process(instance) is not None


def create_node(instance: Instance, allow_egress: bool) -> None:
    instance.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    instance.logs.mkdir(parents=True)
    cgroups.create(instance)
    network.create(instance)
    if allow_egress:
        egress.open_route(instance)
    node.start(instance)
    _write_credentials(instance)


def start_daemons(instance: Instance) -> None:
    """Start each daemon that is not running, and wait until the cluster works."""
    running = set(node.processes(instance).values())

    def start(*commands: list[str]) -> None:
        for command in commands:
            if command[0] not in running:
                node.spawn(instance, command)

    def answers(*argv: str) -> Callable[[], str]:
        return lambda: clients.kubectl(instance, *argv, "--request-timeout=5s", check=False)

    start(daemons.etcd(instance), daemons.api_server(instance), daemons.containerd(instance))
    start(daemons.registry(instance), bucket.server(instance))
    node.wait_for(instance, "docker-registry", lambda: _listens(instance, REGISTRY_PORT))
    if "containerd" not in running:
        _import_pause_image(instance)
    node.wait_for(
        instance, "kube-apiserver", lambda: _listens(instance, API_PORT) and answers("get", "--raw=/readyz")()
    )
    start(daemons.kubelet(instance), daemons.controller_manager(instance), daemons.scheduler(instance))
    start(daemons.proxy(instance), daemons.dns(instance, egress.host_resolvers() if egress.is_open(instance) else []))
    node.wait_for(instance, "weed", lambda: _listens(instance, STORE_PORT) and bucket.warm(bucket.of(instance)))
    node.wait_for(instance, "coredns", lambda: _listens(instance, 53))
    if not is_running(instance):
        _grant_log_access(instance)
    node.wait_for(instance, "kubelet", answers("wait", "--for=condition=Ready", "--timeout=2s", "node", "--all"))
    node.wait_for(instance, "kube-controller-manager", answers("get", "serviceaccount/default", "--namespace=default"))
    for daemon in ("etcd", "kube-scheduler", "kube-proxy"):
        if daemon not in node.processes(instance).values():
            raise node.failure(instance, daemon, "ended")
    clients.write_env_file(instance)
    (instance.run / "started").touch()


def stop(instance: Instance) -> None:
    """Undo whatever part of a start has happened. Safe to interrupt and to repeat."""
    (instance.run / "started").unlink(missing_ok=True)
    node.stop(instance)
    egress.restore_host(instance)
    network.remove(instance)
    cgroups.remove(instance)
    # Every mount below it was in the node's own namespace, so this reaches no volume's contents.
    if instance.run.exists():
        shutil.rmtree(instance.run)


def check_egress(instance: Instance, wanted: bool | None) -> None:
    if wanted is not None and wanted != egress.is_open(instance):
        raise ProctorError(
            f"The local cluster is running {'without' if wanted else 'with'} a route out. To change that, run "
            f"`proctor down` and then `proctor up{' --allow-egress' if wanted else ''}`. The bucket keeps its contents."
        )


def _listens(instance: Instance, port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((instance.address, port)) == 0


def _write_credentials(instance: Instance) -> None:
    def kubeadm(*argv: str) -> str:
        return shell.run("kubeadm", *argv, env={"PATH": programs.PATH})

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


def _import_pause_image(instance: Instance) -> None:
    archive = instance.run / "pause.tar"
    pause.write_archive(archive)
    ctr = ("ctr", f"--address={instance.run}/containerd.sock", "--namespace=k8s.io", "images", "import", archive)
    # ctr unpacks by mounting, which is best done where no mount can be left behind.
    node.wait_for(instance, "containerd", lambda: shell.succeeds(*shell.CONTAINED, *ctr, env={"PATH": programs.PATH}))


def _grant_log_access(instance: Instance) -> None:
    binding = ("--clusterrole=system:kubelet-api-admin", "--user=kube-apiserver-kubelet-client")
    clients.kubectl(instance, "create", "clusterrolebinding", "kubelet-api", *binding)
