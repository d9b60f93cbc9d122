"""Imported trials are held to the rules of a run: steps that were cut short, and passes that show no work."""

import pytest

from proctor_cli.scoring.sources import read_variants
from tests.unit.scorer.samples import scored, write_trial


def step(reward=None, exception=None, **fields):
    verdict = None if reward is None else {"rewards": {"reward": reward}}
    return {
        "step_name": "s",
        "verifier_result": verdict,
        "exception_info": {"exception_type": exception} if exception else None,
    } | fields


def tries(folder):
    (variant,) = read_variants([str(folder)], ())
    return [attempt.deciding for attempt in sorted(variant.attempts, key=lambda attempt: attempt.name)]


@pytest.mark.parametrize(
    ("steps", "outcome", "cause"),
    [
        ([step(1), step(None, "RewardFileNotFoundError")], "VerifierError", "RewardFileNotFoundError"),
        ([step(1, "AgentTimeoutError"), step(None, "VerifierTimeoutError")], "VerifierError", "VerifierTimeoutError"),
        ([step(1), step(-1), step(1)], "VerifierError", "InvalidReward"),
        ([step(1), step()], "VerifierError", "NoReward"),
        ([step(1), step(None, "RuntimeError", agent_execution=None)], "AgentError", "StepSetupFailed"),
        ([step(0, "ApiRateLimitError"), step(1)], "InfrastructureError", "Failed"),
    ],
)
def test_harbors_reward_does_not_stand_for_a_step_that_has_none(tmp_path, steps, outcome, cause):
    write_trial(tmp_path, reward=0.5 if outcome == "InfrastructureError" else 1, step_results=steps)
    (row,) = scored(tmp_path)["variants"]
    assert row["index"]["value"] == 0
    assert [(zero["outcome"], zero["cause"]) for zero in row["zeros"]] == [(outcome, cause)]


@pytest.mark.parametrize(
    ("of_short", "of_whole", "expected"), [(0.75, 2 / 3, [0.5, 2 / 3]), (0.5, 1, [0, 1])], ids=["mean", "final"]
)
def test_a_step_that_min_reward_kept_from_running_counts_as_0(tmp_path, of_short, of_whole, expected):
    write_trial(tmp_path, reward=of_short, step_results=[step(1), step(0.5)])
    write_trial(tmp_path, reward=of_whole, step_results=[step(0.5), step(0.5), step(1)])
    assert [each.reward for each in tries(tmp_path)] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("fields", "is_publishable"),
    [
        ({}, False),
        ({"agent_result": {"n_input_tokens": 0, "n_output_tokens": 0, "cost_usd": 0}}, False),
        ({"files": {"agent/trajectory.json": {"steps": [{"source": "user"}]}, "agent/output.txt": "Done."}}, False),
        ({"files": {"agent/trajectory.json": {"steps": [{"source": "agent", "tool_calls": [{}]}]}}}, True),
        (
            {"files": {"steps/s/agent/trajectory.json": {"steps": [{"source": "agent"}]}}, "step_results": [step(1)]},
            True,
        ),
        ({"agent_result": {"n_output_tokens": 7}}, True),
        ({"agent": {"name": "oracle"}}, True),
        ({"reward": 0}, True),
    ],
)
def test_a_pass_with_no_sign_of_work_is_scored_but_not_published(tmp_path, fields, is_publishable):
    write_trial(tmp_path, **{"agent_result": None} | fields)
    (row,) = scored(tmp_path)["variants"]
    assert (row["index"]["value"], row["publishable"]) == (fields.get("reward", 1), is_publishable)
    assert ("no sign of work" in " ".join(row["unpublishableReasons"])) != is_publishable
