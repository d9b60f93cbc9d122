"""What the store keeps of a series of runs and of their gates. It outlives the EvalRuns."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from pydantic import Field

from proctor_api.base import Document, Model, digest_of
from proctor_api.clients.store import Objects, read, require
from proctor_api.ledger import layout
from proctor_api.ledger.reader import count_numbered
from proctor_api.plans.plan import Plan, RunId
from proctor_api.resources.gates import CheckResult, GateStatus, Regression, Verdict, Webhook
from proctor_api.resources.run import TaskSelection
from proctor_api.resources.variant import LATEST
from proctor_api.results.figures import Estimate

_READERS = 16
_CHECKS_IN_STATUS = 50


class SeriesVariant(Model):
    name: str
    digest: str
    index: Estimate
    cost_usd: float | None  # the mean of an attempt
    verdict: Verdict | None  # None if it had no gates
    is_sound: bool  # the run was not cancelled, and nearly all of this variant's attempts have a trustworthy score
    starts_baseline: bool = False  # it is Inconclusive only because there was nothing to compare it with
    # Its own scores decided how far it ran, so they are no fair sample of it, even where it ran to the end.
    could_stop: bool = False

    @property
    def is_good(self) -> bool:
        """Whether it may be part of a baseline. A run that passed nothing would only lower the bar."""
        has_passed = self.starts_baseline or self.verdict in (None, Verdict.PASSED)
        return self.is_sound and has_passed and self.index.value != 0 and not self.could_stop


class SeriesEntry(Document):
    """One scoring of one run. A run that is scored again to another result gets a further entry."""

    run: RunId
    started_at: datetime
    experiment_digest: str | None
    tasks_digest: str  # indexes with different ones do not measure the same thing
    verdict: Verdict | None
    variants: list[SeriesVariant]
    selection: TaskSelection = Field(default_factory=TaskSelection)
    task_count: int = 0

    def is_narrower_than(self, plan: Plan) -> bool:
        """By its choice of tasks, as a pilot is. A suite that has grown since does not make it so."""
        is_chosen = self.selection not in (plan.selection, TaskSelection())
        return is_chosen and self.task_count < sum(len(benchmark.tasks) for benchmark in plan.benchmarks)


class Baseline(Model):
    runs: list[RunId]  # none only if the series had no good run yet
    has_other_runs: bool = False  # the series had measured something before, whether or not that is pooled
    is_borrowed: bool = False  # the run is held against the series, and does not join it
    # By benchmark and task. It has only the tasks that are the same as in the run that is judged.
    scores: dict[str, dict[str, float]] = Field(default_factory=dict)
    differences: list[str] = Field(default_factory=list)  # the conditions in which that run differs

    def score_of(self, task: tuple[str, str]) -> float | None:
        return self.scores.get(task[0], {}).get(task[1])


class Baselines(Document):
    """baseline.json."""

    variants: dict[str, Baseline]


class GateReport(Document):
    """gate.json."""

    verdict: Verdict = Field(description="Regressed if any check is, else Inconclusive if any is, else Passed.")
    message: str = Field(description="The checks that decided it, in words.")
    checks: list[CheckResult] = Field(description="Every check of every gated variant, the worst first.")
    baselines: dict[str, list[RunId]] = Field(
        default_factory=dict,
        description="For each variant, the runs that made up its baseline, each with its `namespace`, `name` and "
        "`uid`.",
    )

    @property
    def status(self) -> GateStatus:
        return GateStatus(verdict=self.verdict, message=self.message, checks=self.checks[:_CHECKS_IN_STATUS])


class DeliveryHeading(Model):
    """What a webhook is told besides the verdict."""

    delivery_id: str = Field(
        description="A verdict may arrive twice, with the same value here and in the Proctor-Delivery header. A "
        "repair that changes the numbers is a new delivery."
    )
    text: str = Field(
        description="The run, the verdict and the message together, for chat services that take Slack's format."
    )
    format_version: int = Field(description="The version of this format.")
    run: RunId = Field(description="The run that was judged.")
    series: str | None = Field(description="The run's series, or null.")
    evidence: str | None = Field(description="The run's folder in the store.")
    index_summary: str | None = Field(description="Each variant's index, for people to read.")


class Delivery(Document):
    """What the operator asks of a webhook's Job."""

    id: str
    webhook: Webhook
    run: RunId
    series: str | None
    evidence: str | None
    index_summary: str | None
    gate: GateStatus


