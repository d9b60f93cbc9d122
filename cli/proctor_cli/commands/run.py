"""`proctor run`"""

from pathlib import Path
from typing import Annotated

import typer

from proctor_cli.runs import options
from proctor_cli.runs.options import STALL_TIMEOUT, Budget, Parallelism, StallTimeout, Tasks, Timeout, Wait
from proctor_cli.ui.output import Format, FormatOption


def run(
    folder: Annotated[Path | None, typer.Argument(metavar="TASKS", help="A folder of tasks, or one task.")] = None,
    files: Annotated[
        list[str] | None,
        typer.Option("--filename", "-f", metavar="FILE", help="Manifests: a file, a folder, or -. May be repeated."),
    ] = None,
    suite: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A BenchmarkSuite, in place of TASKS.", autocompletion=options.suites),
    ] = None,
    schedule: Annotated[
        str | None,
        typer.Option("--from", metavar="NAME", help="Run an EvalSchedule now.", autocompletion=options.schedules),
    ] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="AGENT:MODEL",
            help="Such as claude-code:claude-sonnet-5, with the key in ANTHROPIC_API_KEY. May be repeated.",
        ),
    ] = None,
    variant: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="An AgentVariant. May be repeated.", autocompletion=options.variants),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="SERIES[:VARIANT]", help="Hold the run to this series' baseline, without joining it."),
    ] = None,
    sweep: options.Sweeps = None,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="The run's name.")] = None,
    attempts: Annotated[int | None, typer.Option(metavar="N", min=1, help="Attempts at each task.")] = None,
    task: Tasks = None,
    sample: Annotated[int | None, typer.Option(metavar="N", min=1, help="At most N tasks of each benchmark.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Draws another sample.")] = None,
    find_best: options.FindBest = False,
    find_index: options.FindIndex = False,
    find_verdict: options.FindVerdict = False,
    margin: options.Margin = None,
    parallelism: Parallelism = None,
    budget: Budget = None,
    max_age: Annotated[
        str | None, typer.Option(metavar="AGE", help="Reuse no attempt older than this. By default 7d.")
    ] = None,
    extends: Annotated[str | None, typer.Option(hidden=True)] = None,
    again: Annotated[bool, typer.Option("--again", help="Reuse nothing. If it has ended, run it as NAME-2.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Change the objects that exist and differ.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the manifests, the attempts and the cost. Write nothing.")
    ] = False,
    pilot: Annotated[
        str | None, typer.Option(metavar="RUN", help="With --dry-run: project the cost from this run.")
    ] = None,
    wait: Wait = False,
    timeout: Timeout = "0",
    stall_timeout: StallTimeout = STALL_TIMEOUT,
    output: FormatOption = Format.TABLE,
) -> None:
    """Start a run, from a folder of tasks, manifests or a schedule.

    The same command twice starts one run, unless it has --from, --against or a generateName. With --wait it exits
    with 3 if a gate says Regressed, 4 if Inconclusive, 5 if the run failed or was cancelled, and 6 if it stopped
    waiting.
    """
    if pilot and not dry_run:
        raise typer.BadParameter("it only projects a cost, so give --dry-run too", param_hint="--pilot")
    stop_when = options.stop_when_of(best=find_best, index=find_index, verdict=find_verdict, margin=margin)
    from proctor_cli.runs.evalruns import stated
    from proctor_cli.runs.waiting import Patience, finish, wait_for_end
    from proctor_cli.starting import applying
    from proctor_cli.starting.extension import extending
    from proctor_cli.starting.submission import Request, compose

    selection = stated(names=task, sample=sample, seed=seed)
    spec = stated(attemptsPerTask=attempts, tasks=selection, parallelism=parallelism, budget=stated(usd=budget))
    spec |= stated(stopWhen=stop_when, reuse=stated(maxAge=max_age))
    if against is not None:
        series, has_variant, counterpart = against.partition(":")
        spec["against"] = {"series": series} | ({"variant": counterpart} if has_variant else {})
    request = Request(folder, suite, schedule, files or [], agent or [], variant or [], name, spec, sweeps=sweep or [])
    submission = compose(extending(extends, request) if extends else request)
    if again:
        submission = applying.under_new_name(submission)
    if dry_run:
        from proctor_cli.starting.dry_run import rehearse

        rehearse(submission, pilot, output, overwrite=overwrite)
        return
    started = applying.start(submission, overwrite=overwrite)
    if wait:
        started = wait_for_end(submission.connection, started, Patience.of(timeout, stall_timeout), output)
    finish(started, output, has_waited=wait)
