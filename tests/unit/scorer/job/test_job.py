import json
import subprocess
import sys

import pytest

from proctor_api.clients import kube
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.ledger.records import Outcome, Timing, Usage
from proctor_api.plans.plan import AttemptId
from proctor_api.resources.run import Fit
from proctor_api.resources.suite import Exclusion, Review
from proctor_scorer import __main__ as entry
from proctor_scorer.job.status import status_of
from proctor_scorer.job.writing import write_status
from proctor_scorer.tables.ranking import sections_of
from tests.support.builders import RUN, a_benchmark, a_plan, a_record, a_task
from tests.support.store import MemoryStore
from tests.unit.scorer.samples import stored, write_results

LOST = Outcome.INFRASTRUCTURE_ERROR


def results_of(plan, records=None):
    return write_results(stored(plan, map(a_record, plan.attempts()) if records is None else records), plan.run)


def at(task, number=1, benchmark="bench"):
    return AttemptId("agent", benchmark, task, number)


def test_the_index_weighs_benchmarks_equally_and_efficiency_is_pooled():
    plan = a_plan([a_benchmark("big", "abc"), a_benchmark("small", "d")], attempts=2)
    rewards = {"a": (1, 1), "b": (1, 0), "c": (0, 0.9), "d": (1, 1)}
    records = [
        a_record(
            attempt,
            reward=rewards[attempt.task][attempt.number - 1],
            usage=Usage(cost_usd=9 if attempt.task == "d" else 1),
            timing=Timing(agent_seconds=30 if attempt.task == "a" else None),
        )
        for attempt in plan.attempts()
    ]
    store = stored(plan, records)
    write_results(store, RUN)
    (row,) = json.loads(store.get(layout.results(RUN)))["variants"]
    assert [
        (item["name"], item["tasks"], item["attempts"], item["passAt1"]["value"]) for item in row["benchmarks"]
    ] == [
        ("big", 3, 6, 0.5),
        ("small", 1, 2, 1),
    ]
    assert row["index"]["value"] == 0.75
    assert row["efficiency"]["costUsd"] == {"mean": 3, "attempts": 8}
    assert row["efficiency"]["costPerSolvedTaskUsd"] == {"mean": 4.8, "attempts": 8}
    assert row["efficiency"]["agentSeconds"] == {"mean": 30, "attempts": 2}
    assert row["efficiency"]["inputTokens"] == {"mean": None, "attempts": 0}
    assert row["benchmarks"][1]["efficiency"]["costUsd"] == {"mean": 9, "attempts": 2}
    assert row["reliability"] == {"everyTime": 0.5, "atLeastOnce": 0.75, "sometimes": 0.25}
    assert (row["publishable"], row["unpublishableReasons"], row["rank"]) == (True, [], None)


def test_waits_for_a_provider_are_shown_and_the_longest_is_named():
    def shown(results):
        return "Provider wait" in str(sections_of(results))

    plan, waits = a_plan([a_benchmark(tasks="abc")]), {"a": 0, "b": 75, "c": 15}
    results = results_of(plan, [a_record(at(task), timing=Timing(provider_wait_seconds=waits[task])) for task in waits])
    (row,) = results.variants
    assert (row.efficiency.provider_wait_seconds.mean, row.publishable) == (30, True)
    assert "2 attempts waited for a provider" in results.model_dump_json()
    assert "75.0 s, in bench/b/1." in str(sections_of(results))
    assert (shown(results), shown(results_of(plan))) == (True, False)


def test_a_discarded_try_is_spend_but_not_cost_per_attempt():
    records = [a_record(at("task"), 1, LOST, usage=Usage(cost_usd=5)), a_record(at("task"), 2, usage=Usage(cost_usd=1))]
    (row,) = results_of(a_plan(), records).variants
    assert (row.index.value, row.efficiency.cost_usd.mean, row.publishable) == (1, 1, True)
    assert (row.spend.total_usd, row.spend.discarded_tries_usd) == (6, 5)
    assert [(tally.outcome, tally.cause, tally.count) for tally in row.discarded_tries] == [(LOST, "SomeCause", 1)]


def test_a_judge_and_a_partly_priced_try_are_spend_too():
    records = [
        a_record(at("a"), usage=Usage(cost_usd=1), verifier_usage=Usage(cost_usd=2), spend_usd=3),
        a_record(at("b"), spend_usd=4),
        a_record(at("c"), spend_usd=0),
    ]
    (row,) = results_of(a_plan([a_benchmark(tasks="abc")]), records).variants
    assert row.efficiency.cost_usd.model_dump() == {"mean": 1, "attempts": 1}
    assert (row.spend.total_usd, row.spend.verifier_usd, row.spend.tries_without_cost) == (7, 2, 2)
    assert results_of(a_plan([a_benchmark(tasks="c")]), records).variants[0].spend.total_usd is None


