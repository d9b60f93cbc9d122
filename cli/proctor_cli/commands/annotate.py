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
        typer.Option(
            metavar="MINUTES", help="From the agent's start to a usable result, in place of the measured time."
        ),
    ] = None,
    repair_note: Annotated[str | None, typer.Option(metavar="TEXT", help="How it was repaired, or why not.")] = None,
    overrule: Annotated[
        Overrule | None, typer.Option(case_sensitive=False, help="Your ruling on a pass. Flagged scores 0.")
    ] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why. --overrule requires it.")] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="NAME", show_default="your login", help="Whose entry it is. It is not authenticated."),
    ] = None,
    wait: Annotated[bool, typer.Option(help="Wait until the operator has scored the run again.")] = True,
) -> None:
    """Add what only a person knows to an attempt, or overrule its judge, as a new dated entry.

    \b
      proctor annotate nightly codex/health --interventions 2 --corrections 1
      proctor annotate nightly codex/fix-git/2 --overrule cleared \\
          --reason "It read the manual, not the answer."

    An attempt is VARIANT/BENCHMARK/TASK/NUMBER, and all but the variant may be left out where that leaves only one.
    Each attempt that you name gets a new entry, annotations/N.json in the run's folder, so you need write access to the
    store. Nothing is rewritten: to correct a value give it again, and the latest counts. A note or a reason holds up to
    2,000 characters.

    Any pass can be flagged. Only one that a judge has ruled on can be cleared, so a pending review cannot be waved
    through. Your ruling and its reason appear in the results, and stand over later reviews too.

    The run is then scored again. If its EvalRun has ended, the operator does that through a Rescore in spec.repairs,
    and the command waits unless you give --no-wait. If it is still going, the operator does it once its other work is
    done. If it was deleted, or the cluster cannot be asked, the command does it in the store. An exported run is a
    copy, and cannot be annotated: annotate the run, and export it again.

    In a Harbor job, the entries go to proctor-annotations/N.json beside the trials, and `proctor score` reads them from
    there.
    """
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
