import random
from dataclasses import replace
from datetime import timedelta
from itertools import combinations

import pytest

from proctor_api.ledger.records import Usage
from proctor_api.plans.plan import RunId
from proctor_scorer.report.drawing import charts, tokens, trend
from proctor_scorer.report.drawing.labels import Box
from proctor_scorer.report.drawing.scales import scale_of_amounts, scale_of_scores
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.sources.naming import distinctly_named
from tests.support.builders import NOW, a_benchmark, a_plan
from tests.unit.scorer.report.samples import Html, measured, report_of
from tests.unit.scorer.samples import variants_of


def cost_chart(figures):
    """From each variant's passes of ten tasks, and its cost."""
    plan = a_plan([a_benchmark(tasks=list("0123456789"))], variants=figures)

    def fields(attempt):
        passes, cost = figures[attempt.variant]
        return {"reward": int(int(attempt.task) < passes), **measured(cost)}

    rows = score(variants_of(plan, fields)).variants
    return rows, charts.scatter(rows, charts.COST, {row.name: row.efficiency.cost_usd for row in rows})


def test_what_is_missing_is_named_and_not_drawn_while_a_true_zero_is():
    _, chart = cost_chart({"paid": (8, 4), "free": (2, 0), "unknown": (9, None)})
    assert {point.name: point.x for point in chart.points} == {"paid": charts.PLOT.right, "free": charts.PLOT.left}
    assert chart.notes == ["Not measured, so not drawn: unknown."]


@pytest.mark.parametrize("count", [3, 12, 30])
def test_labels_cover_nothing_and_the_frontier_is_the_leaderboards(count):
    chance = random.Random(count)
    figures = {f"an-agent-with-a-model-{n}": (chance.randint(3, 7), chance.randint(1, 6)) for n in range(count)}
    rows, chart = cost_chart(figures)
    boxes = [point.label.box for point in chart.points if point.label]
    dots = [Box(point.x - 4, point.y - 4, point.x + 4, point.y + 4) for point in chart.points]
    assert not any(one.meets(other) for one, other in combinations(boxes, 2))
    assert not any(box.meets(dot) for box in boxes for dot in dots)
    assert len(boxes) >= min(count, 8)
    for point in filter(lambda point: point.label, chart.points):
        assert point.label.text == point.name or f"{point.label.text}: {point.name}." in chart.notes
    assert any("no room" in note for note in chart.notes) == (len(boxes) < count)
    assert {point.name for point in chart.points if point.on_frontier} == {r.name for r in rows if r.on_cost_frontier}


@pytest.mark.parametrize(
    "values", [[0], [5e-324], [0.3], [0, 7], [1, 1], [1e-7, 3], [0.001, 10], [5, 1e15], [0.1 + 0.2, 0.6]]
)
def test_every_value_lies_on_its_axis(values):
    scale = scale_of_amounts(values, 0, 100)
    assert all(0 <= scale.at(value) <= 100 for value in values)
    assert 2 <= len(scale.ticks) <= 6


@pytest.mark.parametrize("highest", [0, 0.31, 0.6, 0.81, 1])
def test_an_axis_of_scores_runs_from_0_to_at_most_1(highest):
    ticks = scale_of_scores(highest, 100, 0).ticks
    assert ticks[0] == 0
    assert highest <= ticks[-1] <= 1


def test_tokens_are_summed_only_over_attempts_that_have_them_all():
    usages = {
        1: Usage(input_tokens=100, reasoning_tokens=200, output_tokens=100),
        2: Usage(input_tokens=300, output_tokens=100),
        3: Usage(output_tokens=9000),
    }
    mix = tokens.mix_of(variants_of(a_plan(attempts=3), lambda attempt: {"usage": usages[attempt.number]})[0])
    assert (mix.total.mean, mix.total.attempts) == (400, 2)
    assert mix.shares == [("input_tokens", 0, 0.5), ("reasoning_tokens", 0.5, 0.25), ("output_tokens", 0.75, 0.25)]


def a_night(day, tasks="ab"):
    run = RunId(namespace="evals", name=f"night-{9 - day}", uid=f"uid-{day}")
    plan = a_plan([a_benchmark(tasks=list(tasks))], run=run, created_at=NOW + timedelta(days=day))
    return variants_of(plan, lambda attempt: {"reward": int(day != 1)})


def test_several_runs_make_a_trend_whose_line_breaks_where_the_suite_changed():
    variants = distinctly_named([*a_night(2, tasks="abc"), *a_night(0), *a_night(1)])
    (chart,) = trend.trends_of(trend.observations_in(score(variants)))
    assert (chart.variant, [point.seen.score.value for point in chart.points]) == ("agent", [1, 0, 1])
    assert chart.lines == [(chart.points[0], chart.points[1])]
    assert "3 runs, the last at 100.0%" in Html(report_of(variants).first_page()).text


def test_runs_with_no_variant_in_common_make_none():
    variants = [*a_night(0), replace(a_night(1)[0], name="other")]
    assert trend.trends_of(trend.observations_in(score(variants))) == []
