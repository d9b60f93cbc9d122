"""`proctor build-image`"""

from pathlib import Path
from typing import Annotated

import typer


def build_image(
    folder: Annotated[Path, typer.Argument(help="The folder that holds the Dockerfile.")],
    name: Annotated[str, typer.Argument(help="NAME or NAME:TAG. The tag defaults to a hash of the folder.")],
) -> None:
    """Build a task's image into the local cluster's registry, and print the name to put in task.toml."""
    from proctor_cli.local import LocalCluster

    repository, has_tag, tag = name.removeprefix("proctor.local/").partition(":")
    cluster = LocalCluster(report=lambda step: typer.echo(step, err=True))
    typer.echo(cluster.build_image(folder, repository, tag if has_tag else None))
