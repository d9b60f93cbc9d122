"""Freezes a plan, as a pure function of the run's spec and of what was prepared for it."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from importlib.metadata import version

from proctor_api.plans.plan import RUNNER_REVISION, Plan, PlannedBenchmark, RunId, task_matches
from proctor_api.plans.prepared import PreparedBenchmark, PreparedSuite, PreparedTask
from proctor_api.plans.prices import PriceTable
from proctor_api.plans.sandboxes import EXTRA_CAPABILITIES, SandboxSettings
from proctor_api.plans.variants import PlannedVariant
from proctor_api.pods import pod_layout
from proctor_api.resources.run import EvalRunSpec, TaskSelection
from proctor_api.resources.variant import BUILT_IN_AGENTS, REFERENCE_AGENTS
from proctor_api.stopping.rule import question_problem
from proctor_operator.pods import gpus, sizing
from proctor_operator.settings import Settings
from proctor_operator.states import StalledError

MAX_ATTEMPTS = 200_000
_NAMES_SHOWN = 5


def make_plan(
    run: RunId,
    spec: EvalRunSpec,
    suite: PreparedSuite,
    variants: list[PlannedVariant],
    *,
    pull_secrets: list[str],
    settings: Settings,
    now: datetime,
    verifier_prices: dict[str, PriceTable] | None = None,
    judges: Sequence[PlannedVariant] = (),
) -> Plan:
    plan = Plan(
        run=run,
        created_at=now,
        proctor_version=version("proctor-operator"),
        runner_image=settings.image,
        runner_revision=RUNNER_REVISION,
        suite=spec.suite,
        suite_digest=suite.digest,
        suite_attempts_per_task=suite.attempts_per_task,
        attempts_per_task=spec.attempts_per_task or suite.attempts_per_task,
        benchmarks=[_choose_tasks(benchmark, spec) for benchmark in suite.benchmarks],
        variants=variants,
        judges=list(judges),
        max_tries=spec.max_tries,
        max_provider_wait_seconds=spec.max_provider_wait_seconds,
        selection=spec.tasks,
        fit=spec.fit,
        pod=spec.pod,
        pod_defaults=settings.pod_defaults,
        series=spec.series,
        against=spec.against,
        gates=spec.gates.checks if spec.gates else None,
        stop_when=spec.stop_when,
        verifier_prices=verifier_prices or {},
        image_pull_secrets=pull_secrets,
        wall=settings.wall,
        sandbox=settings.sandbox,
        may_reuse=True,
    )
    if problems := _problems(plan, suite):
        raise StalledError("InvalidRun", f"EvalRun {run.name}: {' '.join(problems)}")
    return plan


def _is_named(selection: TaskSelection, benchmark: str, task: str) -> bool:
    return not selection.names or any(task_matches(pattern, benchmark, task) for pattern in selection.names)


def _is_oversized(task: PreparedTask, spec: EvalRunSpec) -> bool:
    sandboxes = pod_layout.sandboxes_of(task).values()
    return spec.fit.skip_oversized and any(sizing.exceeds_caps(sandbox.needs, spec.fit) for sandbox in sandboxes)


def _choose_tasks(benchmark: PreparedBenchmark, spec: EvalRunSpec) -> PlannedBenchmark:
    named = [task for task in benchmark.tasks if _is_named(spec.tasks, benchmark.name, task.name)]
    fitting = [task for task in named if not _is_oversized(task, spec)]
    # Drawn by hash, so that the sample is the same in every release, and a larger one holds the smaller.
    drawn = sorted(fitting, key=lambda task: hashlib.sha256(f"{spec.tasks.seed}/{task.name}".encode()).digest())
    return PlannedBenchmark(
        **dict(benchmark) | {"tasks": sorted(drawn[: spec.tasks.sample], key=lambda task: task.name)},
        suite_tasks=len(benchmark.tasks),
        skipped_as_oversized=[task.name for task in named if _is_oversized(task, spec)],
    )


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


def _installs_itself(variant: PlannedVariant) -> bool:
    # Terminus 2 needs only tmux, which the task's image may have.
    return not (variant.kit or variant.image or variant.spec.agent.name in (*BUILT_IN_AGENTS, "terminus-2"))


def _problems(plan: Plan, suite: PreparedSuite) -> list[str]:
    problems = []
    offered = [(benchmark.name, task.name) for benchmark in suite.benchmarks for task in benchmark.tasks]
    tasks = {f"{benchmark.name}/{task.name}": task for benchmark in plan.benchmarks for task in benchmark.tasks}
    if unmatched := [name for name in plan.selection.names if not any(task_matches(name, *task) for task in offered)]:
        problems.append(
            f"spec.tasks.names: no task of BenchmarkSuite {plan.suite} matches {_listed(unmatched)}. "
            "Create a new EvalRun with the names of task folders."
        )
    elif not tasks:
        problems.append("spec.fit: every task needs more than the caps. Create a new EvalRun with higher ones.")
    if plan.attempt_count > MAX_ATTEMPTS:
        problems.append(
            f"spec.variants: this makes {plan.attempt_count} attempts, and a run holds {MAX_ATTEMPTS}. "
            "Spread the variants over several runs."
        )
    if plan.stop_when and not problems and (problem := question_problem(plan)):
        problems.append(problem)
    oracles = [variant.name for variant in plan.variants if variant.spec.agent.name == "oracle"]
    if oracles and (unsolved := [name for name, task in tasks.items() if not task.has_solution]):
        problems.append(
            f"spec.variants: {oracles[0]} runs solution/solve.sh, which {_listed(unsolved)} lacks. "
            "Add the solution, or exclude the task in the suite."
        )
    installing = [variant.name for variant in plan.variants if _installs_itself(variant)]
    if installing and (closed := [name for name, task in tasks.items() if task.closed_setup]):
        problems.append(
            f"spec.variants: the agent of {_listed(installing)} installs itself during set-up, when the network of "
            f"{_listed(closed)} is closed. Use an agent that has a kit or an image, move the task's restriction "
            "from [environment] to [agent] and [verifier], or exclude the task in the suite."
        )
    if not plan.wall.enabled and (walled := [name for name, task in tasks.items() if task.needs_wall]):
        problems.append(
            f"spec.suite: {_listed(walled)} must have a restricted network, and the wall is off. "
            "Set wall.enabled=true in the chart, or exclude the task in the suite."
        )
    return problems + unfit_judges(plan.judges) + _withheld(tasks, plan.sandbox)


def unfit_judges(judges: Sequence[PlannedVariant]) -> list[str]:
    """A judge has no network but the gateway."""
    remedy = "Give that AgentVariant another agent."
    problems = []
    for judge in judges:
        if judge.spec.agent.name in REFERENCE_AGENTS:
            problems.append(
                f"spec.suite: the judge {judge.name} is {judge.spec.agent.name}, which cannot read. {remedy}"
            )
        elif _installs_itself(judge) or (judge.spec.model and judge.spec.model.direct):
            why = "installs itself" if _installs_itself(judge) else "calls its model directly"
            problems.append(f"spec.suite: the judge {judge.name} {why}, and a review has no network. {remedy}")
    return problems


def _withheld(tasks: dict[str, PreparedTask], settings: SandboxSettings) -> list[str]:
    """What tasks need, and the chart does not give them."""
    needy: dict[str, list[str]] = {}
    for name, task in tasks.items():
        composed = [sandbox.compose for sandbox in pod_layout.sandboxes_of(task).values() if sandbox.compose]
        lacks = [
            f"the capability {capability}. Add it to sandbox.allowedCapabilities"
            for capability in EXTRA_CAPABILITIES
            if capability not in settings.allowed_capabilities
            and any(capability in each.added_capabilities for each in composed)
        ]
        if gpus.suitable_values(task, settings.gpus) == []:
            types = " or ".join(gpus.types_named(task))
            lacks.append(f"a node whose GPUs are of type {types}. Say which nodes those are in sandbox.gpus.types")
        for lack in lacks:
            needy.setdefault(lack, []).append(name)
    return [
        f"spec.suite: {_listed(names)} must have {lack} in the chart, or exclude the task in the suite."
        for lack, names in needy.items()
    ]


def unpriced_models(plan: Plan) -> list[str]:
    """Where the models are set whose cost a budget could not count."""
    variants = dict.fromkeys(variant.name for variant in (*plan.variants, *plan.judges) if variant.is_unpriced)
    places = [f"AgentVariant {name} (spec.model.price)" for name in variants]
    for index, benchmark in enumerate(plan.benchmarks):
        model, prices = benchmark.verifier and benchmark.verifier.model, plan.verifier_prices.get(benchmark.name)
        if model and benchmark.tasks and not (prices and prices.has_price(model.model_id)):
            places.append(f"BenchmarkSuite {plan.suite} (spec.benchmarks[{index}].verifier.model.price)")
    return places
