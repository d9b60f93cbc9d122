"""Direct mode, where only the agent can tell of its provider's errors."""

import pytest

from proctor_api.ledger.failures import Findings, classify
from proctor_api.ledger.records import Measurements
from proctor_runner.scrub import Scrubber
from proctor_runner.trial.agent_output import last_output, with_direct_error

GRADED, LOST = "Graded", "InfrastructureError"


def outcome(output, ending="Finished", reward=0, trajectory=None, prompt=""):
    findings = Findings(reward=reward, measurements=Measurements(agent_ending=ending))
    return classify(with_direct_error(findings, output, trajectory, [prompt]).faults, has_reward=True)[0]


@pytest.mark.parametrize(
    "output",
    [
        '{"type":"result","is_error":true,"result":"API Error: 529 Overloaded"}',
        '{"type":"turn.failed","error":{"message":"exceeded retry limit, last status: 429 Too Many Requests"}}',
        '{"type":"turn.failed","error":{"message":"unexpected status 503 Service Unavailable"}}',
        '[API Error: {"error":{"code":429,"status":"RESOURCE_EXHAUSTED"}}]',
        "litellm.exceptions.RateLimitError: slow down",
        "An error occurred (ThrottlingException) when calling the Converse operation",
        '{"error": {"message": "The engine failed.", "type": "server_error"}}',
        "Credit balance is too low",
    ],
)
def test_less_than_a_pass_after_a_providers_error_is_not_graded(output):
    assert [outcome(output, reward=reward) for reward in (0, 0.5, 1)] == [LOST, LOST, GRADED]


@pytest.mark.parametrize(
    "output",
    [
        "",
        "I added a rate limiter, which answers 429 Too Many Requests.",
        "API Error: 400 prompt is too long: 215000 tokens > 200000 maximum",
        "FAILED test_server.py::test_503 - AssertionError",
    ],
)
def test_other_words_leave_the_zero_standing(output):
    assert outcome(output) == GRADED


def test_a_plain_http_error_counts_only_as_the_last_words_of_an_agent_that_did_not_finish():
    said = "curl: (22) The requested URL returned error: 429"

    assert [outcome(said, "Crashed"), outcome(said), outcome(said + "." * 999, "Crashed")] == [LOST, GRADED, GRADED]


def test_only_the_last_step_of_a_trajectory_counts():
    error, work = {"message": "API Error: 500 Internal server error"}, {"message": "Done."}

    assert [outcome("", trajectory={"steps": steps}) for steps in ([work, error], [error, work])] == [LOST, GRADED]


def test_the_last_output_is_short_scrubbed_and_follows_no_link(tmp_path):
    logs = tmp_path / "steps/one/agent"
    logs.mkdir(parents=True)
    (logs / "cli.txt").write_bytes(b"API Error: 529\n" + b"work\n" * 9000 + b"\xff key: placeholder-secret\n")
    (tmp_path / "private").write_text("the runner's own")
    (logs / "link.txt").symlink_to(tmp_path / "private")

    output = last_output(tmp_path, Scrubber(["placeholder-secret"]))

    assert output.endswith("key: [redacted]")
    assert outcome(output) == GRADED


def test_words_of_the_task_itself_earn_no_new_try():
    prompt, said = 'Answer a wrong key with "invalid API key".', 'The server now says "Invalid API key".'

    assert [outcome(said), outcome(said, prompt=prompt), outcome(said, "Crashed", prompt=prompt)] == [
        LOST,
        GRADED,
        LOST,
    ]
    assert outcome(f"{said} API Error: 529", prompt=prompt) == LOST
