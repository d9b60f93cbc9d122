"""`proctor annotate`"""

from enum import StrEnum
from typing import Annotated

import typer


class Overrule(StrEnum):
    CLEARED = "cleared"
    FLAGGED = "flagged"


def annotate(
    source: Annotated[
        str, typer.Argument(help="A run (NAME, NAMESPACE/NAME or its s3:// address), or a Harbor job folder.")
    ],
    attempts: Annotated[
        list[str],
        typer.Argument(
            metavar="ATTEMPT...",
            help="VARIANT/BENCHMARK/TASK/NUMBER, or as little of that as names one. In a job, the trial folder's name.",
        ),
    ],
    interventions: Annotated[
        int | None, typer.Option(metavar="N", help="How often a person had to step in before the result was usable.")
    ] = None,
    corrections: Annotated[
        int | None, typer.Option(metavar="N", help="How many corrections a review asked for.")
    ] = None,
    useful_minutes: Annotated[
        float | None,
        typer.Option(metavar="MINUTES", help="From the agent's start to a usable result, repairs included."),
    ] = None,
    repair_note: Annotated[str | None, typer.Option(metavar="TEXT", help="How it was repaired, or why not.")] = None,
    overrule: Annotated[
        Overrule | None, typer.Option(case_sensitive=False, help="Your ruling on a pass. Flagged scores 0.")
    ] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why. --overrule requires it.")] = None,
    by: Annotated[
        str | None, typer.Option(metavar="NAME", show_default="your login", help="Whose entry it is.")
    ] = None,
    wait: Annotated[bool, typer.Option(help="Wait until the operator has scored the run again.")] = True,
) -> None:
    """Add what only a person knows to an attempt, or overrule its judge, as a new dated entry. Then score again."""
    from proctor_cli.scoring.annotations import add_annotations, drafted

    draft = drafted(
        by,
        human_interventions=interventions,
        review_corrections=corrections,
        useful_result_time_minutes=useful_minutes,
        repair_note=repair_note,
        ruling=overrule.capitalize() if overrule else None,
        reason=reason,
    )
    add_annotations(source, attempts, draft, wait)
