"""The stopping rule, on made-up outcomes: how often it errs, and what cannot sway it."""

import numpy as np
import pytest
from pydantic import ValidationError

from proctor_api.ledger.stops import Finding
from proctor_api.resources.run import EvalRunSpec, TaskSelection
from proctor_api.stopping.rule import StoppingRule, question_problem
from proctor_api.stopping.sample import Sample, Seen
from tests.support.builders import RUN, a_variant
from tests.support.races import (
    a_plan_that_asks,
    durations,
    findings_of,
    pass_rates,
    replay,
    whole_run,
    winner_of,
    with_means,
)


def seen_of(low, high=None):
    low = np.array(low, dtype=float)
    return Seen(low, low if high is None else np.array(high, dtype=float), np.zeros_like(low))


def reasons(findings):
    return {finding.variant: finding.reason for finding in findings}


@pytest.mark.parametrize(
    ("variants", "tasks", "attempts", "margin", "lead"),
    [
        (2, 90, 3, 2, 3),
        (8, 90, 3, 2, 0),
        (8, 90, 3, 2, 3),
        (8, 90, 1, 2, 3),
        (8, 20, 3, 2, 5),
        (20, 60, 3, 2, 3),
        (8, 90, 3, 8, 9),
        (8, 500, 1, 2, 2.5),
        (4, [60, 30, 10], 3, 2, 3),
    ],
)
def test_the_best_is_seldom_missed_where_it_leads_by_just_over_the_margin(variants, tasks, attempts, margin, lead):
    rule, draw = StoppingRule(a_plan_that_asks("Best", variants, tasks, attempts, margin)), np.random.default_rng(1)
    wrong = []
    for _ in range(300):
        rates = with_means(
            pass_rates(draw, variants, rule.sample.tasks, 0), [0.5 + lead / 100] + [0.5] * (variants - 1)
        )
        scores = whole_run(draw, rates, attempts)
        indexes = rule.sample.index(scores)
        winner = winner_of(rule, scores, findings_of(rule, seen_of(scores))[0])
        wrong.append(indexes.max() - indexes[winner] > margin / 100 + 1e-9)
    assert np.mean(wrong) <= 0.05


def test_the_manuals_worst_case_is_missed_about_one_time_in_four():
    rule, draw = StoppingRule(a_plan_that_asks("Best", 8, 88, 3, 2)), np.random.default_rng(1)
    # 6 of 264 attempts are 2.3 points.
    runs = (np.array([draw.permutation(264) < passes for passes in [138] + [132] * 7], dtype=float) for _ in range(300))
    wrong = [winner_of(rule, scores, findings_of(rule, seen_of(scores))[0]) != 0 for scores in runs]
    assert np.mean(wrong) == pytest.approx(0.25, abs=0.05)


@pytest.mark.parametrize(
    ("tasks", "attempts", "margin", "index"),
    [
        (90, 3, 5, 0.5),
        (90, 3, 5, 0.95),
        (90, 3, 10, 0.1),
        (500, 1, 3, 0.7),
        (20, 5, 10, 0.5),
        ([60, 30, 10], 3, 5, 0.4),
    ],
)
def test_an_index_is_seldom_off_by_more_than_the_margin(tasks, attempts, margin, index):
    rule, draw = StoppingRule(a_plan_that_asks("Index", 1, tasks, attempts, margin)), np.random.default_rng(2)
    wrong, shares = [], []
    for _ in range(400):
        scores = whole_run(draw, with_means(pass_rates(draw, 1, rule.sample.tasks, 0), [index]), attempts)
        _, count = findings_of(rule, seen_of(scores))
        wrong.append(abs(rule.sample.index(scores[:, :count]) - rule.sample.index(scores)).item() > margin / 100)
        shares.append(count / rule.sample.size)
    assert np.mean(wrong) <= 0.05
    assert np.mean(shares) < 0.8


@pytest.mark.parametrize("seed", range(8))
def test_the_decisions_are_the_same_whichever_attempts_end_first_and_however_many_run(seed):
    rule, draw = StoppingRule(a_plan_that_asks("Best", 6, 60)), np.random.default_rng(seed)
    scores = whole_run(draw, pass_rates(draw, 6, 60, 1.5))
    timings = [
        (np.ones_like(scores), 1),
        (durations(draw, scores), 20),
        (1 + 99 * scores, 50),
        (100 - 99 * scores, 500),
    ]
    decisions = [[(s.after, s.findings) for s in replay(rule, scores, *timing).stops] for timing in timings]
    assert decisions[0]
    assert all(each == decisions[0] for each in decisions)


