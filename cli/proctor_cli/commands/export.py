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
    """Write a run's evidence as a Harbor job folder, with its results as JSON, CSV and Markdown.

    `proctor score DIR` turns the folder into the same results, byte for byte. An interrupted export cannot be scored,
    so repeat it. To browse it, give `harbor view --jobs` the folder above DIR. Harbor's viewer works out some averages
    by its own rules, so they can differ from Proctor's. The folder holds:

    \b
      TASK__ID/  The trial of the try that decided each attempt. Its
                 result.json and config.json are rewritten to have the run's
                 names, the usage, and the grading that counts. A judge's
                 ruling is in analysis.json, beside the verifier's reward.
      proctor/   The rest of the run's folder: the plan, records, discarded
                 tries, reviews, regrades, annotations, and the originals of
                 those two files. A trial-remainder.tar.gz came from a sandbox,
                 and is not unpacked.
      results.*  The results, as results.json, results.csv and results.md.
    """
    from proctor_api.wording import counted
    from proctor_cli.scoring.sources import find_run
    from proctor_scorer.export.harbor_folder import export_run

    store, plan = find_run(run)
    typer.echo(f"Exporting {counted(plan.attempt_count, 'attempt')}", err=True)
    if problems := export_run(store, plan, folder).problems:
        count = counted(len(problems), "attempt")
        typer.echo(
            f"The run is unfinished, with {count} to go. A variant has no score until all of its own end.", err=True
        )
    typer.echo(f"To score it again:\n  proctor score {shlex.quote(str(folder))}")
    typer.echo(f"To browse it:\n  harbor view --jobs {shlex.quote(str(folder.resolve().parent))}")
