"""What is chosen when a cluster starts, and stays so until it is taken down."""

from dataclasses import dataclass

from proctor_api.errors import ProctorError
from proctor_cli.local import egress
from proctor_cli.local.instance import KUBERNETES_VERSIONS, MOST_NODES, Instance


@dataclass(frozen=True)
class Shape:
    """None is the default for a new cluster, and fits any that is running."""

    allow_egress: bool | None = None
    nodes: int | None = None
    kubernetes: str | None = None

    def __post_init__(self) -> None:
        if self.nodes is not None and not 1 <= self.nodes <= MOST_NODES:
            raise ProctorError(f"A local cluster cannot have {self.nodes} nodes. Give --nodes 1 to {MOST_NODES}.")
        if self.kubernetes not in (None, *KUBERNETES_VERSIONS):
            raise ProctorError(
                f"A local cluster cannot run Kubernetes {self.kubernetes!r}. "
                f"Give --kubernetes one of {', '.join(KUBERNETES_VERSIONS)}."
            )

    @property
    def command(self) -> str:
        words = (
            self.allow_egress and "--allow-egress",
            self.nodes and f"--nodes {self.nodes}",
            self.kubernetes and f"--kubernetes {self.kubernetes}",
        )
        return " ".join(["proctor up", *(word for word in words if word)])

    def require_of(self, running: Instance) -> None:
        if self.allow_egress not in (None, egress.is_open(running)):
            difference = "without a route out" if self.allow_egress else "with a route out"
        elif self.nodes not in (None, len(running.nodes)):
            difference = f"with --nodes {len(running.nodes)}"
        elif self.kubernetes not in (None, running.kubernetes):
            difference = f"Kubernetes {running.kubernetes}"
        else:
            return
        raise ProctorError(
            f"The local cluster is running {difference}. To change that, run `proctor down` and then "
            f"`{self.command}`. The bucket keeps its contents."
        )
