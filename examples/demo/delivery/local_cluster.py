"""`make demo`: Proctor's own cluster, on Debian and as root."""

from examples.demo.delivery.venue import DEMO, Venue
from proctor_cli.cluster import kubeconfig
from proctor_cli.cluster.target import Target
from proctor_cli.local import LocalCluster
from proctor_cli.ui.terminal import say


def prepare() -> tuple[Venue, str]:
    """With what the user can do afterwards."""
    cluster = LocalCluster(report=say)
    cluster.up()
    cluster.build_image(DEMO / "image", "demo", tag="1")
    access = kubeconfig.load(Target("proctor", kubeconfig=str(cluster.kubeconfig)))
    access.configuration.proxy = None
    hints = f"To look around: source {cluster.env_file}; kubectl get evalrun\nTo stop: .venv/bin/proctor down"
    return Venue(access, cluster.env), hints
