"""Follows a run to its end, and says what it came to."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn, Self

import typer

from proctor_api.clients.kube import Json
from proctor_api.resources.gates import Verdict
from proctor_api.resources.run_status import Phase
from proctor_api.results.figures import Estimate
from proctor_api.wording import dollars, estimated, percent
from proctor_cli.cluster.connection import Connection
from proctor_cli.cluster.target import as_options
from proctor_cli.runs.evalruns import EvalRun, follow
from proctor_cli.runs.options import seconds_of
from proctor_cli.runs.progress_display import display
from proctor_cli.ui.exit_codes import ExitCode
from proctor_cli.ui.output import Format, print_data
from proctor_cli.ui.terminal import note, one_line, say
from proctor_scorer.tables.formats import Table, print_sections

_CODES = {Verdict.REGRESSED: ExitCode.REGRESSED, Verdict.INCONCLUSIVE: ExitCode.INCONCLUSIVE}


@dataclass(frozen=True)
class Patience:
    """In seconds. 0 is for ever."""

    in_all: float = 0
    stalled: float = 0

    @classmethod
    def of(cls, timeout: str, stall_timeout: str) -> Self:
        return cls(seconds_of(timeout), seconds_of(stall_timeout))


def wait_for_end(
    connection: Connection,
    run: EvalRun,
    patience: Patience,
    output: Format,
    or_until: Callable[[EvalRun], bool] = lambda _: False,
) -> EvalRun:
    began = moved = time.monotonic()
    states = follow(connection, run)
    try:
        with display(sys.stdout if output == Format.TABLE else sys.stderr) as show:
            while True:
                before, run = run.status.progress, next(states)
                show(run)
                if run.has_ended or or_until(run):
                    return run
                now = time.monotonic()
                # A stalled run has a Pod try again now and then, which is no progress.
                if not run.is_current or run.status.phase != Phase.STALLED or run.status.progress != before:
                    moved = now
                if cause := cause_to_give_up(run, patience, waited=now - began, stalled=now - moved):
                    break
    except KeyboardInterrupt:
        cause = None
    note(f"{cause or 'Interrupted.'}\nThe run is left as it is. To follow it again:\n  {command_for('watch', run)}")
    raise typer.Exit(ExitCode.GAVE_UP if cause else ExitCode.INTERRUPTED)


def cause_to_give_up(run: EvalRun, patience: Patience, *, waited: float, stalled: float) -> str | None:
    stall = run.condition("Stalled") if run.is_current else None
    if stall and patience.stalled and (stalled >= patience.stalled or stall.reason == "InvalidRun"):
        return f"It is stalled. {stall.reason}: {one_line(stall.message)}"
    return "The time of --timeout has passed." if patience.in_all and waited >= patience.in_all else None


def command_for(verb: str, run: EvalRun) -> str:
    return f"proctor {verb} {run.name}{as_options(run.namespace)}"


def exit_code_of(run: EvalRun) -> ExitCode:
    if run.status.phase in (Phase.FAILED, Phase.CANCELLED):
        return ExitCode.NOT_COMPLETED
    return _CODES.get(run.status.gate.verdict, ExitCode.DONE) if run.status.gate else ExitCode.DONE


def finish(run: EvalRun, output: Format, *, has_waited: bool) -> NoReturn:
    """How a command ends that has started, changed or followed a run."""
    if output != Format.TABLE:
        print_data(run.data, output)
    elif has_waited:
        print_outcome(run)
    else:
        say(_details(run) if run.has_ended else f"To follow it:\n  {command_for('watch', run)}")
    raise typer.Exit(exit_code_of(run) if has_waited else ExitCode.DONE)


def print_outcome(run: EvalRun) -> None:
    entries = run.status.results or []
    if entries:
        say("")
        headers = ("variant", "index", "95% interval", "spend", "publishable")
        print_sections([Table("Results", headers, [_row(entry) for entry in entries])])
    if answer := run.status.answer:
        say(one_line(answer.message))
    if gate := run.status.gate:
        say(f"Gate: {gate.verdict}. {one_line(gate.message)}")
    if entries or run.status.same_as:
        say(_details(run))


def _details(run: EvalRun) -> str:
    return f"For the results in full:\n  {command_for('results', run)}"


def _row(entry: Json) -> list[str]:
    index, spend = Estimate.model_validate(entry.get("estimate") or entry["index"]), entry.get("spend", {})
    interval = "n/a" if index.low is None else f"{percent(index.low)} to {percent(index.high)}"
    is_partial = bool(spend.get("triesWithoutCost") or spend.get("reviewsWithoutCost"))
    cost = "n/a" if spend.get("totalUsd") is None else "at least " * is_partial + dollars(spend["totalUsd"])
    score = estimated(index.value, is_estimate=bool(entry.get("estimate")))
    return [entry["name"], score, interval, cost, "yes" if entry["publishable"] else "no"]