def pinned_run(evidence: str) -> RunId:
    namespace, name, uid = evidence.rstrip("/").split("/")[-3:]
    return RunId(namespace=namespace, name=name, uid=uid)


def experiment_digest(plan: Plan) -> str | None:
    """The same for two plans that would measure the same. None if an agent's version is not known until it runs."""
    agents = [*plan.variants, *plan.judges]
    if any(agent.version == LATEST for agent in agents):
        return None
    # A commit that leaves the tasks alone changes the origin, and nothing that an attempt meets.
    benchmarks = [item.model_dump(mode="json", exclude_defaults=True, exclude={"origin"}) for item in plan.benchmarks]
    conditions = {"attempts_per_task", "fit", "wall", "sandbox", "gates", "stop_when"}
    conditions |= {"runner_revision", "max_provider_wait_seconds"}
    # A corrected price may change a cost gate's verdict.
    is_costed = plan.gates is not None and plan.gates.max_cost_per_attempt_usd is not None
    models = {agent.name: agent.spec.model for agent in plan.variants if is_costed}
    return digest_of(
        {
            "agents": sorted((agent.name, agent.digest) for agent in agents),
            "benchmarks": benchmarks,
            "prices": {name: model.price.to_json_data() for name, model in models.items() if model and model.price},
            "conditions": plan.model_dump(mode="json", exclude_defaults=True, include=conditions),
        }
    )


def _length(store: Objects, namespace: str, series: str) -> int:
    return count_numbered(store, lambda number: layout.series_entry(namespace, series, number))


def read_series(store: Objects, namespace: str, series: str, last: int | None = None) -> list[SeriesEntry]:
    """Each run's newest entry, in the order in which the runs began. `last` reads only so many entries."""
    length = _length(store, namespace, series)
    first = 1 if last is None else max(1, length - last + 1)
    keys = [layout.series_entry(namespace, series, number) for number in range(first, length + 1)]
    with ThreadPoolExecutor(_READERS) as pool:
        newest = {entry.run.uid: entry for entry in pool.map(lambda key: read(store, key, SeriesEntry), keys) if entry}
    return sorted(newest.values(), key=lambda entry: entry.started_at)


def earlier_entries(store: Objects, plan: Plan, regression: Regression) -> list[SeriesEntry]:
    """Those that the run's baseline is chosen from."""
    return [
        entry
        for entry in read_series(store, plan.run.namespace, plan.against.series if plan.against else plan.series or "")
        if entry.started_at < plan.created_at and (regression.since is None or entry.started_at >= regression.since)
    ]


def good_runs(earlier: Sequence[SeriesEntry], plan: Plan, variant: str) -> set[RunId]:
    """A worse agent passes on a few tasks easily, so such runs set no bar for all."""
    return {
        entry.run
        for entry in earlier
        if not entry.is_narrower_than(plan) and any(item.name == variant and item.is_good for item in entry.variants)
    }


def baseline_variant(plan: Plan, regression: Regression, variant: str) -> str:
    """The name that a variant's counterpart has in the baseline's runs."""
    other = regression.pinned or plan.against
    return (other and other.variant) or variant


def append_to_series(store: Objects, series: str, entry: SeriesEntry) -> None:
    """Does nothing if the series says the same of this run already."""
    namespace = entry.run.namespace
    if entry in read_series(store, namespace, series):
        return
    number = _length(store, namespace, series) + 1
    while not store.create(key := layout.series_entry(namespace, series, number), entry.encode()):
        if require(store, key, SeriesEntry) == entry:
            return
        number += 1
