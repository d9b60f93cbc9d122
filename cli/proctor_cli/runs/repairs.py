"""Asks the operator for a repair, through spec.repairs, and waits for its result."""

import secrets
from datetime import UTC, datetime

from proctor_api.clients.kube import KubeError
from proctor_api.errors import ProctorError
from proctor_api.resources.run import REPAIR_LIMIT, RepairAction
from proctor_api.resources.run_status import Phase
from proctor_cli.cluster.connection import Connection
from proctor_cli.runs.evalruns import STRICT, EvalRun, follow, require_run
from proctor_cli.ui.terminal import note, one_line

type Request = tuple[RepairAction, bool]  # with the field `all`

_CONFLICTS = 20
_SCORED = (Phase.COMPLETE, Phase.FAILED)


def request_repairs(connection: Connection, run: EvalRun, requests: list[Request]) -> tuple[EvalRun, list[str]]:
    """The edited run, and the name of each repair. One that is still waiting is not asked for, and paid for, twice."""
    for _ in range(_CONFLICTS):
        # A Rescore under way may have read the store already. A Review may be stuck on a judge that was mended since,
        # and without `all` a second one takes only the passes that have no ruling.
        waiting = {
            (repair["action"], repair.get("all", False)): repair["name"]
            for repair in run.pending_repairs
            if repair["action"] not in (RepairAction.RESCORE, RepairAction.REVIEW) or repair.get("all")
        }
        names = [waiting.get(request) or _new_name(request[0]) for request in requests]
        added = [
            {"name": name, "action": action.value, "all": everything}
            for name, (action, everything) in zip(names, requests, strict=True)
            if name not in waiting.values()
        ]
        repairs = [*run.spec.get("repairs", ()), *added]
        if len(repairs) > REPAIR_LIMIT:
            raise ProctorError(
                f"EvalRun {run.name} has {REPAIR_LIMIT} repairs, which is the limit. "
                "Remove those that are done from spec.repairs: the store keeps them."
            )
        metadata = {"uid": run.uid, "resourceVersion": run.data["metadata"]["resourceVersion"]}
        # What cancelled an earlier repair would cancel this one too.
        goes_on = {"cancel": False} if run.spec.get("cancel") and run.status.phase in _SCORED else {}
        patch = {"metadata": metadata, "spec": {"repairs": repairs} | goes_on}
        try:
            return EvalRun(connection.api.request("PATCH", connection.path("EvalRun", run.name), patch, STRICT)), names
        except KubeError as error:
            if error.reason != "Conflict" or (now := require_run(connection, run.name)).uid != run.uid:
                raise
            run = now
    raise ProctorError(f"EvalRun {run.name} kept changing while it was edited. Try again.")


def rescore(connection: Connection, run: EvalRun, *, wait: bool = True) -> EvalRun:
    """Have the run scored again. Waiting ends when status.results and results.json are the new ones."""
    run, _ = request_repairs(connection, run, [(RepairAction.RESCORE, False)])
    if not wait:
        return run
    told = ""
    states = follow(connection, run)
    while not (run := next(states)).has_ended or run.pending_repairs:
        if (stalled := run.condition("Stalled")) and run.is_current and stalled.message != told:
            told = stalled.message
            note(f"Waiting. {stalled.reason}: {one_line(told)}")
    return run


def _new_name(action: RepairAction) -> str:
    """Never one that was used before, even if that has since been taken out of the spec."""
    return f"{action.lower()}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
