"""The run that `proctor extend` starts from."""

from dataclasses import replace
from datetime import UTC, datetime

from proctor_api.clients.kube import Json
from proctor_api.errors import ProctorError
from proctor_api.plans.plan import Plan
from proctor_api.resources.reuse import FROM_LIMIT, Reuse, ReusePolicy
from proctor_cli.runs.restoring import spec_of_plan
from proctor_cli.runs.stored_runs import find_stored
from proctor_cli.starting.objects import manifest
from proctor_cli.starting.submission import Request

# These were meant for the earlier run alone.
_DROPPED = ("cancel", "suspend", "repairs", "restores", "onlyWhenChanged", "stopWhen", "reuse")
_WHOLE_SUITE = "*"


def extending(reference: str, request: Request) -> Request:
    found = find_stored(reference)
    plan, earlier = found.plan, found.live.spec if found.live else spec_of_plan(found.plan)
    spec = {key: value for key, value in earlier.items() if key not in (*_DROPPED, "tasks")}
    spec["tasks"] = _tasks(plan, request.spec.get("tasks", {}))
    spec["reuse"] = _reuse(plan, earlier.get("reuse", {}), request.spec.get("reuse", {}))
    base = manifest("EvalRun", plan.run.name, spec)
    base["metadata"] |= {"namespace": plan.run.namespace, "uid": plan.run.uid}
    return replace(request, base=base, spec={key: value for key, value in request.spec.items() if key != "tasks"})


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


def _reuse(plan: Plan, before: Json, asked: Json) -> Json:
    reuse = {key: value for key, value in before.items() if value != ReusePolicy.NEVER}
    reuse["from"] = list(dict.fromkeys([plan.run.name, *reuse.get("from", ())]))[:FROM_LIMIT]
    settings, age = Reuse.model_validate(reuse), datetime.now(UTC) - plan.created_at
    if age > settings.age_limit and "maxAge" not in asked:
        raise ProctorError(
            f"{plan.run.name} began more than {settings.max_age} ago, so its attempts would be paid for again. "
            f"If its models have not changed since, give --max-age {age.days + 1}d."
        )
    return reuse
