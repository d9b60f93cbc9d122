"""In a Harbor job, verifiers that ran no test and reward files are read as in a run."""

import pytest

from proctor_api.errors import ProctorError
from tests.support.sources import write
from tests.unit.scorer.samples import scored, write_trial

NO_DOWNLOAD = "curl: (35) SSL_ERROR_SYSCALL in connection to get.example.org:443\ntest.sh: line 9: uvx: not found\n"
SEVERAL = {"rewards": {"works": 1, "speed": 0.5}}
SUITE = """
apiVersion: evals.proctor.dev/v1alpha1
kind: BenchmarkSuite
metadata: {name: keyed}
spec: {benchmarks: [{name: set, scoring: {rule: Reward, rewardKey: KEY}}]}
"""


def row_of(*arguments):
    (row,) = scored(*arguments)["variants"]
    return row


def errors_of(row):
    return {item["cause"]: item["count"] for item in row["zeros"] if item["outcome"] == "VerifierError"}


def test_a_failed_download_is_an_error_that_keeps_the_score_and_bars_publishing(tmp_path):
    write(write_trial(tmp_path, "a", reward=0), {"verifier/test-stdout.txt": NO_DOWNLOAD})
    write(write_trial(tmp_path, "b", reward=0), {"verifier/test-stdout.txt": NO_DOWNLOAD + "1 failed in 0.1s"})
    write(write_trial(tmp_path, "c", reward=1), {"verifier/test-stdout.txt": NO_DOWNLOAD})
    row = row_of(tmp_path)
    assert (row["index"]["value"], errors_of(row), row["publishable"]) == (1 / 3, {"TestsNotRun": 1}, False)


def test_a_reward_file_that_harbor_refused_or_passed_over_is_read(tmp_path):
    refused = {"verifier_result": None, "exception_info": {"exception_type": "VerifierOutputParseError"}}
    write_trial(tmp_path, "a", files={"verifier/reward.json": {"reward": 1, "note": "fine"}}, **refused)
    write_trial(tmp_path, "b", files={"verifier/reward.txt": 1}, verifier_result=SEVERAL)
    late = {"verifier_result": None, "exception_info": {"exception_type": "VerifierTimeoutError"}}
    write_trial(tmp_path, "c", files={"verifier/reward.txt": 1}, **late)
    assert row_of(tmp_path)["index"]["value"] == 2 / 3


def test_a_suites_key_chooses_among_several_numbers(tmp_path):
    write_trial(tmp_path / "job", verifier_result=SEVERAL)
    assert errors_of(row_of(tmp_path / "job")) == {"AmbiguousReward": 1}
    write(tmp_path, {f"{key}.yaml": SUITE.replace("KEY", key) for key in ("speed", "sped")})
    assert row_of(tmp_path / "job", "--suite", tmp_path / "speed.yaml")["index"]["value"] == 0.5
    with pytest.raises(ProctorError, match="one of these: speed, works"):
        scored(tmp_path / "job", "--suite", tmp_path / "sped.yaml")
