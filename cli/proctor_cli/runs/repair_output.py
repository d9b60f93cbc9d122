"""What `proctor retry` and `proctor regrade` do and say."""

from proctor_api.errors import ProctorError
from proctor_api.resources.run import RepairAction
from proctor_api.resources.run_status import Phase, RepairStatus
from proctor_api.wording import counted
from proctor_cli.runs.evalruns import EvalRun
from proctor_cli.runs.names import locate
from proctor_cli.runs.repairs import Request, request_repairs
from proctor_cli.runs.restoring import cancelled, restore
from proctor_cli.runs.stored_runs import find_stored
from proctor_cli.runs.waiting import Patience, finish, wait_for_end
from proctor_cli.ui.output import Format
from proctor_cli.ui.terminal import note

_WHY_SKIPPED = {
    RepairAction.REGRADE: "their tasks' verifiers need the agent's sandbox, which is gone",
    RepairAction.REVIEW: "they have no trajectory, or their judge is not there",
}


def repair(reference: str, requests: list[Request], patience: Patience | None, output: Format) -> None:
    connection, name, uid = locate(reference)
    found = connection.get("EvalRun", name)
    if found and uid in ("", (run := EvalRun(found)).uid, run.run_id.uid):
        _require_repairable(run)
        had_ended = run.has_ended
    else:
        run, had_ended = restore(find_stored(reference)), True
    run, names = request_repairs(connection, run, requests)
    note(
        f"evalrun/{run.name}: {' and '.join(names)} asked for"
        + ("" if had_ended else ", to begin once all else is done")
    )
    if run.spec.get("suspend"):
        note("The run is suspended, so nothing starts until `proctor resume`.")
    if patience:
        run = wait_for_end(connection, run, patience, output)
        done = {status.name: status for status in run.status.repairs or ()}
        for name, (action, _) in zip(names, requests, strict=True):
            if name not in done:
                raise ProctorError(f"The run ended without {name}. Upgrade the operator, or check who edits the spec.")
            note(account_of(action, done[name]))
    finish(run, output, has_waited=patience is not None)


def account_of(action: RepairAction, status: RepairStatus) -> str:
    why = _WHY_SKIPPED.get(action, "the run was cancelled")
    skipped = f" It had to leave {status.skipped:,}: {why}." if status.skipped else ""
    return f"{action} took up {counted(status.attempts, 'attempt')}.{skipped}"


def _require_repairable(run: EvalRun) -> None:
    if run.status.phase == Phase.CANCELLED:
        raise cancelled(run.name)
    if run.spec.get("cancel") and not run.has_ended:
        raise ProctorError(f"EvalRun {run.name} is being cancelled. Wait for that with `proctor watch {run.name}`.")
    if run.status.evidence is None and "restores" not in run.spec:
        raise ProctorError(f"EvalRun {run.name} has run nothing, so there is nothing to repair.")