def test_a_stand_in_is_not_reported_as_spend():
    records = [a_record(at("a"), spend_usd=5, stand_in_usd=4), a_record(at("b"), spend_usd=2, stand_in_usd=2)]
    assert results_of(a_plan([a_benchmark(tasks="ab")]), records).variants[0].spend.total_usd == 1
    assert results_of(a_plan([a_benchmark(tasks="b")]), records[1:]).variants[0].spend.total_usd is None


def test_a_pass_without_its_evidence_stands_but_is_not_publishable():
    (row,) = results_of(a_plan(), [a_record(at("task"), evidence_complete=False)]).variants
    assert row.index.value == 1
    assert row.unpublishable_reasons == ["The evidence of 1 attempt was not uploaded in full: bench/task/1."]


def test_every_kind_of_zero_stays_in_the_denominator_with_its_cause():
    records = [
        a_record(at("a"), agent_ending="TimedOut"),
        a_record(at("b"), reward=0, agent_ending="TimedOut"),
        a_record(at("c"), reward=0),
        a_record(at("d"), outcome=Outcome.AGENT_ERROR, cause="OutOfMemory"),
        a_record(at("e"), outcome=Outcome.VERIFIER_ERROR, cause="NoReward"),
        *(a_record(at("f"), number, LOST, cause="Evicted") for number in (1, 2, 3)),
        a_record(at("g"), 1, Outcome.CONFIGURATION_ERROR, cause="WrongKey"),
    ]
    results = results_of(a_plan([a_benchmark(tasks="abcdefgh")]), records)
    (row,) = results.variants
    assert row.index.value == 1 / 8
    causes = ["AgentTimedOut", "Evicted", "Failed", "NoRecord", "NoReward", "OutOfMemory", "WrongKey"]
    assert sorted((tally.cause, tally.count) for tally in row.zeros) == [(cause, 1) for cause in causes]
    assert [(tally.cause, tally.count) for tally in row.discarded_tries] == [("Evicted", 2)]
    assert [problem.attempt for problem in results.problems] == ["bench/g/1", "bench/h/1"]
    assert "2 of 8 attempts: bench/g/1, bench/h/1" in row.unpublishable_reasons[0]
    assert "4 of 8 attempts (50.0%)" in row.unpublishable_reasons[1]
    assert row.rank is None


@pytest.mark.parametrize(("attempts", "publishable"), [(50, False), (51, True)])
def test_errors_must_stay_under_two_percent(attempts, publishable):
    plan = a_plan(attempts=attempts)
    first, *rest = plan.attempts()
    (row,) = results_of(plan, [a_record(first, outcome=Outcome.VERIFIER_ERROR), *map(a_record, rest)]).variants
    assert row.publishable is publishable


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"benchmarks": [a_benchmark(suite_tasks=66)]}, "Only 1 of 66 tasks ran."),
        ({"suite_attempts_per_task": 3}, "asks for 3 attempts at each task, and this has 1."),
        ({"fit": Fit(timeout_multiplier=2)}, "timeouts were multiplied by 2."),
        ({"fit": Fit(limit_multiplier=1.5)}, "limits were multiplied by 1.5."),
        ({"benchmarks": [a_benchmark(review=Review(agent_variant="judge"))]}, "requires a reward-hacking review"),
    ],
)
def test_a_suite_that_did_not_run_whole_and_unaltered_is_shown_but_not_ranked(fields, reason):
    (row,) = results_of(a_plan(**fields)).variants
    assert (row.index.value, row.publishable, row.rank) == (1, False, None)
    (given,) = row.unpublishable_reasons
    assert reason in given


@pytest.mark.parametrize(("cap", "publishable"), [(7, False), (8, True)])
def test_a_cap_alters_the_suite_only_where_it_bites(cap, publishable):
    task = a_task(main=a_task().main.model_dump() | {"needs": {"cpus": 8}})
    (row,) = results_of(a_plan([a_benchmark(tasks=[task])], fit=Fit(max_cpus=cap))).variants
    assert row.publishable is publishable
    assert f"maxCpus={cap}" in row.notes[0]


def test_the_method_is_disclosed():
    excluded = [Exclusion(task="flaky", reason="It depends on the date.")]
    plan = a_plan([a_benchmark(excluded=excluded, skipped_as_oversized=["huge"], suite_tasks=2)])
    results = results_of(plan)
    method = results.sources[0].run
    assert (method.id, method.suite_digest) == (RUN, "digest-of-suite")
    assert (method.benchmarks[0].excluded, method.benchmarks[0].skipped_as_oversized) == (excluded, ["huge"])
    assert (results.variants[0].digest, results.variants[0].agent) == (plan.variants[0].digest, "nop")
    assert status_of(results)["indexSummary"] == "agent=100.0% (1 of 2 tasks)"


