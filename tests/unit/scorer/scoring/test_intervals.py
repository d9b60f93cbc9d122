import pytest

from proctor_scorer.scoring.intervals import Stratum, difference_interval, score_interval
from tests.unit.scorer.scoring.simulation import LEVELS, SUITES, simulate


def ends(estimate):
    return pytest.approx((estimate.low, estimate.high), abs=1e-4)


@pytest.mark.parametrize(
    ("passed", "tasks", "wilson"), [(73, 89, (0.7277, 0.8862)), (0, 40, (0, 0.0876)), (1, 1, (0.2065, 1))]
)
def test_one_attempt_at_each_task_gives_wilsons_interval(passed, tasks, wilson):
    assert ends(score_interval([Stratum(1, [1] * passed + [0] * (tasks - passed))])) == wilson


def test_a_difference_is_judged_by_the_tasks_that_differ():
    # McNemar's statistic is (won - lost)² / (won + lost), and 3.84 is its 95% point.
    def is_told_apart(won, lost):
        return difference_interval([Stratum(1, [1] * won + [-1] * lost + [0] * 200)]).low > 0

    assert [is_told_apart(4, 0), is_told_apart(15, 5)] == [True, True]
    assert [is_told_apart(3, 0), is_told_apart(14, 6)] == [False, False]
    assert ends(difference_interval([Stratum(1, [0] * 40)])) == (-0.0876, 0.0876)


@pytest.mark.parametrize("sizes", [(1,), (2, 3, 4), (1,) * 50, (1000,)])
@pytest.mark.parametrize(
    ("interval", "value"),
    [(score_interval, value) for value in (0, 1 / 3, 1)] + [(difference_interval, value) for value in (-1, 0, 0.5, 1)],
)
def test_equal_scores_never_give_an_interval_of_no_width(interval, value, sizes):
    estimate = interval([Stratum(0.1, [value] * size) for size in sizes])
    assert estimate.value == pytest.approx(value)
    assert -1 <= estimate.low <= estimate.value <= estimate.high <= 1
    assert estimate.high - estimate.low > 1 / sum(sizes) / 2


def test_a_gap_between_benchmarks_is_no_noise():
    hard, easy = [0] * 45 + [1] * 5, [1] * 45 + [0] * 5
    apart, together = score_interval([Stratum(1, hard), Stratum(1, easy)]), score_interval([Stratum(1, hard + easy)])
    assert apart.value == together.value
    assert apart.high - apart.low < 0.7 * (together.high - together.low)


@pytest.mark.parametrize("sizes", SUITES)
@pytest.mark.parametrize("level", LEVELS)
def test_the_intervals_cover_the_truth_and_rarely_tell_equals_apart(sizes, level):
    rates = simulate(sizes, level, runs=2000)
    assert rates.all_or_nothing > 0.75
    assert 0.93 <= rates.index_covered <= 0.98
    assert 0.93 <= rates.difference_covered <= 0.98
    assert max(rates.twins_told_apart, rates.equals_told_apart) <= 0.06
