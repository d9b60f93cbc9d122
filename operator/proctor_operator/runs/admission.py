"""Looks at a plan before it is written: whether it can be kept and judged, and whether it is worth running."""

import asyncio

from proctor_api.clients.store import Bucket, read
from proctor_api.ledger import layout
from proctor_api.ledger.reader import read_stops
from proctor_api.ledger.stops import kept_by_variant
from proctor_api.plans.plan import Plan, task_matches
from proctor_api.resources.gates import Against, GateChecks, PinnedBaseline, Regression
from proctor_api.resources.run import EvalRunSpec
from proctor_api.resources.run_status import Phase
from proctor_api.results.series import (
    GateReport,
    SeriesEntry,
    baseline_variant,
    earlier_entries,
    experiment_digest,
    good_runs,
    pinned_run,
    read_series,
)
from proctor_api.wording import some_of
from proctor_operator.gates.keeper import skipped_state
from proctor_operator.reconciling.worker import Context
from proctor_operator.resource import Resource
from proctor_operator.states import NotReadyError, StalledError, timestamp

# An old run that is scored again gets a new entry, so the last entry need not be of the last run.
_ENTRIES_READ = 20
_NAMES_SHOWN = 5


async def admit(context: Context, run: Resource[EvalRunSpec], plan: Plan) -> None:
    """Raises NotReadyError, with the state to report, if the plan is not to be run."""
    store = context.store
    if await asyncio.to_thread(_ignores_conditions, store):
        raise StalledError(
            "StoreUnsafe",
            f"{run}: {store.url('')} ignores If-None-Match on a write, so a try could be paid for and counted twice. "
            "Give the chart a store that honours it, and the run starts.",
        )
    if plan.gates and (problems := await asyncio.to_thread(_problems, store, plan, plan.gates)):
        raise StalledError("InvalidGates", f"{run}: {' '.join(problems)}")
    if not run.spec.only_when_changed or not (same := await asyncio.to_thread(_same_as, store, plan)):
        return
    # Its verdict stands too, or running a pipeline again would turn a regression green.
    report = await asyncio.to_thread(read, store, layout.gate(same.run), GateReport)
    if plan.gates and report is None:
        return
    fields = {
        "phase": Phase.SKIPPED.value,
        "sameAs": store.url(layout.run_folder(same.run)),
        "finishedAt": timestamp(context.now()),
        "gate": report and report.status.to_json_data(),
    }
    raise NotReadyError(skipped_state(fields, run.spec.gates))


def _ignores_conditions(store: Bucket) -> bool:
    return all(store.create(layout.WRITE_PROBE, b"") for _ in range(2))


def _same_as(store: Bucket, plan: Plan) -> SeriesEntry | None:
    entries = read_series(store, plan.run.namespace, plan.series, _ENTRIES_READ) if plan.series else []
    if not entries or not all(variant.is_sound for variant in entries[-1].variants):
        return None
    digest = experiment_digest(plan)
    return entries[-1] if digest and digest == entries[-1].experiment_digest else None


def _problems(store: Bucket, plan: Plan, gates: GateChecks) -> list[str]:
    problems = []
    tasks = [(benchmark.name, task.name) for benchmark in plan.benchmarks for task in benchmark.tasks]
    if unmatched := [name for name in gates.must_pass if not any(task_matches(name, *task) for task in tasks)]:
        problems.append(
            f"spec.gates.mustPass: no task of this run matches {', '.join(unmatched[:_NAMES_SHOWN])}. "
            "Name task folders that spec.tasks selects."
        )
    gated = [variant for variant in plan.variants if variant.name in gates.variants or not gates.variants]
    if gates.max_cost_per_attempt_usd is not None and (unpriced := [v.name for v in gated if v.is_unpriced]):
        problems.append(
            f"spec.gates.maxCostPerAttemptUsd needs a price for the model of {', '.join(unpriced)}. "
            "Set spec.model.price in the AgentVariant; 0 is allowed."
        )
    if gates.regression and gates.regression.since and gates.regression.since > plan.created_at:
        problems.append(
            "spec.gates.regression.since lies in the future, so every run until then would pass uncompared. "
            "Give a time that has passed."
        )
    if gates.regression and gates.regression.pinned:
        problems += _pinning_problems(store, gates.regression.pinned, [variant.name for variant in gated])
    if gates.regression and plan.against:
        problems += _against_problems(store, plan, plan.against, gates.regression, [variant.name for variant in gated])
    return problems


def _against_problems(
    store: Bucket, plan: Plan, against: Against, regression: Regression, gated: list[str]
) -> list[str]:
    entries = earlier_entries(store, plan, regression)
    offered = {row.name for entry in entries for row in entry.variants if good_runs([entry], plan, row.name)}
    if not offered:
        return [
            f"spec.against: the series {against.series} has no good run in this namespace to compare with. "
            "Check its name, or let it run first."
        ]
    if lacking := sorted({baseline_variant(plan, regression, name) for name in gated} - offered):
        return [
            f"spec.against: the series {against.series} has no good run of {some_of(lacking)}. Set against.variant, "
            f"or give --against {against.series}:VARIANT, with one of: {some_of(sorted(offered))}."
        ]
    return []


def _pinning_problems(store: Bucket, pinned: PinnedBaseline, gated: list[str]) -> list[str]:
    run, field = pinned_run(pinned.evidence), "spec.gates.regression.pinned"
    plan = read(store, layout.plan(run), Plan)
    if plan is None or not store.exists(layout.results(run)):
        where = store.url(layout.run_folder(run))
        return [f"{field}: {where} holds no scored run. Name the status.evidence of one in this bucket."]
    offered = [variant.name for variant in plan.variants]
    wanted = [pinned.variant] if pinned.variant else gated
    if lacking := [name for name in wanted if name not in offered]:
        return [f"{field}: that run has no variant {lacking[0]}. Set pinned.variant to one of {', '.join(offered)}."]
    kept, size = kept_by_variant(read_stops(store, plan)), plan.attempt_count // len(offered)
    if stopped := [name for name in wanted if kept.get(name, size) < size]:
        return [f"{field}: that run stopped {stopped[0]} early. Complete it with `proctor extend`, and pin that run."]
    return []
