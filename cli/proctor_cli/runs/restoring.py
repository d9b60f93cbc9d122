"""Brings back the EvalRun of a run that was deleted, so that it can be repaired."""

from proctor_api.clients.kube import Json
from proctor_api.clients.store import read
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.ledger.controls import Controls
from proctor_api.plans.plan import Plan
from proctor_api.resources import API_VERSION
from proctor_api.resources.run import EvalRunSpec
from proctor_cli.runs.evalruns import STRICT, EvalRun, stated
from proctor_cli.runs.stored_runs import StoredRun
from proctor_cli.ui.terminal import note


def controls_of(found: StoredRun) -> Controls | None:
    """None for a run of 0.3.0 or before."""
    return read(found.store, layout.controls(found.plan.run), Controls)


def spec_of_stored(plan: Plan, controls: Controls | None) -> Json:
    fields = {"selection", *EvalRunSpec.model_fields} - {"variants", "attempts_per_task"}
    given = plan.model_dump(mode="json", exclude_defaults=True, include=fields)
    given |= controls.model_dump(mode="json", exclude_defaults=True, exclude={"format_version"}) if controls else {}
    if webhook := given.pop("webhook", None):
        given["gates"] = given.get("gates", {}) | {"webhook": webhook}
    is_usual = plan.attempts_per_task == plan.suite_attempts_per_task
    return stated(
        variants=[variant.name for variant in plan.variants],
        attemptsPerTask=None if is_usual else plan.attempts_per_task,
        tasks=given.pop("selection", None),
        **given,
    )


def cancelled(name: str) -> ProctorError:
    return ProctorError(f"{name} was cancelled, which is final. `proctor extend {name}` completes it in a new run.")


def restore(found: StoredRun) -> EvalRun:
    run, connection = found.plan.run, found.connection
    if found.store.exists(layout.cancellation(run)):
        raise cancelled(run.name)
    if not found.store.exists(layout.results(run)):
        raise ProctorError(f"{run.name} was deleted unfinished. `proctor extend {run.name}` completes it in a new run.")
    if connection.get("EvalRun", run.name):
        raise ProctorError(f"{run.name} is now the name of another run. Repair that one, or delete it first.")
    controls = controls_of(found)
    spec = spec_of_stored(found.plan, controls) | {"restores": run.uid}
    manifest = {"apiVersion": API_VERSION, "kind": "EvalRun", "metadata": {"name": run.name}, "spec": spec}
    restored = EvalRun(connection.api.request("POST", connection.path("EvalRun"), manifest, STRICT))
    note(f"evalrun/{run.name} restored from the store" + ("" if controls else ", which does not know its budget"))
    return restored