def test_errors_and_pending_reviews_decide_nothing():
    rule, passes, zeros = StoppingRule(a_plan_that_asks("Best", 2, 60)), [1] * 30, [0] * 30
    assert reasons(rule.look(seen_of([passes, zeros]), [])) == {"v00": "Best", "v01": "Beaten"}
    # The loser's zeros are errors, and then the winner's passes await their review.
    assert "Best" not in reasons(rule.look(seen_of([passes, zeros], [passes, passes]), [])).values()
    assert rule.look(seen_of([zeros, zeros], [passes, zeros]), []) == []

    rule = StoppingRule(a_plan_that_asks("Index", 1, 60, margin=10))
    assert reasons(rule.look(seen_of([zeros]), [])) == {"v00": "Measured"}
    assert rule.look(seen_of([zeros], [[1] * 3 + [0] * 27]), []) == []


def test_margins_do_not_add_up_when_the_leader_changes():
    rule = StoppingRule(a_plan_that_asks("Best", 3, 100, margin=10))
    tied, earlier = seen_of([[1] * 50] * 2), Finding(variant="v02", reason="Beaten", by="v01")
    assert reasons(rule.look(tied, [earlier])) == {"v00": "Best", "v01": "Beaten"}
    assert rule.look(tied, [earlier.model_copy(update={"margin_used": 0.09})]) == []


def test_a_benchmark_counts_by_its_weight_and_not_by_its_number_of_tasks():
    sample = Sample(["small", "large", "large", "large"], {"small": 3, "large": 1}, repeats=2)
    scores = np.array([[1, 0, 0, 0, 0, 1, 0, 0]], dtype=float)
    assert sample.index(scores[:, :2]) == pytest.approx([0.75])
    assert sample.index(scores) == pytest.approx([0.75 * 0.5 + 0.25 / 6])
    assert (sample.fewest, sample.error(scores, about=None).tolist()) == (2, [0])


def test_a_run_a_hundred_times_as_large_is_looked_at_only_twice_as_often():
    small, large = (StoppingRule(a_plan_that_asks("Best", 2, tasks, 1)) for tasks in (100, 10_000))
    assert len(large.looks) < 2.2 * len(small.looks)


def test_the_order_is_seeded_shared_and_the_same_in_every_release():
    plan = a_plan_that_asks("Best", 2, [6, 2], 2)
    order = " ".join("/".join(task) for task in plan.task_order)
    assert order == "b0/t3 b1/t1 b0/t1 b0/t5 b0/t0 b1/t0 b0/t4 b0/t2"
    assert [(each.variant, each.task, each.number) for each in plan.attempts()] == [
        (variant, task, number) for number in (1, 2) for _, task in plan.task_order for variant in ("v00", "v01")
    ]
    renamed = {"run": RUN.model_copy(update={"name": "tomorrow"})}
    assert plan.model_copy(update=renamed).task_order == plan.task_order
    others = [{"selection": TaskSelection(seed=1)}, {"series": "s"}, {"series": "s"} | renamed, {}]
    assert len({tuple(plan.model_copy(update=change).task_order) for change in others}) == 4


@pytest.mark.parametrize(
    ("question", "tasks", "attempts", "margin", "problem"),
    [
        ("Best", 12, 1, None, None),
        ("Best", 100, 3, 0.5, None),
        ("Best", 3, 1, None, "no answer can come before the run's end"),
        ("Best", 20, 1, 0.5, "one attempt moves the index by 5 points, so a margin of 0.5 cannot be shown"),
        ("Index", 12, 1, 2, "a margin of 2 points cannot be shown before the run's end. Give a wider one"),
        ("Index", 12, 3, 10, None),
    ],
)
def test_a_suite_may_be_too_small_for_a_question(question, tasks, attempts, margin, problem):
    found = question_problem(a_plan_that_asks(question, 2, tasks, attempts, margin))
    assert problem in found if problem else found is None


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"variants": ["a"], "stopWhen": {"question": "Best"}}, "cannot be asked of one variant"),
        ({"stopWhen": {"question": "Index"}}, "needs a margin"),
        ({"stopWhen": {"question": "Best", "marginPoints": 0.02}}, "greater than or equal to 0.1"),
        ({"stopWhen": {"question": "Gates"}}, "needs gates"),
        ({"stopWhen": {"question": "Gates", "marginPoints": 2}, "gates": {"minScore": 0.5}}, "has no margin"),
        ({"stopWhen": {"question": "Best"}, "gates": {"minScore": 0.5}}, "before their gates can be judged"),
    ],
)
def test_a_question_that_cannot_be_asked_is_refused(fields, message):
    with pytest.raises(ValidationError, match=message):
        EvalRunSpec.model_validate({"suite": "s", "variants": ["a", "b"]} | fields)


def test_the_tasks_own_solutions_cannot_compete():
    variants = [a_variant("agent"), a_variant("reference", agent={"name": "oracle"})]
    plan = a_plan_that_asks("Best", 2, 50).model_copy(update={"variants": variants})
    assert "reference runs the tasks' solutions" in question_problem(plan)
