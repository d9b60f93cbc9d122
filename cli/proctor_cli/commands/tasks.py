"""`proctor tasks`"""

from pathlib import Path
from typing import Annotated

import typer

tasks = typer.Typer(no_args_is_help=True, help="Make tasks of your own, and upload them.")


@tasks.command()
def push(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder of task folders, or one task.")],
    prefix: Annotated[
        str | None, typer.Option(help="Where in the bucket they go.", show_default="sources/<DIR's name>")
    ] = None,
) -> None:
    """Upload tasks to the store, in place of those pushed to the same prefix before."""
    import json

    from proctor_cli.stores import open_store
    from proctor_runner.prepare.push import push_tasks

    store = open_store()
    prefix = f"sources/{folder.resolve().name}" if prefix is None else prefix.strip("/")
    names = push_tasks(store, folder, prefix)
    typer.echo(f"Pushed {len(names)} task{'s' * (len(names) != 1)} to {store.url(prefix)}. In a BenchmarkSuite:")
    typer.echo(f"  source: {{s3: {{prefix: {json.dumps(prefix)}}}}}")
