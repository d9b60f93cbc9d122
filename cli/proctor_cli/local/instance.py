"""The names and places of one cluster. All follow from its name, so `down` needs no record of what `up` did."""

import re
from dataclasses import dataclass
from pathlib import Path

from proctor_api.errors import ProctorError

DEFAULT_NAME = "local"
STATE = Path("/var/lib/proctor")
CACHE = Path("/var/cache/proctor")  # shared by all clusters, and safe to delete while none is up
LOCKS = Path("/run/lock/proctor")

POD_RANGE = "10.244.0.0/22"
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
    def netns(self) -> Path:
        return Path("/run/netns") / self.label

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
    def logs(self) -> Path:
        return self.run / "logs"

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
        """The node's address, at which the host and Pods reach the API server, the registry and the store."""
        try:
            return self.address_file.read_text()
        except FileNotFoundError:
            raise ProctorError("The local cluster is not running. Start it with `proctor up`, as root.") from None
        except PermissionError:
            raise ProctorError("Only root can use the local cluster. Run the command with sudo.") from None

    @property
    def registry(self) -> str:
        return f"{self.address}:{REGISTRY_PORT}"
