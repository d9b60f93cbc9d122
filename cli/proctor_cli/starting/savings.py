"""What a run would reuse, found with the operator's own search."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from proctor_api.base import Model
from proctor_api.ledger.catalog import read_catalog
from proctor_api.ledger.reused import NOT_REGRADED
from proctor_api.plans.plan import Plan
from proctor_api.plans.prepared import PreparedTask
from proctor_api.plans.variants import PlannedVariant
from proctor_api.resources.reuse import Reuse
from proctor_api.resources.run_status import is_paused_midway
from proctor_api.wording import counted, dollars, some_of
from proctor_cli.cluster.connection import Connection
from proctor_cli.runs.evalruns import EvalRun
from proctor_operator.reuse.choice import runs_to_take_from
from proctor_operator.reuse.earlier import EarlierRun
from proctor_operator.reuse.search import Search

_READERS = 16


class Savings(Model):
    attempts: int  # finished, and to be reused
    under_way: int  # to be waited for, and then reused
    regrades: int  # of `attempts`, those that a changed verifier grades again
    usd: float | None  # what `attempts` cost at the time
    by_run: dict[str, int]
    by_variant: dict[str, int]
    others: dict[str, int]  # the attempts that are to be run, by the reason


def savings_of(connection: Connection, plan: Plan, reuse: Reuse) -> Savings | None:
    """None if there is no run to take from."""
    store = connection.store
    runs = runs_to_take_from(reuse, plan.run.name, read_catalog(store, plan.run.namespace), plan.created_at)
    earlier = list(filter(None, (EarlierRun.read(store, run) for run in runs)))
    if not earlier:
        return None
    busy = {
        run.run_id
        for run in map(EvalRun, connection.all("EvalRun"))
        if run.status.phase == "Running"
        or (run.name in reuse.from_ and is_paused_midway(run.status.phase, run.status.progress))
    }
    plan = _as_last_prepared(plan, [run.plan for run in earlier])
    search = Search(store, plan, earlier, plan.created_at - reuse.age_limit, busy)
    with ThreadPoolExecutor(_READERS) as pool:
        found = list(pool.map(search.find, search.settings))
    attempts = [attempt for each in found for attempt in each.attempts]
    origins = [record.origin for attempt in attempts for record in attempt.history.records if record.origin]
    costs = [origin.spend_usd for origin in origins if origin.spend_usd is not None]
    return Savings(
        attempts=len(attempts),
        under_way=sum(each.awaited.total() for each in found),
        regrades=sum(attempt.deciding.cause == NOT_REGRADED and not attempt.regrades for attempt in attempts),
        usd=round(sum(costs), 6) if costs else None,
        by_run=Counter(attempt.deciding.kept_in(plan.run)[0].name for attempt in attempts),
        by_variant=Counter(attempt.deciding.variant for attempt in attempts),
        others=sum((each.reasons for each in found), Counter[str]()),
    )


def _as_last_prepared(plan: Plan, earlier: list[Plan]) -> Plan:
    """Only the cluster can pin images and install agents, so what is unchanged is taken to come out as it last did."""
    tasks = {(task.name, task.digest): task for old in earlier[::-1] for item in old.benchmarks for task in item.tasks}

    def task_of(ours: PreparedTask) -> PreparedTask:
        return tasks.get((ours.name, ours.digest), ours)

    def variant_of(ours: PlannedVariant) -> PlannedVariant:
        same = (variant for old in earlier for variant in old.variants if variant.spec == ours.spec)
        return next(same, ours).model_copy(update={"name": ours.name})

    # One that has an origin was prepared by the cluster.
    benchmarks = [
        item if item.origin else item.model_copy(update={"tasks": list(map(task_of, item.tasks))})
        for item in plan.benchmarks
    ]
    prepared = {"benchmarks": benchmarks, "variants": list(map(variant_of, plan.variants))}
    return Plan.model_validate({name: getattr(plan, name) for name in Plan.model_fields} | prepared)


def sentences(savings: Savings) -> list[str]:
    lines = ["No attempt will be reused."]
    if savings.attempts:
        saved = "" if savings.usd is None else f", which saves {dollars(savings.usd)}"
        lines = [
            f"{counted(savings.attempts, 'attempt')} will be reused from {some_of(savings.by_run)}{saved}.",
            "  That holds unless an image's tag, an agent's `latest` or a ConfigMap has changed since.",
        ]
    if savings.regrades:
        lines.append(f"  {savings.regrades:,} of them will be graded again from their saved work.")
    if savings.under_way:
        lines.append(f"  {savings.under_way:,} more are yet to be finished by another run, and will be waited for.")
    return lines + [f"  {count:,} will be run, because of {reason}." for reason, count in savings.others.items()]
