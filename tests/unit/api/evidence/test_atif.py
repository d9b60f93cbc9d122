import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from proctor_api.evidence import atif
from proctor_api.evidence.atif import Totals
from proctor_api.evidence.trajectories import TrajectoryReader
from proctor_api.ledger.records import Usage


def reader_of(files):
    return TrajectoryReader(lambda name: json.dumps(files[name]).encode() if name in files else None)


def usage_of(trajectory, known=None, **beside):
    files = {f"agent/{name}.json": document for name, document in (beside | {"trajectory": trajectory}).items()}
    return atif.usage_of(reader_of(files).read(), known)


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


def spending(prompt, **totals):
    """A document of one step, which costs a cent for each token of its prompt."""
    return a_trajectory(steps=[{"prompt_tokens": prompt, "completion_tokens": 1, "cost_usd": prompt / 100}], **totals)


def stating(prompt, completion, cost):
    return {"prompt_tokens": prompt, "completion_tokens": completion, "cost_usd": cost}


def delegating(document, *paths):
    results = [{"subagent_trajectory_ref": [{"trajectory_path": path}]} for path in paths]
    document["steps"][0]["observation"] = {"results": results}
    return document


@pytest.mark.parametrize("totals", [{}, stating(100, 1, 1), stating(100, 1, 3), stating(300, 2, 3)])
def test_a_subagent_counts_once_whether_or_not_the_totals_have_it(totals):
    whole = Usage(cost_usd=3, input_tokens=300, output_tokens=2)
    assert usage_of(spending(100, **totals) | {"subagent_trajectories": [spending(200)]}) == whole
    assert usage_of(delegating(spending(100, **totals), "sub.json", "/logs/agent/sub.json"), sub=spending(200)) == whole


@pytest.mark.parametrize("totals", [{}, stating(200, 1, 2), stating(300, 2, 3)])
@pytest.mark.parametrize("mark", [{"is_copied_context": True}, {"timestamp": "2026-01-01T00:00:00Z"}])
def test_a_continuation_counts_with_its_start_and_without_its_copies(totals, mark):
    first = spending(100, **stating(100, 1, 1)) | {"continued_trajectory_ref": "more.json"}
    first["steps"][0]["timestamp"] = "2026-01-01T00:00:00Z"
    more = spending(200, **totals) | {"continued_trajectory_ref": "trajectory.json"}
    more["steps"].insert(0, {"metrics": first["steps"][0]["metrics"]} | mark)
    assert usage_of(first, more=more) == Usage(cost_usd=3, input_tokens=300, output_tokens=2)


@pytest.mark.parametrize("name", ["gone.json", "../secret.json", "/etc/secret.json", "s3://bucket/key", "a\0"])
def test_a_part_of_a_trajectory_is_not_its_usage(name):
    for document in (spending(100) | {"continued_trajectory_ref": name}, delegating(spending(100), name)):
        reader = reader_of(
            {"agent/trajectory.json": document, "secret.json": spending(1), "/etc/secret.json": spending(1)}
        )
        trajectory = reader.read()
        assert atif.usage_of(trajectory) == Usage()
        assert atif.usage_of(trajectory, Totals(prompt=500)).input_tokens == 500


@pytest.mark.parametrize("known", [None, Totals(400, None, 3, 4)])
def test_a_reply_that_an_older_harbor_split_into_steps_counts_once(known):
    steps = [stating(100, 1, 1), stating(100, 1, 1), stating(200, 1, 2)]
    split = a_trajectory("claude-code", steps, **stating(400, 3, 4))
    assert usage_of(split, known) == Usage(cost_usd=3, input_tokens=300, output_tokens=2)
    assert [
        request.usage.input_tokens for request in atif.requests_of(reader_of({"agent/trajectory.json": split}).read())
    ] == [100, 200]
    for step in split["steps"]:
        step["llm_call_count"] = 1
    assert usage_of(split, known).input_tokens == 400


def test_a_resumed_session_does_not_pay_for_the_step_before():
    first, second = spending(100), spending(200, **stating(300, 2, 3))
    first["steps"][0]["timestamp"] = "2026-01-01T00:00:00Z"
    second["steps"][:0] = first["steps"]
    reader = reader_of({"steps/a/agent/trajectory.json": first, "steps/b/agent/trajectory.json": second})
    assert atif.usage_of(reader.read("steps/a")).cost_usd == 1
    assert atif.usage_of(reader.read("steps/b"), Totals(300, None, 2, 3)) == Usage(
        cost_usd=2, input_tokens=200, output_tokens=1
    )


def test_one_step_shows_that_an_adapter_counts_the_cache_on_top():
    steps = [{"prompt_tokens": 900, "completion_tokens": 1}, {"prompt_tokens": 10, "cached_tokens": 800}]
    assert counts(usage_of(a_trajectory(steps=steps))) == (910, 800, None, None, 1)


PARTS = ("subagent_trajectories", "continued_trajectory_ref", "is_copied_context", "timestamp")
KEYS = st.sampled_from(
    ["agent", "name", "steps", "metrics", "extra", "final_metrics", "total_prompt_tokens", *TOTALS, *PARTS]
)
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=2)


@given(st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5)))
def test_any_json_is_read(trajectory):
    assert all(count is None or count >= 0 for count in counts(usage_of(trajectory)))
