"""What `proctor run --dry-run` foresees. It plans the run, and builds its Pods, with the operator's own code."""

from datetime import UTC, datetime

from pydantic import Field

from proctor_api.base import Model
from proctor_api.clients.kube import Json, KubeError, path_of
from proctor_api.clients.store import require
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.mount_paths import SECRETS_FOLDER
from proctor_api.plans.plan import AttemptId, Plan, RunId, TryId
from proctor_api.plans.prepared import PreparedBenchmark, PreparedSuite, PreparedTask
from proctor_api.plans.variants import Kit, PlannedVariant
from proctor_api.resources.kinds import RUN
from proctor_api.resources.reuse import Reuse
from proctor_api.resources.run import EvalRunSpec
from proctor_api.resources.suite import Benchmark, BenchmarkSuiteSpec
from proctor_api.resources.variant import AgentVariantSpec
from proctor_api.wording import counted, dollars, some_of
from proctor_cli.cluster.connection import Connection
from proctor_cli.starting import nodes, savings
from proctor_cli.starting.changes import Change
from proctor_cli.starting.objects import name_of, spec_of
from proctor_cli.starting.pilots import Projection, projections
from proctor_cli.starting.submission import Submission
from proctor_operator.pods.attempt import build_attempt_pod
from proctor_operator.resource import Resource
from proctor_operator.runs.planning import make_plan
from proctor_operator.settings import Settings
from proctor_operator.states import StalledError
from proctor_runner.kits.recipes import RECIPES

_AS_GIVEN = ("name", "weight", "scoring", "verifier", "secrets", "review")
_FUTURE_KIT = Kit(digest="", unpacked_bytes=0, architecture="", revision=0, packages=[])


class Unschedulable(Model):
    task: str  # BENCHMARK/TASK
    reason: str


class Forecast(Model):
    tasks: int
    variants: int
    attempts_per_task: int
    attempts: int
    unschedulable: list[Unschedulable] | None  # None when the nodes may not be listed
    costs: list[Projection] = Field(default_factory=list)
    cost_usd: float | None  # None unless every variant's is known
    budget_usd: float | None
    may_stop_early: bool = False
    reuse: savings.Savings | None = None


def forecast_of(submission: Submission, pilot: str | None) -> Forecast:
    connection = submission.connection
    spec = EvalRunSpec.model_validate(submission.run["spec"])
    settings = Settings.model_validate(connection.release.settings)
    run = RunId(namespace=connection.namespace, name=name_of(submission.run), uid="")
    suite, variants = _suite(submission, spec.suite), [_variant(submission, name) for name in spec.variants]
    try:
        plan = make_plan(run, spec, suite, variants, pull_secrets=[], settings=settings, now=datetime.now(UTC))
    except StalledError as error:
        raise ProctorError(str(error)) from None
    saved = savings.savings_of(connection, plan, spec.reuse or Reuse())
    costs = [_without_reused(cost, plan, saved) for cost in projections(connection, plan, pilot)]
    known = [cost.usd for cost in costs if cost.usd is not None]
    return Forecast(
        tasks=sum(len(benchmark.tasks) for benchmark in plan.benchmarks),
        variants=len(plan.variants),
        attempts_per_task=plan.attempts_per_task,
        attempts=plan.attempt_count,
        unschedulable=_unschedulable(submission, plan, settings),
        costs=costs,
        cost_usd=round(sum(known), 6) if len(known) == len(costs) else None,
        budget_usd=spec.budget.usd if spec.budget else None,
        may_stop_early=spec.stop_when is not None,
        reuse=saved,
    )


def _without_reused(cost: Projection, plan: Plan, saved: savings.Savings | None) -> Projection:
    if saved is None:
        return cost
    share = 1 - saved.by_variant.get(cost.variant, 0) * len(plan.variants) / plan.attempt_count
    return cost.model_copy(update={"usd": cost.usd and round(cost.usd * share, 6) if share else 0})


def sentences(forecast: Forecast) -> list[str]:
    factors = counted(forecast.tasks, "task"), counted(forecast.variants, "variant"), forecast.attempts_per_task
    lines = [f"{counted(forecast.attempts, 'attempt')}: {' x '.join(map(str, factors))} each."]
    if forecast.may_stop_early:
        lines.append("That is the most, as is any cost below: the run stops once its question is answered.")
    if forecast.unschedulable is None:
        lines.append("You may not list nodes, so whether the tasks fit is not known.")
    elif not forecast.unschedulable:
        lines.append("Every task fits on a node.")
    else:
        lines.append(f"{counted(len(forecast.unschedulable), 'task')} cannot be scheduled on today's nodes:")
        for reason in dict.fromkeys(each.reason for each in forecast.unschedulable):
            lines.append(
                f"  {some_of(each.task for each in forecast.unschedulable if each.reason == reason)}: {reason}"
            )
        lines.append("  Add nodes, or set spec.fit, unless an autoscaler will bring larger ones.")
    return lines + (savings.sentences(forecast.reuse) if forecast.reuse else []) + _cost_sentences(forecast)


