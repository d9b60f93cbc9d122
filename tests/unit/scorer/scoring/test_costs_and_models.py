"""What results say of how a cost is known, of the frontiers, and of the models that answered."""

import pytest

from proctor_api.ledger.records import CostParts, Timing, Usage
from proctor_scorer.report.drawing import charts
from proctor_scorer.scoring.comparison import compare
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.tables.ranking import sections_of
from tests.support.builders import a_benchmark, a_plan, a_variant
from tests.unit.scorer.gates.nights import Nights
from tests.unit.scorer.samples import variants_of


def two_variants(fields, tasks=20):
    benchmark = a_benchmark(tasks=[f"t{number}" for number in range(tasks)])
    return variants_of(a_plan([benchmark], variants=[a_variant("a"), a_variant("b")]), fields)


@pytest.mark.parametrize(("unmeasured", "expected"), [(1, {"a": True, "b": False}), (2, {"a": None, "b": True})])
def test_a_mean_of_under_95_percent_of_the_attempts_is_on_no_frontier_and_pushes_none_off(unmeasured, expected):
    def fields(attempt):
        amount = 2 if attempt.variant == "b" else None if int(attempt.task[1:]) < unmeasured else 1
        return {"usage": Usage(cost_usd=amount), "timing": Timing(agent_seconds=amount)}

    rows = score(two_variants(fields)).variants
    assert {row.name: row.on_cost_frontier for row in rows} == expected
    assert {row.name: row.on_time_frontier for row in rows} == expected
    chart = charts.scatter(rows, charts.COST, {row.name: row.efficiency.cost_usd for row in rows})
    assert {point.name: point.on_frontier for point in chart.points} == {
        name: bool(on) for name, on in expected.items()
    }
    assert any("under 95%" in note for note in chart.notes) == (unmeasured == 2)


def test_results_say_how_the_cost_is_known_and_who_answered():
    seen = {
        "t0": {"cost_parts": CostParts(stated_usd=1.5, estimated_usd=0.5), "served_models": {"big-1": 9, "small": 1}},
        "t1": {"cost_parts": CostParts(listed_usd=2), "served_models": {"big-1": 3}},
        "t2": {},
        "t3": {"usage_source": "Trajectory"},
    }
    usual = {"usage": Usage(cost_usd=2), "usage_source": "Gateway"}
    results = score(two_variants(lambda attempt: usual | seen[attempt.task], tasks=4))
    row = results.variants[0]
    assert row.cost_parts == CostParts(stated_usd=1.5, listed_usd=4, estimated_usd=0.5, reported_usd=2)
    assert row.served_models == {"big-1": 2, "small": 1}
    text = str(sections_of(results))
    assert "18.8% stated by the provider, 50.0% from listed prices, 6.2% estimated, 25.0% from the agent's" in text
    assert "big-1 (2), small (1)" in text


CHANGES = [({"big-2": 1}, True), ({"big-1": 7}, False), ({}, False)]
SAID = "the models that answered (now big-2; no longer big-1)"


@pytest.mark.parametrize(("models", "is_said"), CHANGES)
def test_a_comparison_says_when_other_models_answered(models, is_said):
    variants = two_variants(lambda attempt: {"served_models": {"big-1": 1} if attempt.variant == "a" else models})
    assert compare(*variants).mismatches == [f"Against a, b differed in {SAID}."] * is_said


@pytest.mark.parametrize(("models", "is_said"), CHANGES)
def test_a_gate_says_when_other_models_answered(models, is_said):
    nights = Nights(regression={})
    nights.fields = lambda attempt: {"served_models": {"big-1": 1}}
    nights.run("1" * 20)
    nights.fields = lambda attempt: {"served_models": models}
    (check,) = [check for check in nights.run("1" * 20).checks if check.check == "Regression"]
    assert (SAID in check.message, "answered" in check.message) == (is_said, is_said)
