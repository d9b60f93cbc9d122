"""Runs a folder of tasks once with one agent, for the sake of a file that each verifier leaves."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from proctor_api.clients.kube import Json
from proctor_api.errors import ProctorError
from proctor_api.ledger.records import Outcome
from proctor_api.resources.run_status import Phase
from proctor_cli.runs.attempt_list import Row, read_rows
from proctor_cli.runs.evalruns import EvalRun, edit
from proctor_cli.runs.stored_runs import find_stored
from proctor_cli.runs.waiting import Patience, command_for, wait_for_end
from proctor_cli.starting import applying
from proctor_cli.starting.submission import Request, compose
from proctor_cli.ui.output import Format

_STALL_SECONDS = 600


@dataclass(frozen=True)
class Errand:
    row: Row
    text: str | None  # of the file
    logs_command: str

    @property
    def was_tried(self) -> bool:
        """False if the cluster or the budget kept it from its chance."""
        return self.row.state in (Outcome.GRADED, Outcome.AGENT_ERROR, Outcome.VERIFIER_ERROR)


def _has_spent_its_budget(run: EvalRun) -> bool:
    stall, attempts = run.condition("Stalled"), run.status.attempts
    return bool(run.is_current and stall and stall.reason == "BudgetExhausted" and attempts and not attempts.active)


@contextmanager
def run_errands(
    folder: Path, file: str, spec: Json, *, variant: str | None = None
) -> Iterator[tuple[dict[str, Errand], float | None]]:
    """By task, and what they cost.

    The run's name follows from its tasks, and it stays until the block has ended, so an interruption loses nothing.
    """
    agents, variants = ([], [variant]) if variant else (["oracle"], [])
    submission = compose(Request(folder, agents=agents, variants=variants, spec=spec | {"attemptsPerTask": 1}))
    connection = submission.connection
    run = applying.start(submission, overwrite=False)
    run = wait_for_end(connection, run, Patience(stalled=_STALL_SECONDS), Format.TABLE, or_until=_has_spent_its_budget)
    if not run.has_ended:
        run = wait_for_end(connection, edit(connection, run, {"cancel": True}), Patience(), Format.TABLE)
    if run.status.phase == Phase.FAILED:
        raise ProctorError(f"EvalRun {run.name} failed. `{command_for('watch', run)}` says why. Then delete it.")
    stored, errands = find_stored(f"{run.namespace}/{run.name}/{run.uid}"), {}
    for row in read_rows(stored, list(stored.plan.attempts())):
        data = row.evidence and stored.store.get(f"{row.evidence.removeprefix(stored.store.url(''))}/verifier/{file}")
        text = data.decode(errors="replace") if data else None
        errands[row.task] = Errand(row, text, f"{command_for('logs', run)} {row.variant}/{row.task}/1")
    yield errands, run.status.spend_usd
    # Their evidence stays in the store.
    connection.api.request("DELETE", connection.path("EvalRun", run.name))
    connection.api.request("DELETE", connection.path("BenchmarkSuite", run.spec["suite"]))
