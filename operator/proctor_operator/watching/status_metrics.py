"""The metrics of runs and schedules, read from their statuses at each scrape.

A status is derived from the ledger and outlives the operator. So these figures survive a restart, cost nothing between
scrapes, and go away with their resource. What was not measured has no series, rather than a 0.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from prometheus_client.metrics_core import Metric
from prometheus_client.registry import Collector
from pydantic import ValidationError

from proctor_api.clients.kube import Json
from proctor_api.resources.kinds import RUN, SCHEDULE
from proctor_api.resources.run_status import ENDED_PHASES, AttemptCounts, EvalRunStatus, Phase, VariantCounts
from proctor_api.resources.schedule import SCHEDULE_LABEL, EvalScheduleStatus
from proctor_operator.resource import Directory, Resource
from proctor_operator.watching.service import Service

ENDED_RUNS_SHOWN = 100

GAUGES = {
    "namespace_served": "1 while this operator holds the namespace's Lease and has listed its resources.",
    "run_phase": "1, for the run's phase and the reason of its Ready condition.",
    "run_attempts": "The planned attempts, each in exactly one state.",
    "run_tries": "Tries that have ended, by outcome and cause.",
    "run_discarded_tries": "Tries that were lost and do not count, so that their attempt is tried again.",
    "run_reviews": "Passes that need a review, by ruling.",
    "run_spend_usd": "What the budget counts as spent.",
    "run_variant_spend_usd": "A variant's part of that.",
    "run_budget_usd": "The run's budget.",
    "run_tokens": "Tokens of the tries that have ended, by type. The types do not overlap.",
    "run_setup_seconds": "The mean time from a Pod's creation to its agent's start.",
    "run_index": "The index of a scored run, from 0 to 1.",
    "run_index_bound": "The ends of the index's 95% interval.",
    "run_pass_at_1": "A benchmark's score in a scored run, from 0 to 1.",
    "run_publishable": "1 if a variant's result can be published, and otherwise 0.",
    "run_gate_verdict": "1, for the verdict of the run's gates.",
    "run_last_progress_timestamp_seconds": "When a try, review or regrade last ended, or else when the run began.",
    "run_finished_timestamp_seconds": "When the run ended.",
    "schedule_next_timestamp_seconds": "The first tick that has not had its run. Absent while suspended.",
    "schedule_last_timestamp_seconds": "The last tick that had its run.",
    "schedule_last_success_timestamp_seconds": "When a run last completed or was skipped, whatever its verdict.",
    "schedule_last_missed_timestamp_seconds": "When a tick was last given up.",
    "schedule_missed_ticks": "Ticks that have had no run.",
    "schedule_gate_verdict": "1, for the verdict of the newest run that has ended.",
    "schedule_stalled": "1 while the schedule needs a person, with the reason.",
}

logger = logging.getLogger(__name__)


class Reading(NamedTuple):
    gauge: str
    value: float | datetime | None
    labels: dict[str, str]


def _reading(gauge: str, value: float | datetime | None, **labels: str) -> Reading:
    return Reading(gauge, value, labels)


class StatusCollector(Collector):
    def __init__(self, services: Sequence[Service]) -> None:
        self._services = services

    def collect(self) -> Iterable[Metric]:
        families = {name: Metric(f"proctor_{name}", text, "gauge") for name, text in GAUGES.items()}
        for service in self._services:
            readings = [_reading("namespace_served", service.is_serving)]
            # An operator that stands by shows no runs, or a sum over both would count them twice.
            if service.dispatcher.is_started:
                readings += read_namespace(service.dispatcher.context.directory)
            for gauge, value, labels in readings:
                if value is not None:
                    number = value.timestamp() if isinstance(value, datetime) else float(value)
                    families[gauge].add_sample(f"proctor_{gauge}", {"namespace": service.namespace, **labels}, number)
        return families.values()


def read_namespace(directory: Directory) -> Iterator[Reading]:
    ended = sorted(
        (run for run in directory.all(RUN) if run.status.get("phase") in ENDED_PHASES),
        key=lambda run: (run.status.get("finishedAt") or "", run.name),
    )
    going = [run for run in directory.all(RUN) if run.status.get("phase") not in ENDED_PHASES]
    for run in [*going, *ended[-ENDED_RUNS_SHOWN:]]:
        schedule = run.body["metadata"].get("labels", {}).get(SCHEDULE_LABEL, "")
        yield from _labelled(run, _read_run(run), run=run.name, schedule=schedule)
    for each in directory.all(SCHEDULE):
        yield from _labelled(each, _read_schedule(each), schedule=each.name)


def _labelled(resource: Resource[Any], readings: Iterator[Reading], /, **labels: str) -> list[Reading]:
    try:
        return [reading._replace(labels=labels | reading.labels) for reading in readings]
    except (ValidationError, LookupError, TypeError) as error:
        logger.warning("%s has no metrics, since its status cannot be read: %r", resource, error)
        return []


def _read_run(run: Resource[Any]) -> Iterator[Reading]:
    status = EvalRunStatus.model_validate(run.status)
    reason = next((condition.reason for condition in status.conditions if condition.type == "Ready"), "")
    yield _reading("run_phase", 1, phase=status.phase or Phase.PENDING, reason=reason)
    yield _reading("run_spend_usd", status.spend_usd)
    yield _reading("run_budget_usd", (run.body["spec"].get("budget") or {}).get("usd"))
    created_at = datetime.fromisoformat(run.body["metadata"]["creationTimestamp"])
    yield _reading("run_last_progress_timestamp_seconds", status.last_record_at or status.started_at or created_at)
    if status.attempts:
        yield from _read_attempts(status.attempts)
    for ruling, count in status.reviews or ():
        yield _reading("run_reviews", count, ruling=ruling.title())
    for variant in status.variants or ():
        yield from _read_variant(variant)
    # A run that a repair has reopened still holds the results from before.
    if status.phase in ENDED_PHASES:
        yield _reading("run_finished_timestamp_seconds", status.finished_at)
        for result in status.results or ():
            yield from _read_scores(result)
        if status.gate:
            yield _reading("run_gate_verdict", 1, verdict=status.gate.verdict)


def _read_attempts(counts: AttemptCounts) -> Iterator[Reading]:
    states = {
        "Active": counts.active,
        "Graded": counts.graded,
        "AgentError": counts.agent_errors,
        "VerifierError": counts.verifier_errors,
        "InfrastructureError": counts.infrastructure_errors,
    }
    for state, count in (states | {"Queued": counts.planned - sum(states.values())}).items():
        yield _reading("run_attempts", count, state=state)
    yield _reading("run_discarded_tries", counts.discarded_tries)


def _read_variant(variant: VariantCounts) -> Iterator[Reading]:
    name = variant.name
    for tally in variant.tries:
        yield _reading("run_tries", tally.count, variant=name, outcome=tally.outcome, cause=tally.cause)
    for type_, count in variant.tokens.items():
        yield _reading("run_tokens", count, variant=name, type=type_.removesuffix("Tokens"))
    yield _reading("run_variant_spend_usd", variant.spend_usd, variant=name)
    if variant.timed_tries:
        yield _reading("run_setup_seconds", variant.setup_seconds / variant.timed_tries, variant=name)


def _read_scores(result: Json) -> Iterator[Reading]:
    name = result["name"]
    yield _reading("run_index", result["index"].get("value"), variant=name)
    yield _reading("run_publishable", result["publishable"], variant=name)
    for bound in ("low", "high"):
        yield _reading("run_index_bound", result["index"].get(bound), variant=name, bound=bound)
    for benchmark in result.get("benchmarks", ()):
        yield _reading("run_pass_at_1", benchmark["passAt1"].get("value"), variant=name, benchmark=benchmark["name"])


def _read_schedule(schedule: Resource[Any]) -> Iterator[Reading]:
    status = EvalScheduleStatus.model_validate(schedule.status)
    yield _reading("schedule_next_timestamp_seconds", status.next_schedule_time)
    yield _reading("schedule_last_timestamp_seconds", status.last_schedule_time)
    yield _reading("schedule_last_success_timestamp_seconds", status.last_successful_time)
    yield _reading("schedule_last_missed_timestamp_seconds", status.last_missed_time)
    yield _reading("schedule_missed_ticks", status.missed_ticks or 0)
    if status.last_run and status.last_run.verdict:
        yield _reading("schedule_gate_verdict", 1, verdict=status.last_run.verdict)
    for condition in status.conditions:
        if (condition.type, condition.status) == ("Stalled", "True"):
            yield _reading("schedule_stalled", 1, reason=condition.reason)
