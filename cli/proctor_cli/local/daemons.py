"""The command line and the configuration file of each daemon."""

import json
from collections.abc import Sequence
from pathlib import Path

import yaml

from proctor_cli.local import programs
from proctor_cli.local.instance import POD_RANGE, SERVICE_RANGE, Instance, Node

PAUSE_IMAGE = "localhost/pause:1"
_ETCD = "http://127.0.0.1:2379"
# The defaults, 20 to 50 requests a second, would be the bottleneck of a run of many short Pods.
_QPS = 500


def etcd(instance: Instance) -> list[str]:
    return [
        "etcd",
        f"--data-dir={instance.run}/etcd",
        f"--listen-client-urls={_ETCD}",
        f"--advertise-client-urls={_ETCD}",
        "--unsafe-no-fsync",  # its data does not outlive a reboot anyway
    ]


def api_server(instance: Instance) -> list[str]:
    pki = instance.run / "pki"
    return [
        "kube-apiserver",
        f"--etcd-servers={_ETCD}",
        f"--advertise-address={instance.address}",
        f"--service-cluster-ip-range={SERVICE_RANGE}",
        "--allow-privileged",
        "--authorization-mode=RBAC",
        f"--client-ca-file={pki}/ca.crt",
        f"--tls-cert-file={pki}/apiserver.crt",
        f"--tls-private-key-file={pki}/apiserver.key",
        f"--service-account-key-file={pki}/sa.pub",
        f"--service-account-signing-key-file={pki}/sa.key",
        "--service-account-issuer=https://kubernetes.default.svc",
        "--kubelet-preferred-address-types=InternalIP",
        f"--kubelet-client-certificate={pki}/apiserver-kubelet-client.crt",
        f"--kubelet-client-key={pki}/apiserver-kubelet-client.key",
    ]


def _control_options(instance: Instance) -> list[str]:
    return [f"--kubeconfig={instance.kubeconfig}", "--leader-elect=false", "--secure-port=0"]


def controller_manager(instance: Instance) -> list[str]:
    return [
        "kube-controller-manager",
        *_control_options(instance),
        f"--kube-api-qps={_QPS}",
        f"--kube-api-burst={_QPS}",
        f"--service-account-private-key-file={instance.run}/pki/sa.key",
        f"--root-ca-file={instance.run}/pki/ca.crt",
        f"--flex-volume-plugin-dir={instance.run}/volume-plugins",
        # With one node there is nowhere to move Pods to, so a busy spell must not count as the node's loss.
        f"--node-monitor-grace-period={'10m' if len(instance.nodes) == 1 else '1m'}",
    ]


def scheduler(instance: Instance) -> list[str]:
    return ["kube-scheduler", *_control_options(instance), f"--kube-api-qps={_QPS}", f"--kube-api-burst={_QPS}"]


def proxy(node: Node) -> list[str]:
    return [
        "kube-proxy",
        f"--kubeconfig={node.instance.kubeconfig}",
        f"--hostname-override={node.name}",
        f"--cluster-cidr={POD_RANGE}",
        "--conntrack-max-per-core=0",  # leaves the machine's limit alone
        "--oom-score-adj=0",
    ]


def kubelet(node: Node) -> list[str]:
    instance, run = node.instance, node.run
    config = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "containerRuntimeEndpoint": f"unix://{run}/containerd.sock",
        "authentication": {"x509": {"clientCAFile": f"{instance.run}/pki/ca.crt"}},
        "podLogsDir": f"{run}/pod-logs",
        "volumePluginDir": f"{run}/volume-plugins",
        "cgroupDriver": "cgroupfs",
        "cgroupRoot": f"/{node.label}",
        "oomScoreAdj": 0,  # lowering it needs CAP_SYS_RESOURCE, which some sandboxes withhold
        "failSwapOn": False,
        "resolvConf": "",
        "clusterDNS": [instance.address],
        "clusterDomain": "cluster.local",
        # The disk is the user's: however full, that is no reason to evict Pods or to drop the pause image.
        "imageGCHighThresholdPercent": 100,
        "evictionHard": {"memory.available": "100Mi"},
        "maxPods": 250,
        # Without it, an agent that forks without end takes every process id of the machine.
        "podPidsLimit": 4096,
        "kubeAPIQPS": _QPS,
        "kubeAPIBurst": _QPS,
        "registryPullQPS": 0,
        "serializeImagePulls": False,
        "maxParallelImagePulls": 4,
    }
    return [
        "kubelet",
        f"--config={_write(run / 'kubelet.yaml', yaml.safe_dump(config))}",
        f"--kubeconfig={instance.kubeconfig}",
        f"--root-dir={run}/kubelet",
        f"--cert-dir={run}/kubelet-pki",
        f"--node-ip={node.address}",
        f"--hostname-override={node.name}",
    ]


def containerd(node: Node) -> list[str]:
    instance, run = node.instance, node.run
    # Routed, because Services over a bridge need br_netfilter, which changes every bridge of the machine.
    ipam = {"type": "host-local", "dataDir": f"{run}/ipam", "subnet": node.pod_range, "routes": [{"dst": "0.0.0.0/0"}]}
    pods = {"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": ipam}]}
    _write(run / "cni/pods.conflist", json.dumps(pods))
    _write(run / "registries" / instance.registry / "hosts.toml", f'[host."http://{instance.registry}"]\n')
    config = f"""
        version = 2
        root = "{run}/containerd"
        state = "/run/containerd"
        grpc.address = "{run}/containerd.sock"
        disabled_plugins = ["io.containerd.internal.v1.opt"]
        [plugins."io.containerd.grpc.v1.cri"]
        sandbox_image = "{PAUSE_IMAGE}"
        restrict_oom_score_adj = true
        disable_apparmor = true
        disable_hugetlb_controller = true
        cni = {{ bin_dir = "{programs.DEBIAN}/usr/lib/cni", conf_dir = "{run}/cni" }}
        registry = {{ config_path = "{run}/registries" }}
    """
    return ["containerd", f"--config={_write(run / 'containerd.toml', config)}"]


def dns(instance: Instance, resolvers: Sequence[str]) -> list[str]:
    instance.hosts_file.touch()
    # With no route out, other names go to port 54, which denies them all: a failure would make clients try again.
    # It is a server of its own because CoreDNS would ask `template` before `hosts`.
    config = f"""
        cluster.local:53 {{
            bind {instance.address}
            kubernetes cluster.local {{
                kubeconfig {instance.kubeconfig} {instance.label}
            }}
        }}
        .:53 {{
            bind {instance.address}
            hosts {instance.hosts_file} {{
                reload 1s
                ttl 1
                fallthrough
            }}
            forward . {" ".join(resolvers) or "127.0.0.1:54"}
        }}
        .:54 {{
            bind 127.0.0.1
            template ANY ANY {{
                rcode NXDOMAIN
            }}
        }}
    """
    return ["coredns", f"-conf={_write(instance.run / 'Corefile', config)}"]


def registry(instance: Instance) -> list[str]:
    config = {
        "version": "0.1",
        "log": {"level": "warn", "accesslog": {"disabled": True}},
        "storage": {"filesystem": {"rootdirectory": f"{instance.data}/registry"}},
        "http": {"addr": instance.registry},
    }
    return ["docker-registry", "serve", str(_write(instance.run / "registry.yaml", yaml.safe_dump(config)))]


def _write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path