def _cost_sentences(forecast: Forecast) -> list[str]:
    if not forecast.costs:
        return ["No model is called."]
    total = forecast.cost_usd
    lines = ["The cost is not known." if total is None else f"Projected cost: about {dollars(total)}."]
    for cost in forecast.costs:
        basis = f"from {counted(cost.pilot_attempts or 0, 'attempt')} of {cost.pilot}" if cost.pilot else "all reused"
        lines.append(f"  {cost.variant}: {'no pilot' if cost.usd is None else f'{dollars(cost.usd)}, {basis}'}")
    if total is None:
        lines.append("  Run a pilot first, with --sample 5 --attempts 1, or name one with --pilot.")
    elif forecast.budget_usd is not None and total > forecast.budget_usd:
        lines.append(f"  The budget of {dollars(forecast.budget_usd)} would stop the run before its end.")
    return lines


def _named(submission: Submission, kind: str, name: str) -> Json:
    return submission.find(kind, name) or submission.connection.require(kind, name)


def _variant(submission: Submission, name: str) -> PlannedVariant:
    spec = spec_of(AgentVariantSpec, _named(submission, "AgentVariant", name))
    return PlannedVariant.of(
        name, spec, kit=_FUTURE_KIT if spec.agent.name in RECIPES else None, image=spec.agent.image
    )


def _suite(submission: Submission, name: str) -> PreparedSuite:
    """As the cluster last prepared it, or else from its sources."""
    connection, wanted = submission.connection, _named(submission, "BenchmarkSuite", name)
    live = None if submission.folder else connection.get("BenchmarkSuite", name)
    if live and not Change(wanted, live).differences:
        status = live.get("status", {})
        is_ready = any((each["type"], each["status"]) == ("Ready", "True") for each in status.get("conditions", ()))
        if is_ready and status["observedGeneration"] == live["metadata"]["generation"]:
            return require(connection.store, layout.prepared_suite(status["digest"]), PreparedSuite)
    spec = spec_of(BenchmarkSuiteSpec, wanted)
    benchmarks = [
        PreparedBenchmark(
            **{field: getattr(benchmark, field) for field in _AS_GIVEN},
            origin="",
            tasks=submission.folder.tasks if submission.folder else _fetched(connection, name, benchmark),
        )
        for benchmark in spec.benchmarks
    ]
    return PreparedSuite(attempts_per_task=spec.attempts_per_task, benchmarks=benchmarks)


def _fetched(connection: Connection, suite: str, benchmark: Benchmark) -> list[PreparedTask]:
    from proctor_runner.tasks import read_benchmark  # loads Harbor

    read = read_benchmark(benchmark, SECRETS_FOLDER, lambda: connection.store)
    where = f"BenchmarkSuite {suite}, benchmark {benchmark.name}"
    problems = [f"{where}: {problem}" for problem in read.problems]
    if problems and not read.origin:
        problems.append("If only the cluster can fetch it, apply the suite first, and wait until it is Ready.")
    problems += [f'{where}: task "{task.name}": {problem}' for task in read.tasks for problem in task.problems]
    if problems:
        raise ProctorError("\n".join(problems))
    return [each.task for each in read.tasks if each.task]


def _unschedulable(submission: Submission, plan: Plan, settings: Settings) -> list[Unschedulable] | None:
    try:
        known = list(submission.connection.api.items(path_of("nodes")))
    except KubeError as error:
        if error.status == 403:
            return None
        raise
    owner = Resource(RUN, submission.run | {"metadata": plan.run.to_json_data()})
    found = []
    for benchmark in plan.benchmarks:
        for task in benchmark.tasks:
            first = TryId(AttemptId(plan.variants[0].name, benchmark.name, task.name, 1), 1)
            pod = build_attempt_pod(plan, first, owner=owner, settings=settings, now=plan.created_at)
            if reason := nodes.obstacle(pod["spec"], known):
                found.append(Unschedulable(task=f"{benchmark.name}/{task.name}", reason=reason))
    return found
