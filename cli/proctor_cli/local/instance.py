"""The names and places of one cluster. All follow from its name, so `down` needs no record of what `up` did."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network
from pathlib import Path

from proctor_api.errors import ProctorError

DEFAULT_NAME = "local"
STATE = Path("/var/lib/proctor")
CACHE = Path("/var/cache/proctor")  # shared by all clusters, and safe to delete while none is up
LOCKS = Path("/run/lock/proctor")

POD_RANGE = "10.244.0.0/22"
MOST_NODES = 4  # each has a /24 of the Pods' range
KUBERNETES_VERSIONS = ("1.31", "1.32", "1.33", "1.34")
DEFAULT_KUBERNETES = KUBERNETES_VERSIONS[-1]
SERVICE_RANGE = "10.96.0.0/16"
API_PORT = 6443
REGISTRY_PORT = 5000
STORE_PORT = 8333


@dataclass(frozen=True)
class Instance:
    name: str

    def __post_init__(self) -> None:
        # An interface's name has at most 15 characters, and the prefix takes 8.
        if not re.fullmatch(r"[a-z0-9]{1,7}", self.name):
            raise ProctorError(
                f"{self.name!r} cannot name a local cluster. Set PROCTOR_CLUSTER to 1 to 7 small letters or digits."
            )

    @property
    def label(self) -> str:
        """The name of its network namespace, interface and cgroup, and the comment on its firewall rules."""
        return f"proctor-{self.name}"

    @property
    def home(self) -> Path:
        return STATE / self.name

    @property
    def run(self) -> Path:
        """What `down` deletes."""
        return self.home / "run"

    @property
    def data(self) -> Path:
        """What `down` keeps: the bucket, its credentials and the registry."""
        return self.home / "data"

    @property
    def kubeconfig(self) -> Path:
        return self.run / "kubeconfig"

    @property
    def hosts_file(self) -> Path:
        return self.run / "hosts"

    @property
    def address_file(self) -> Path:
        return self.run / "address"

    @property
    def address(self) -> str:
        """The first node's address, at which the host and Pods reach the API server, the registry and the store."""
        try:
            return self.address_file.read_text()
        except FileNotFoundError:
            raise ProctorError("The local cluster is not running. Start it with `proctor up`, as root.") from None
        except PermissionError:
            raise ProctorError("Only root can use the local cluster. Run the command with sudo.") from None

    @property
    def registry(self) -> str:
        return f"{self.address}:{REGISTRY_PORT}"

    @property
    def first_node(self) -> "Node":
        """It also holds the control plane, the registry, the store and the DNS."""
        return Node(self, 1)

    @property
    def possible_nodes(self) -> list["Node"]:
        return [Node(self, number) for number in range(1, MOST_NODES + 1)]

    @property
    def nodes(self) -> list["Node"]:
        return [node for node in self.possible_nodes if node.is_first or node.run.exists()]

    @property
    def version_file(self) -> Path:
        return self.run / "kubernetes-version"

    @property
    def kubernetes(self) -> str:
        return self.version_file.read_text() if self.version_file.exists() else DEFAULT_KUBERNETES


@dataclass(frozen=True)
class Node:
    instance: Instance
    number: int

    @property
    def is_first(self) -> bool:
        return self.number == 1

    @property
    def name(self) -> str:
        """In Kubernetes. The first node's link to a further one has that one's name."""
        return "node" if self.is_first else f"node-{self.number}"

    @property
    def label(self) -> str:
        """The name of its network namespace and its cgroup."""
        return self.instance.label + self.name.removeprefix("node")

    @property
    def netns(self) -> Path:
        return Path("/run/netns") / self.label

    @property
    def run(self) -> Path:
        return self.instance.run if self.is_first else self.instance.run / self.name

    @property
    def logs(self) -> Path:
        return self.run / "logs"

    @property
    def address(self) -> str:
        return str(IPv4Address(self.instance.address) + self.number - 1)

    @property
    def pod_range(self) -> str:
        return str(list(IPv4Network(POD_RANGE).subnets(new_prefix=24))[self.number - 1])
