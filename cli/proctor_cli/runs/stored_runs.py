"""Finds a run's evidence by the run's name, whether or not its EvalRun is still there."""

from dataclasses import dataclass

from proctor_api.clients.store import Store, read, require
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.plans.plan import Plan, RunId
from proctor_cli.cluster.connection import Connection
from proctor_cli.runs.evalruns import EvalRun, follow, require_run
from proctor_cli.runs.names import locate
from proctor_cli.ui.terminal import note, one_line


@dataclass(frozen=True)
class StoredRun:
    connection: Connection
    plan: Plan
    live: EvalRun | None  # None once it has been deleted

    @property
    def store(self) -> Store:
        return self.connection.store


def find_stored(reference: str, *, wait: bool = False) -> StoredRun:
    """NAME, NAMESPACE/NAME or NAMESPACE/NAME/UID. Of several runs that had a name, or with no name, the newest.

    With `wait`, a run that has yet to start is waited for.
    """
    connection, name, uid = locate(reference)
    found = connection.get("EvalRun", name)
    if found and uid in ("", found["metadata"]["uid"], RunId.of(found).uid):
        live = _once_started(connection, EvalRun(found)) if wait else EvalRun(found)
        if live.status.same_as:
            note(f"EvalRun {name} was skipped, since nothing had changed. {live.status.same_as} stands for it.")
            return find_stored(live.status.same_as.partition("/runs/")[2].rstrip("/"))
        if live.status.evidence is None:
            ready = live.condition("Ready")
            cause = f" {ready.message}" if ready else ""
            raise ProctorError(f"EvalRun {name} has not started.{cause} Follow it with `proctor watch {name}`.")
        return StoredRun(connection, require(connection.store, layout.plan(live.run_id), Plan), live)
    plans = [plan for plan in plans_named(connection, name) if uid in ("", plan.run.uid)]
    if not plans:
        require_run(connection, name)
        raise ProctorError(f"No run named {name} had the UID {uid}. Leave the UID out for the newest.")
    if len(plans) > 1:
        note(f"{len(plans)} runs had this name. Using the newest, {connection.namespace}/{name}/{plans[-1].run.uid}")
    return StoredRun(connection, plans[-1], None)


def _once_started(connection: Connection, run: EvalRun) -> EvalRun:
    told, states = None, follow(connection, run)
    while not ((run := next(states)).status.evidence or run.has_ended):
        if (ready := run.condition("Ready")) and ready.reason != told:
            told = ready.reason
            note(f"Waiting for the run to start. {told}: {one_line(ready.message)}")
    return run


def plans_named(connection: Connection, name: str) -> list[Plan]:
    """Oldest first."""
    store, prefix = connection.store, layout.run_folder(RunId(namespace=connection.namespace, name=name, uid=""))
    keys = [layout.plan(RunId(namespace=connection.namespace, name=name, uid=uid)) for uid in store.folders(prefix)]
    return sorted(filter(None, (read(store, key, Plan) for key in keys)), key=lambda plan: plan.created_at)
