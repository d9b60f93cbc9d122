import pytest

from proctor_api.ledger.records import Outcome, Usage
from proctor_cli.starting.nodes import obstacle
from proctor_cli.starting.pilots import projected
from proctor_scorer.scoring import leaderboard
from tests.support.builders import a_benchmark, a_plan, a_record, a_variant
from tests.unit.scorer.samples import variants_of_run

GPU_TAINT = {"key": "gpu", "value": "yes", "effect": "NoSchedule"}


def node(cpu="4", memory="8Gi", labels=None, **spec):
    status = {"allocatable": {"cpu": cpu, "memory": memory}}
    return {"metadata": {"name": "n", "labels": labels or {}}, "spec": spec, "status": status}


def pod(*requests, **spec):
    return {"containers": [{"resources": {"requests": each}} for each in requests]} | spec


def needing(**rule):
    terms = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "size"} | rule]}]}
    return pod(affinity={"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}})


@pytest.mark.parametrize(
    ("spec", "nodes", "reason"),
    [
        (pod({"cpu": "3900m"}, {"cpu": "0.1", "memory": "8192Mi"}), [node()], None),
        (pod({"cpu": "4"}, {"cpu": "100m"}), [node(), node("2")], "needs 4.1 CPUs, and the largest node has 4 CPUs"),
        (pod({"cpu": "3"}, initContainers=pod({"cpu": "3"})["containers"]), [node()], None),
        (pod({"nvidia.com/gpu": "1"}), [node()], "needs 1 nvidia.com/gpu"),
        (pod({"cpu": "8", "memory": "16Gi"}), [node("8"), node(memory="16Gi")], "no one node has"),
        (pod({"cpu": "8"}), [node(), node("8", taints=[GPU_TAINT])], "needs 8 CPUs"),
        (pod(tolerations=[{"key": "gpu", "operator": "Exists"}]), [node(taints=[GPU_TAINT])], None),
        (pod(tolerations=[{"key": "gpu", "value": "no"}]), [node(taints=[GPU_TAINT])], "no node suits"),
        (pod(), [node(unschedulable=True)], "no node suits"),
        (pod(nodeSelector={"size": "9"}), [node(labels={"size": "1"})], "no node suits"),
        (needing(operator="Gt", values=["3"]), [node(labels={"size": "10"})], None),
        (needing(operator="In", values=["3"]), [node()], "no node suits"),
        (needing(operator="NotIn", values=["3"]), [node()], None),
    ],
)
def test_whether_a_node_could_hold_the_pod(spec, nodes, reason):
    found = obstacle(spec, nodes)
    assert found is None if reason is None else reason in found


def paid(name="agent", model="openai/gpt"):
    return a_variant(name, agent={"name": "codex"}, model={"name": model})


def pilot(costs, lost=None):
    plan = a_plan([a_benchmark(name) for name in costs], [paid("tried")])
    ledger = []
    for attempt in plan.attempts():
        before = [a_record(attempt, 1, Outcome.INFRASTRUCTURE_ERROR, usage=Usage(cost_usd=lost))] if lost else []
        ledger.append(
            (attempt, [*before, a_record(attempt, len(before) + 1, usage=Usage(cost_usd=costs[attempt.benchmark]))])
        )
    return plan, leaderboard.score(variants_of_run(plan, ledger), 0.02)


FULL = a_plan([a_benchmark("cheap", list("abcdefghi")), a_benchmark("dear")], [paid()], attempts=3)


def test_the_cost_is_projected_benchmark_by_benchmark_with_what_is_lost():
    projection = projected(FULL, paid(), *pilot({"cheap": 1, "dear": 10}))
    assert (projection.usd, projection.pilot, projection.pilot_attempts) == (27 * 1 + 3 * 10, "nightly", 2)
    assert projected(FULL, paid(), *pilot({"cheap": 1, "dear": 10}, lost=0.5)).usd == 57 + 30 * 0.5


def test_no_cost_is_projected_from_a_pilot_that_does_not_tell():
    assert projected(FULL, paid(), *pilot({"cheap": 1})).usd is None
    assert projected(FULL, paid(), *pilot({"cheap": 1, "dear": None})).usd is None
    assert projected(FULL, paid("tried", "openai/other"), *pilot({"cheap": 1, "dear": 10})).usd is None
