"""`proctor export`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer


def export(
    run: Annotated[
        str, typer.Argument(help="NAME, NAMESPACE/NAME, or the s3:// address in the run's status.evidence.")
    ],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder, such as jobs/nightly.")],
) -> None:
    """Write a run's evidence as a Harbor job folder, with its results as JSON, CSV and Markdown."""
    from proctor_api.wording import counted
    from proctor_cli.scoring.sources import find_run
    from proctor_scorer.export.harbor_folder import export_run

    store, plan = find_run(run)
    typer.echo(f"Exporting {counted(plan.attempt_count, 'attempt')}", err=True)
    if problems := export_run(store, plan, folder).problems:
        count = counted(len(problems), "attempt")
        typer.echo(f"The run is unfinished, and the export scores 0 for {count} with no final record.", err=True)
    typer.echo(f"To score it again:\n  proctor score {shlex.quote(str(folder))}")
    typer.echo(f"To browse it:\n  harbor view --jobs {shlex.quote(str(folder.resolve().parent))}")
