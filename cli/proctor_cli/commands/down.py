"""`proctor down`"""

from typing import Annotated

import typer


def down(
    purge: Annotated[bool, typer.Option("--purge", help="Also delete the bucket's evidence and the images.")] = False,
) -> None:
    """Stop the local cluster. Its bucket and registry keep their contents for the next `proctor up`."""
    from proctor_cli.local import LocalCluster

    cluster = LocalCluster()
    cluster.down(purge=purge)
    kept = cluster.instance.data
    typer.echo("The local cluster is down." + (f" Its evidence and images stay in {kept}." if kept.exists() else ""))
