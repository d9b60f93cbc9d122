"""`proctor logs`"""

from typing import Annotated

import typer

from proctor_cli.runs.options import Run


def logs(
    run: Run,
    attempt: Annotated[
        str,
        typer.Argument(
            metavar="ATTEMPT",
            help="As `proctor attempts` prints it, or enough of it: VARIANT/TASK. Add /TRY for an earlier try.",
        ),
    ],
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Wait for it to start, and go on until it ends.")
    ] = False,
    review: Annotated[bool, typer.Option("--review", help="Of its latest review.")] = False,
    regrade: Annotated[bool, typer.Option("--regrade", help="Of its latest regrade.")] = False,
    list_files: Annotated[bool, typer.Option("--list", help="List the files of its evidence.")] = False,
    file: Annotated[
        str | None, typer.Option(metavar="PATH", help="Print one of those. Into a pipe it goes byte for byte.")
    ] = None,
) -> None:
    """Print what an attempt's agent and verifier wrote, live or finished.

    \b
      proctor logs nightly codex/bench/fix-slugify/2
      proctor logs nightly fix-slugify --follow
      proctor logs nightly fix-slugify --file agent/trajectory.json | jq .

    An attempt's whole name is VARIANT/BENCHMARK/TASK/NUMBER, and any of those parts will do if they fit only one
    attempt. The latest try is printed, unless you add /TRY to the whole name. Add /UID to RUN for an earlier run of
    that name.

    While the try runs, this is its Pod's log, with up to 5 MiB of the agent's output. Afterwards it is the agent's and
    the verifier's output in full, from the store, so the EvalRun may be gone. Colours are dropped, and other escape
    codes are spelled out. Only --file into a pipe gives the bytes as they are.
    """
    if review and regrade:
        raise typer.BadParameter("give one of them", param_hint="--review and --regrade")
    from proctor_api.plans.plan import FollowUpKind
    from proctor_cli.runs import attempt_logs
    from proctor_cli.runs.attempt_names import resolve
    from proctor_cli.runs.stored_runs import find_stored

    found = find_stored(run, wait=follow)
    kind = FollowUpKind.REVIEW if review else FollowUpKind.REGRADE if regrade else None
    work = attempt_logs.latest(found, resolve(found.plan, attempt), kind, follow=follow)
    if list_files:
        attempt_logs.list_files(found, work)
    elif file:
        attempt_logs.print_file(found, work, file)
    else:
        attempt_logs.show(found, work, follow=follow)
