"""The run that `proctor extend` starts from."""

from dataclasses import replace
from datetime import UTC, datetime

from proctor_api.clients.kube import Json
from proctor_api.errors import ProctorError
from proctor_api.ledger.reused import read_all_reused
from proctor_api.plans.plan import Plan
from proctor_api.resources.reuse import FROM_LIMIT, Reuse, ReusePolicy
from proctor_api.resources.run_status import is_paused_midway
from proctor_cli.runs.restoring import controls_of, spec_of_stored
from proctor_cli.runs.stored_runs import StoredRun, find_stored
from proctor_cli.starting.objects import manifest
from proctor_cli.starting.submission import Request
from proctor_operator.runs.planning import unpriced_models

# These were meant for the earlier run alone.
_DROPPED = ("cancel", "suspend", "repairs", "restores", "onlyWhenChanged", "stopWhen", "reuse")
_WHOLE_SUITE = "*"


def extending(reference: str, request: Request) -> Request:
    found = find_stored(reference)
    live = found.live
    if live and is_paused_midway(live.status.phase, live.status.progress) and not live.spec.get("cancel"):
        raise ProctorError(
            f"{live.name} is {str(live.status.phase).lower()}, and would later pay for the same attempts again. "
            f"Let it go on first, or end it with `proctor cancel {live.name}`, which keeps what it has."
        )
    plan, earlier = found.plan, live.spec if live else _spec_of_deleted(found, request)
    spec = {key: value for key, value in earlier.items() if key not in (*_DROPPED, "tasks")}
    spec["tasks"] = _tasks(plan, request.spec.get("tasks", {}))
    spec["reuse"] = _reuse(found, earlier.get("reuse", {}), request.spec.get("reuse", {}))
    base = manifest("EvalRun", plan.run.name, spec)
    base["metadata"] |= {"namespace": plan.run.namespace, "uid": plan.run.uid}
    return replace(request, base=base, spec={key: value for key, value in request.spec.items() if key != "tasks"})


def _spec_of_deleted(found: StoredRun, request: Request) -> Json:
    plan, controls = found.plan, controls_of(found)
    may_have_had_one = any(variant.spec.model for variant in plan.variants) and not unpriced_models(plan)
    if controls is None and may_have_had_one and "budget" not in request.spec:
        raise ProctorError(
            f"{plan.run.name} was deleted, and the store does not know whether it had a budget. Give --budget USD."
        )
    return spec_of_stored(plan, controls)


def _tasks(plan: Plan, asked: Json) -> Json:
    before, added = plan.selection.model_dump(mode="json", exclude_defaults=True), asked.get("names", [])
    if not added:
        return before | asked
    if _WHOLE_SUITE in added or not (plan.selection.names or plan.selection.sample):
        names = []
    elif plan.selection.sample:
        names = [
            *(f"{benchmark.name}/{task.name}" for benchmark in plan.benchmarks for task in benchmark.tasks),
            *added,
        ]
    else:
        names = [*plan.selection.names, *added]
    return asked | {"names": list(dict.fromkeys(names))}


def _reuse(found: StoredRun, before: Json, asked: Json) -> Json:
    plan = found.plan
    reuse = {key: value for key, value in before.items() if value != ReusePolicy.NEVER}
    reuse["from"] = list(dict.fromkeys([plan.run.name, *reuse.get("from", ())]))[:FROM_LIMIT]
    # What it has reused is older than the run itself.
    ends = [history.tries[-1].finished_at for _, history in read_all_reused(found.store, plan)]
    settings, age = Reuse.model_validate(reuse), datetime.now(UTC) - min([plan.created_at, *ends])
    if age > settings.age_limit and "maxAge" not in asked:
        raise ProctorError(
            f"{plan.run.name} holds attempts older than {settings.max_age}, which would be paid for again. "
            f"If its models have not changed since, give --max-age {age.days + 1}d."
        )
    return reuse
