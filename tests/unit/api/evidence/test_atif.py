import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from proctor_api.evidence.atif import Totals, usage_of
from proctor_api.ledger.records import Usage


def a_trajectory(agent="some-agent", steps=(), extra=None, **totals):
    final = {f"total_{name}": value for name, value in totals.items()} | {"extra": extra}
    return {"agent": {"name": agent}, "steps": [{"metrics": step} for step in steps], "final_metrics": final}


def counts(usage):
    return tuple(usage.model_dump().values())[1:]


TOTALS = {"prompt_tokens": 1000, "cached_tokens": 700, "completion_tokens": 100}


@pytest.mark.parametrize(
    ("agent", "extra", "step_extra", "expected"),
    [
        ("claude-code", {"total_cache_creation_input_tokens": 200}, {}, (100, 700, 200, None, 100)),
        # An older Harbor, whose prompt left cache writes out.
        ("claude-code", {"total_cache_creation_input_tokens": 5000}, {}, (300, 700, 5000, None, 100)),
        ("codex", {"reasoning_output_tokens": 60}, {"reasoning_output_tokens": 1}, (300, 700, None, 60, 40)),
        ("gemini-cli", None, {"thoughts_tokens": 10}, (300, 700, None, 20, 80)),
        ("mini-swe-agent", {"total_reasoning_tokens": 30}, {}, (300, 700, None, 30, 70)),
        ("opencode", None, {"reasoning_tokens": 10, "cache_write_tokens": 25}, (300, 700, 50, 20, 100)),
        ("some-agent", None, {}, (300, 700, None, None, 100)),
    ],
)
def test_the_five_counts_do_not_overlap(agent, extra, step_extra, expected):
    assert counts(usage_of(a_trajectory(agent, [{"extra": step_extra}] * 2, extra, **TOTALS))) == expected


def test_steps_are_summed_where_there_are_no_totals_and_copied_ones_are_left_out():
    step = {"prompt_tokens": 10, "completion_tokens": 2, "cost_usd": 0.5}
    trajectory = a_trajectory(steps=[step, step | {"cached_tokens": 4}])
    trajectory["steps"].append({"metrics": step, "is_copied_context": True})
    assert usage_of(trajectory) == Usage(cost_usd=1, input_tokens=16, cache_read_tokens=4, output_tokens=4)


def test_the_cost_of_some_steps_is_not_the_cost():
    assert usage_of(a_trajectory(steps=[{"prompt_tokens": 1, "cost_usd": 1}, {"prompt_tokens": 1}])).cost_usd is None


def test_known_totals_come_first():
    usage = usage_of(a_trajectory(**TOTALS, cost_usd=3), Totals(prompt=2000, cost_usd=4))
    assert usage == Usage(cost_usd=4, input_tokens=1300, cache_read_tokens=700, output_tokens=100)


def test_a_known_zero_gives_way_to_a_count():
    known = Totals(prompt=1000, cached=0, completion=0)
    assert counts(usage_of(a_trajectory(**TOTALS), known)) == (300, 700, None, None, 100)
    assert usage_of({}, known).cache_read_tokens == 0


@pytest.mark.parametrize("value", [0, -1, math.nan, math.inf, "10", True, None, [1], 10**400])
def test_what_is_no_measurement_is_missing(value):
    totals = dict.fromkeys([*TOTALS, "cost_usd"], value)
    assert usage_of(a_trajectory(steps=[totals], extra={"reasoning_tokens": value}, **totals)) == Usage()


KEYS = st.sampled_from(["agent", "name", "steps", "metrics", "extra", "final_metrics", "total_prompt_tokens", *TOTALS])
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=2)


@given(st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5)))
def test_any_json_is_read(trajectory):
    assert all(count is None or count >= 0 for count in counts(usage_of(trajectory)))
