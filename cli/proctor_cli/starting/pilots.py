"""Projects a run's cost from what the same variants cost in an earlier run."""

from collections.abc import Iterator

from proctor_api.base import Model
from proctor_api.clients.store import read
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.plans.plan import Plan
from proctor_api.plans.variants import PlannedVariant
from proctor_api.results.document import Results
from proctor_api.results.variants import VariantResult
from proctor_cli.cluster.connection import Connection
from proctor_cli.runs.evalruns import EvalRun
from proctor_cli.runs.stored_runs import find_stored

_RUNS_TRIED = 10


class Projection(Model):
    variant: str
    usd: float | None = None
    pilot: str | None = None
    pilot_attempts: int | None = None  # those with a known cost


def projections(connection: Connection, plan: Plan, pilot: str | None) -> list[Projection]:
    """For each variant that can cost anything, from the newest pilot that tells."""
    has_other_costs = any(
        benchmark.review or (benchmark.verifier and benchmark.verifier.model) for benchmark in plan.benchmarks
    )
    found = {each.name: Projection(variant=each.name) for each in plan.variants if each.spec.model or has_other_costs}
    for earlier, results in _named(pilot) if pilot else _recent(connection, plan):
        for variant in plan.variants:
            if variant.name in found and found[variant.name].usd is None:
                found[variant.name] = projected(plan, variant, earlier, results)
        if all(projection.usd is not None for projection in found.values()):
            break
    return list(found.values())


def projected(plan: Plan, variant: PlannedVariant, earlier: Plan, results: Results) -> Projection:
    """Benchmark by benchmark, since a pilot takes as many tasks from a small one as from a large one."""
    # The identity of the spec alone: `latest` may have been another version then.
    same = {
        each.name
        for each in earlier.variants
        if PlannedVariant.of("", each.spec).digest == PlannedVariant.of("", variant.spec).digest
    }
    result = next((result for result in results.variants if result.name in same), None)
    unknown = Projection(variant=variant.name)
    if result is None or not result.attempts:
        return unknown
    costs = {benchmark.name: benchmark.efficiency.cost_usd for benchmark in result.benchmarks}
    usd, measured = 0.0, 0
    for benchmark in (benchmark for benchmark in plan.benchmarks if benchmark.tasks):
        cost = costs.get(benchmark.name)
        if cost is None or (cost.mean is None and variant.spec.model):
            return unknown
        usd += len(benchmark.tasks) * plan.attempts_per_task * ((cost.mean or 0) + _other_costs(result))
        measured += cost.attempts
    return Projection(variant=variant.name, usd=round(usd, 6), pilot=earlier.run.name, pilot_attempts=measured)


def _other_costs(result: VariantResult) -> float:
    """For each attempt: of verifiers, reviews and discarded tries."""
    spend = result.spend
    return sum(filter(None, (spend.verifier_usd, spend.review_usd, spend.discarded_tries_usd))) / result.attempts


def _named(reference: str) -> Iterator[tuple[Plan, Results]]:
    pilot = find_stored(reference)
    results = read(pilot.store, layout.results(pilot.plan.run), Results)
    if results is None:
        raise ProctorError(f"The pilot {reference} has not been scored. Wait for it, or name another.")
    yield pilot.plan, results


def _recent(connection: Connection, plan: Plan) -> Iterator[tuple[Plan, Results]]:
    runs = [EvalRun(data) for data in connection.all("EvalRun") if data["spec"]["suite"] == plan.suite]
    runs.sort(key=lambda run: run.data["metadata"]["creationTimestamp"], reverse=True)
    for run in [run for run in runs if run.status.phase == "Complete"][:_RUNS_TRIED]:
        place = run.run_id
        earlier = read(connection.store, layout.plan(place), Plan)
        if earlier and (results := read(connection.store, layout.results(place), Results)):
            yield earlier, results
