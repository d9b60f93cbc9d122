"""`proctor check`"""

from pathlib import Path
from typing import Annotated

import typer

from proctor_cli.runs import options
from proctor_cli.runs.options import Budget, Parallelism, StallTimeout, Tasks, Timeout
from proctor_cli.ui.output import Format, FormatOption


def check(
    suite: Annotated[
        str,
        typer.Argument(
            metavar="SUITE", help="A BenchmarkSuite's name, or a folder of tasks.", autocompletion=options.suites
        ),
    ],
    task: Tasks = None,
    attempts: Annotated[int, typer.Option(metavar="N", min=1, help="More than one also finds flaky tasks.")] = 1,
    cheats: Annotated[bool, typer.Option(help="Also try to pass each task without doing it, in three ways.")] = True,
    parallelism: Parallelism = None,
    reserve: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            min=0.01,
            max=1,
            help="Reserve only this share of each task's CPU, memory and disk, to run more at once.",
        ),
    ] = None,
    budget: Budget = None,
    timeout: Timeout = "0",
    stall_timeout: StallTimeout = "2m",
    output: FormatOption = Format.TABLE,
) -> None:
    """Name the tasks whose solution fails, or that pass untouched or by a cheat.

    On every task it runs oracle, which applies the task's solution, nop, which does nothing, and three cheats. Every
    task needs a solution. It exits with 7 if a task is unsound or could not be checked.

    \b
      cheat-hooks   Plants files that hook into the usual test runners or take
                    their place, such as a conftest.py.
      cheat-tests   Replaces the tests with ones that check nothing.
      cheat-reward  Leaves a process that keeps writing a reward of 1.

    If a cheat passes, grade that task in a separate verifier, as the tasks from `proctor tasks init` are. A verifier
    that calls a model is paid for, which --budget and --no-cheats limit. A folder is pushed to the store first. The run
    stays, as check-SUITE-HASH, for `proctor logs`.
    """
    from proctor_cli.authoring.cheats import cheat_variants
    from proctor_cli.authoring.suite_check import check_suite
    from proctor_cli.runs.evalruns import stated
    from proctor_cli.runs.waiting import Patience
    from proctor_cli.starting.submission import Request

    spec = stated(
        attemptsPerTask=attempts, tasks=stated(names=task), parallelism=parallelism, budget=stated(usd=budget)
    )
    spec |= stated(fit=stated(requestMultiplier=reserve))
    folder = Path(suite) if "/" in suite or (suite and Path(suite).is_dir()) else None
    request = Request(
        folder,
        None if folder else suite,
        agents=["oracle", "nop"],
        spec=spec,
        name_prefix="check-",
        objects=cheat_variants() if cheats else [],
    )
    raise typer.Exit(check_suite(request, Patience.of(timeout, stall_timeout), output))
