"""A real Prometheus watches a run, in the middle of which `helm upgrade` replaces the operator."""

import json
import uuid
from collections import Counter

import pytest

from scripted.listening import listener_in
from scripted.provider import KEY, Counts, Fault, Script, ScriptedProvider
from tests.e2e.support.lab import until
from tests.e2e.support.prometheus import prometheus
from tests.e2e.support.tasks import build_image, write_task
from tests.e2e.test_spend import PRICE, secret, variant
from tests.support.monitoring import CHART, dashboard_queries

OURS = '{run="watched"}'


@pytest.fixture
def provider(cluster):
    # The first try is lost and the second is graded. The other two wait for their answers until they are released.
    faults = [Fault("overloaded"), Fault("hang", after=2, times=2)]
    script = Script(final_usage=Counts(input=1000, output=7), faults=faults)
    with listener_in(cluster) as listener, ScriptedProvider(script, sock=listener) as provider:
        yield provider


def log_of(lab, *what):
    return [json.loads(line) for line in lab.kubectl("logs", *what).splitlines() if not line.startswith("agent| ")]


def states_in(records, active):
    settled = Counter(record["outcome"] for record in records if record["outcome"] != "InfrastructureError")
    counts = {state: settled[state] for state in ("Graded", "AgentError", "VerifierError", "InfrastructureError")}
    return counts | {"Active": active, "Queued": 3 - active - settled.total()}


def assert_counts_equal_the_ledger(metrics, records, active):
    def states():
        return metrics.by(f"proctor_run_attempts{OURS}", "state")

    until(lambda: states() == states_in(records, active), lambda: f"{states_in(records, active)}, not {states()}")
    tries = Counter(f"asker/{record['outcome']}/{record['cause'] or ''}" for record in records)
    assert metrics.by(f"proctor_run_tries{OURS}", "variant", "outcome", "cause") == tries
    assert metrics.by(f"proctor_run_discarded_tries{OURS}", "run") == {"watched": 1}
    spend = sum(record["spendUsd"] or 0 for record in records)
    assert metrics.by(f"proctor_run_spend_usd{OURS}", "run") == {"watched": spend}
    assert metrics.by(f"proctor_run_variant_spend_usd{OURS}", "variant") == {"asker": spend}
    assert metrics.by(f"proctor_run_tokens{OURS}", "type") == {
        type_: sum(record["usage"][f"{type_}Tokens"] or 0 for record in records)
        for type_ in ("input", "cacheRead", "cacheWrite", "reasoning", "output")
    }


def test_prometheus_counts_what_the_ledger_holds_and_an_upgrade_disturbs_no_attempt(cluster, lab, provider, tmp_path):
    image = build_image(cluster, tmp_path / "image", "plain")
    for name, test in {"a": {}, "b": {}, "c": {"test": "exit 1"}}.items():
        write_task(tmp_path / "tasks" / name, image, instruction="1", agent="timeout_sec = 900", **test)
    lab.apply(secret(KEY))

    with prometheus(cluster, lab.namespace, tmp_path / "prometheus") as metrics:

        def operators():
            return set(metrics.by("proctor_namespace_served == 1", "pod"))

        run = lab.start(
            "watched",
            tmp_path / "tasks",
            {"asker": variant(provider, price=PRICE)},
            budget={"usd": 100},
            maxProviderWaitSeconds=0,
        )
        until(lambda: len(provider.ledger) == 4 and run.status.get("progress") == "1/3", "two attempts to be held")
        before = run.records()
        assert_counts_equal_the_ledger(metrics, before, active=2)
        assert metrics.query(f"proctor_run_index{OURS}") == []
        held = [pod["metadata"] for pod in run.pods() if pod["metadata"]["uid"] not in str(before)]
        assert len(held) == 2
        assert {line["run"] for line in log_of(lab, held[0]["name"], "--container=runner")} == {"watched"}
        told = [line for line in log_of(lab, "deployment/proctor") if line.get("run") == "watched" and "try" in line]
        assert {(line["attempt"], line["try"]) for line in told} == {
            (f"asker/bench/{record['task']}/1", "1") for record in before
        }

        old = operators()
        change = f"--set-string=operator.pod.annotations.upgrade={uuid.uuid4()}"
        cluster.helm("upgrade", "proctor", CHART, "-n", lab.namespace, "--reuse-values", "--force-conflicts", change)
        until(lambda: (now := operators()) and not now & old, "Prometheus to find the new operator")
        assert_counts_equal_the_ledger(metrics, before, active=2)
        provider.release()
        records = run.finish().records()

        since = [record for record in records if record not in before]
        assert {record["pod"]["uid"] for record in since} == {pod["uid"] for pod in held}
        assert Counter(record["outcome"] for record in records) == {
            "Graded": 2,
            "VerifierError": 1,
            "InfrastructureError": 1,
        }
        assert (len(provider.ledger), sum(record["spendUsd"] or 0 for record in since)) == (4, 2)

        index = until(lambda: metrics.by(f"proctor_run_index{OURS}", "variant"), "the score to be scraped")
        assert index == {"asker": run.json("results.json")["variants"][0]["index"]["value"]}
        assert index == {"asker": pytest.approx(2 / 3)}
        assert_counts_equal_the_ledger(metrics, records, active=0)
        assert [query for query in dashboard_queries() if not metrics.query(query) and "_schedule_" not in query] == []
        assert metrics.by(f"namespace_run:proctor_run_tries_lost:sum{OURS}", "run") == {"watched": 1}

        lab.kubectl("delete", "evalrun", "watched")
        until(lambda: metrics.query(OURS) == [], "the run's series to go away")
