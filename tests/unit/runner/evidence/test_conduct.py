"""What an attempt's record and the runner's log show of the agent."""

import io
import json
from datetime import timedelta
from unittest.mock import Mock

import pytest
from harbor.models.trial.result import TimingInfo

from proctor_runner.agents.command import STAND_IN_NOTE
from proctor_runner.evidence import conduct
from proctor_runner.pod import live_output
from proctor_runner.pod.attempt_pod import AttemptPod
from proctor_runner.pod.live_output import LiveOutput
from proctor_runner.scrub import Scrubber
from proctor_runner.trial.findings import findings_of
from tests.support.builders import NOW, a_task
from tests.support.sources import write

AT_WORK = {"agent": {"version": "7.1"}, "steps": [{"source": "agent", "message": "Done."}]}


def seen(folder, files, steps=(), version=None):
    write(folder, {name: text if isinstance(text, str) else json.dumps(text) for name, text in files.items()})
    return conduct.conduct_of(conduct.trajectory_files(folder, steps), None, ["Do it."], version)


@pytest.mark.parametrize(
    "text", ["", "[]", "[" * 100_000, {"steps": [{"source": "user"}]}, AT_WORK | {"notes": STAND_IN_NOTE}], ids=range(5)
)
def test_a_file_that_does_not_show_the_agent_at_work_is_no_trajectory(tmp_path, text):
    has_trajectory, found = seen(tmp_path, {"agent/trajectory.json": text})
    assert (has_trajectory, found.tool_version, found.ran_tests) == (False, None, None)


def test_every_step_that_ran_needs_its_trajectory(tmp_path):
    assert seen(tmp_path, {"steps/a/agent/trajectory.json": AT_WORK}, ["a", "b"])[0]
    assert not seen(tmp_path, {"steps/b/verifier/reward.txt": "1"}, ["a", "b"])[0]


def test_the_agents_own_word_for_its_version_counts_only_where_there_is_no_other(tmp_path):
    assert seen(tmp_path, {"agent/trajectory.json": AT_WORK})[1].tool_version == "7.1"
    assert seen(tmp_path, {}, version="2.0")[1].tool_version == "2.0"
    asked_for = AT_WORK | {"agent": {"version": "latest"}}
    assert seen(tmp_path, {"agent/trajectory.json": asked_for})[1].tool_version is None


def test_gathering_evidence_is_no_part_of_the_tasks_time():
    pod, later = AttemptPod(a_task(), {}, wall=None), NOW + timedelta(seconds=10)
    pod.own_seconds = 3
    clock = TimingInfo(started_at=NOW, finished_at=later)
    result = Mock(step_results=None, agent_execution=clock, verifier=clock, verifier_result=Mock(rewards={"reward": 1}))
    assert findings_of(result, pod, NOW, 60).measurements.timing.task_seconds == 7


def test_live_output_is_scrubbed_prefixed_and_capped(monkeypatch):
    monkeypatch.setattr(live_output, "LIMIT_BYTES", 60)
    log = io.BytesIO()
    stream = LiveOutput(Scrubber(["placeholder-key"]), log).stream()
    for piece in (b"a placeho", b"lder-key\r\nb\r{", b"}\n", b"x" * 30 + b"\n", b"too late\n"):
        stream(piece)
    *lines, last = log.getvalue().splitlines()
    assert lines == [b"agent| a [redacted]", b"agent| b", b"agent| {}", b"agent| " + b"x" * 30]
    assert b"Only the first" in last
