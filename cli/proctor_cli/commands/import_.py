"""`proctor import`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

_REASONS_SHOWN = 20


def import_(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="Rows as JSONL, JSON or Parquet, or a job's folder, JSON or YAML."),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="PATH", help="Where it goes.", show_default="tasks, or JOB.yaml"),
    ] = None,
    task: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Only rows with this instance_id. * matches anything. May be repeated."),
    ] = None,
    image: Annotated[
        str | None,
        typer.Option(help="The rows' image, in which {instance_id} is filled in.", show_default="the row's own"),
    ] = None,
    workdir: Annotated[
        str | None, typer.Option(metavar="PATH", help="Where that image has the repository.", show_default="/testbed")
    ] = None,
) -> None:
    """Make tasks from SWE-bench rows, or manifests from a Harbor job's configuration."""
    from proctor_api.errors import ProctorError
    from proctor_api.reading.documents import read_documents
    from proctor_api.wording import counted
    from proctor_cli.importing.rows import read_rows
    from proctor_cli.importing.swe_bench import Choices, import_rows
    from proctor_cli.ui.terminal import plain

    file = file / "config.json" if file.is_dir() else file
    values = read_documents(Path(), str(file)) if file.suffix.lower() in (".yaml", ".yml") else read_rows(file)
    if len(values) == 1 and isinstance(values[0], dict) and values[0].keys() & {"agents", "datasets", "tasks"}:
        if task or image or workdir:
            raise ProctorError("--task, --image and --workdir are for rows, and this is a Harbor job. Remove them.")
        from proctor_cli.importing.harbor_job import import_job

        output, report = import_job(values[0], output)
        typer.echo(plain(f"Wrote a suite, its variants and a run to {output}.\n{report}"))
        path = shlex.quote(str(output))
        typer.echo(f"Then:\n  proctor validate {path}\n  proctor run -f {path}")
        return

    output = output or Path("tasks")
    imported = import_rows(values, output, Choices(workdir or "/testbed", image, task or ()))
    for reason in imported.refused[:_REASONS_SHOWN]:
        typer.echo(plain(reason), err=True)
    summary = f"Made {counted(len(imported.made), 'task')} in {output}."
    summary += f" Left {len(imported.kept):,} that were there already." if imported.kept else ""
    summary += f" Could not import {counted(len(imported.refused), 'row')}." if imported.refused else ""
    typer.echo(summary)
    if imported.made or imported.kept:
        typer.echo(f"Before you pay for a run:\n  proctor check {shlex.quote(str(output))}")
    if imported.refused:
        raise typer.Exit(1)
