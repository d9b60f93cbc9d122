"""`proctor up`"""

from typing import Annotated

import typer


def up(
    allow_egress: Annotated[
        bool | None,
        typer.Option(
            "--allow-egress/--no-egress",
            help="Let Pods reach whatever this machine can, as real agents need. A new cluster has no route out.",
        ),
    ] = None,
    nodes: Annotated[
        int | None,
        typer.Option(
            help="How many nodes, from 1 to 4, each with a kubelet and a network of its own. The default is 1."
        ),
    ] = None,
    kubernetes: Annotated[
        str | None,
        typer.Option(metavar="VERSION", help="Kubernetes' version, from 1.31 to 1.34, which is the default."),
    ] = None,
) -> None:
    """Start a cluster on this machine and install Proctor in it, or bring a running one up to date."""
    from proctor_cli.local import LocalCluster

    cluster = LocalCluster(report=lambda step: typer.echo(step, err=True))
    cluster.up(allow_egress, nodes, kubernetes)
    typer.echo(f"Proctor is running. For kubectl, helm and the bucket, in a root shell:\n  source {cluster.env_file}")
    typer.echo(f"or, with a kubectl of your own:\n  export KUBECONFIG={cluster.kubeconfig}")