def test_the_source_of_usage_and_the_records_warnings_are_disclosed():
    records = [
        a_record(at("a"), usage_source="Gateway", warnings=["A reply was cut."]),
        a_record(at("b"), usage_source="Trajectory"),
    ]
    assert results_of(a_plan([a_benchmark(tasks="ab")]), records).variants[0].usage_source == "Mixed"
    (row,) = results_of(a_plan([a_benchmark(tasks="a")]), records).variants
    assert row.usage_source == "Gateway"
    assert row.notes == ["There are warnings in the records of 1 attempt. The commonest: A reply was cut."]


def test_there_is_no_index_when_a_benchmark_has_no_task():
    results = results_of(a_plan([a_benchmark("ran"), a_benchmark("left-out", tasks=(), suite_tasks=4)]))
    (row,) = results.variants
    assert row.index.value is None
    assert [benchmark.pass_at_1.value for benchmark in row.benchmarks] == [1, None]
    assert "There is no index, because no task ran of left-out." in row.unpublishable_reasons
    assert status_of(results)["indexSummary"] == "none: 1 of 2 benchmarks ran"


class RecordingCluster:
    def __init__(self, error=None):
        self.requests, self.error = [], error

    async def request(self, method, path, body=None):
        if self.error:
            raise self.error
        self.requests.append((method, path, body))
        return {}


async def test_running_twice_writes_the_same_and_the_status_holds_the_variants():
    plan = a_plan(variants=("nop", "oracle"))
    store = stored(plan, [a_record(attempt, reward=int(attempt.variant == "oracle")) for attempt in plan.attempts()])
    cluster = RecordingCluster()
    await write_status(cluster, RUN, write_results(store, RUN))
    objects = dict(store.objects)
    await write_status(cluster, RUN, write_results(store, RUN))
    assert store.objects == objects
    first, second = cluster.requests
    assert first == second
    assert first[1].endswith("/namespaces/evals/evalruns/nightly/status")
    assert {step["path"]: step["value"] for step in first[2]} == {
        "/metadata/uid": RUN.uid,
        "/status/results": json.loads(objects[layout.results(RUN)])["variants"],
        "/status/indexSummary": "oracle=100.0% nop=0.0%",
    }


async def test_a_refused_status_says_what_to_check():
    with pytest.raises(ProctorError, match=r"evals/nightly is not: Forbidden\. Check"):
        await write_status(RecordingCluster(kube.KubeError(403, "", "Forbidden.")), RUN, results_of(a_plan()))


@pytest.mark.parametrize(("variants", "benchmarks", "keeps_benchmarks"), [(25, 3, True), (50, 50, False)])
def test_the_status_stays_small_with_the_longest_names(variants, benchmarks, keeps_benchmarks):
    plan = a_plan(
        [a_benchmark(f"{number:b>63}") for number in range(benchmarks)],
        [f"{number:v>63}" for number in range(variants)],
    )
    usage = Usage(cost_usd=1 / 3, input_tokens=123456, cache_read_tokens=7654321, output_tokens=12345)
    status = status_of(results_of(plan, [a_record(attempt, usage=usage) for attempt in plan.attempts()]))
    assert len(json.dumps(status, separators=(",", ":"))) < 100_000
    assert len(status["indexSummary"]) < 200
    assert status["indexSummary"].endswith(f" and {variants - 2} more")
    for row in status["results"]:
        assert (row["abridged"], row["index"]["value"], row["rank"], row["publishable"]) == (True, 1, 1, True)
        assert ("benchmarks" in row) is keeps_benchmarks


def test_an_error_goes_to_the_termination_log(tmp_path, monkeypatch):
    log = tmp_path / "termination-log"
    log.touch()
    monkeypatch.setattr(entry, "TERMINATION_LOG", log)
    monkeypatch.setattr(entry, "Store", lambda settings: MemoryStore())
    monkeypatch.setenv("PROCTOR_STORE_BUCKET", "memory")
    assert entry.main(["evals", "nightly", "uid"]) == 1
    assert "runs/evals/nightly/uid/plan.json is missing" in log.read_text()


def test_the_entry_says_how_it_is_called():
    done = subprocess.run([sys.executable, "-m", "proctor_scorer"], capture_output=True, text=True)
    assert done.returncode == 1
    assert "NAMESPACE NAME UID" in done.stderr
