"""What a scrape shows of runs and schedules."""

from types import SimpleNamespace

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families

from proctor_api.ledger.records import Outcome
from proctor_api.resources.kinds import RUN, SCHEDULE
from proctor_api.resources.schedule import SCHEDULE_LABEL
from proctor_operator.resource import Directory, Resource
from proctor_operator.watching.status_metrics import ENDED_RUNS_SHOWN, StatusCollector
from tests.support.story import Story

MIDNIGHT, ITS_SECONDS = "2026-01-01T00:00:00Z", 1767225600
RESULT = {
    "name": "agent",
    "publishable": False,
    "index": {"value": 0.5, "low": 0.25, "high": 0.75},
    "benchmarks": [{"name": "ran", "passAt1": {"value": 0.0}}, {"name": "empty", "passAt1": {"value": None}}],
}


def resource(status, name="pilot", kind=RUN, labels=None, **spec):
    metadata = {"name": name, "uid": name, "creationTimestamp": MIDNIGHT, "labels": labels or {}}
    return Resource(kind, {"metadata": metadata, "spec": spec, "status": status})


def scrape(*resources, is_started=True):
    """Values by metric and label values, without the namespace."""
    directory, registry = Directory(), CollectorRegistry()
    for each in resources:
        directory.see(each)
    dispatcher = SimpleNamespace(is_started=is_started, context=SimpleNamespace(directory=directory))
    registry.register(StatusCollector([SimpleNamespace(namespace="", is_serving=is_started, dispatcher=dispatcher)]))
    samples = [
        s for family in text_string_to_metric_families(generate_latest(registry).decode()) for s in family.samples
    ]
    return {" ".join([s.name.removeprefix("proctor_"), *filter(None, s.labels.values())]): s.value for s in samples}


def only(values, prefix):
    return {key.removeprefix(f"{prefix} "): value for key, value in values.items() if key.startswith(f"{prefix} ")}


async def test_the_counts_are_the_ledgers_before_and_after_a_restart():
    story = Story("abcde", parallelism=3)
    await story.step()
    story.finish("a/1", spend_usd=1.5, usage={"input_tokens": 70}, timing={"setup_seconds": 4})
    story.finish("b/1", Outcome.VERIFIER_ERROR, cause="NoReward", spend_usd=0.25, timing={"setup_seconds": 8})
    story.evict("c/1")
    await story.step()
    values = scrape(resource(story.status, budget={"usd": 9}))

    assert {key: value for key, value in only(values, "run_attempts").items() if value} == {
        "pilot Queued": 1,
        "pilot Active": 2,
        "pilot Graded": 1,
        "pilot VerifierError": 1,
    }
    assert only(values, "run_tries") == {
        "Graded pilot agent": 1,
        "NoReward VerifierError pilot agent": 1,
        "Evicted InfrastructureError pilot agent": 1,
    }
    assert only(values, "run_tokens") == {"pilot input agent": 70}
    assert [values[f"run_{name} pilot"] for name in ("discarded_tries", "spend_usd", "budget_usd")] == [1, 1.75, 9]
    assert values["run_setup_seconds pilot agent"] == 6

    story.cluster.run["status"] = {}
    story.restart()
    await story.step(0)
    assert scrape(resource(story.status, budget={"usd": 9})) == values


def test_what_was_not_measured_has_no_series():
    assert scrape(resource({})) == {
        "namespace_served": 1,
        "run_phase Pending pilot": 1,
        "run_last_progress_timestamp_seconds pilot": ITS_SECONDS,
    }


def test_scores_and_verdict_are_shown_only_while_the_run_stands_ended():
    status = {"results": [RESULT], "gate": {"verdict": "Regressed", "message": ""}, "finishedAt": MIDNIGHT}
    reopened, ended = (
        scrape(resource(status | {"phase": phase}, labels={SCHEDULE_LABEL: "nightly"}))
        for phase in ("Running", "Complete")
    )
    assert {key: value for key, value in ended.items() if key not in reopened} == {
        "run_phase Complete pilot nightly": 1,
        "run_finished_timestamp_seconds pilot nightly": ITS_SECONDS,
        "run_index pilot nightly agent": 0.5,
        "run_index_bound low pilot nightly agent": 0.25,
        "run_index_bound high pilot nightly agent": 0.75,
        "run_publishable pilot nightly agent": 0,
        "run_pass_at_1 ran pilot nightly agent": 0,
        "run_gate_verdict pilot nightly Regressed": 1,
    }


def test_only_the_runs_that_ended_last_are_shown_beside_those_under_way():
    ended = [resource({"phase": "Complete", "finishedAt": f"{2200 - n}{MIDNIGHT[4:]}"}, f"run-{n}") for n in range(150)]
    shown = only(scrape(resource({"phase": "Running"}), *ended), "run_phase")
    assert set(shown) == {"Running pilot", *(f"Complete run-{n}" for n in range(ENDED_RUNS_SHOWN))}


def test_a_status_that_cannot_be_read_costs_only_its_own_series(caplog):
    damaged = [resource({"phase": "Unheard"}, "odd"), resource({"phase": "Complete", "results": [{}]}, "bare")]
    assert scrape(resource({}), *damaged) == scrape(resource({}))
    assert "EvalRun odd has no metrics" in caplog.text


def test_an_operator_that_stands_by_shows_no_run():
    assert scrape(resource({}), is_started=False) == {"namespace_served": 0}


def test_a_schedule_shows_its_ticks_and_its_last_verdict():
    stalled = {"type": "Stalled", "status": "True", "reason": "RunRefused", "message": "", "observedGeneration": 1}
    status = {
        "conditions": [stalled | {"lastTransitionTime": MIDNIGHT}],
        "lastScheduleTime": MIDNIGHT,
        "lastSuccessfulTime": "2026-01-01T00:00:01Z",
        "lastMissedTime": "2026-01-01T00:00:02Z",
        "nextScheduleTime": "2026-01-01T00:00:03Z",
        "missedTicks": 2,
        "lastRun": {"name": "run", "createdAt": MIDNIGHT, "phase": "Complete", "verdict": "Passed"},
    }
    assert scrape(resource(status, "nightly", SCHEDULE)) == {
        "namespace_served": 1,
        "schedule_last_timestamp_seconds nightly": ITS_SECONDS,
        "schedule_last_success_timestamp_seconds nightly": ITS_SECONDS + 1,
        "schedule_last_missed_timestamp_seconds nightly": ITS_SECONDS + 2,
        "schedule_next_timestamp_seconds nightly": ITS_SECONDS + 3,
        "schedule_missed_ticks nightly": 2,
        "schedule_gate_verdict nightly Passed": 1,
        "schedule_stalled RunRefused nightly": 1,
    }
