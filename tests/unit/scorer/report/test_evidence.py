"""What an attempt's page makes of a trial's files, whatever they hold."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from proctor_scorer.report import trials
from proctor_scorer.report.texts import diff_lines
from proctor_scorer.report.transcript import CHARACTER_LIMIT, transcript_of
from tests.unit.scorer.report.samples import a_trajectory, one_attempt

TRAJECTORY = "agent/trajectory.json"


def parts_of(*steps, **more):
    transcript = transcript_of({"steps": list(steps), **more})
    return [(part.title, part.text.start) for step in transcript.start for part in step.parts]


def a_call(name, arguments, call_id="1"):
    return {"tool_call_id": call_id, "function_name": name, "arguments": arguments}


@pytest.mark.parametrize(
    ("name", "arguments", "shown"),
    [
        ("Bash", {"command": "cd /app\nls"}, "cd /app\nls"),
        ("exec_command", {"cmd": "ls"}, "ls"),
        ("shell", {"command": ["bash", "-lc", "ls"]}, '["bash", "-lc", "ls"]'),
        ("write_file", {"file_path": "a.py", "content": "one\ntwo\n"}, "file_path: a.py\ncontent:\none\ntwo"),
        ("read", {"filePath": "a.py", "limit": 5}, "filePath: a.py\nlimit: 5"),
    ],
)
def test_a_calls_arguments_keep_their_lines(name, arguments, shown):
    assert parts_of({"tool_calls": [a_call(name, arguments)]}) == [(name, shown)]


def test_each_result_follows_its_call_and_one_without_a_call_is_kept():
    results = [{"source_call_id": "2", "content": "B"}, {"content": "C"}, {"source_call_id": "1", "content": "A"}]
    step = {"tool_calls": [a_call("a", "a"), a_call("b", "b", "2")], "observation": {"results": results}}
    assert [text for _, text in parts_of(step)] == ["a", "A", "b", "B", "C"]


def test_output_that_an_agent_wrapped_in_json_is_unwrapped():
    content = json.dumps({"returncode": 0, "output": "one\ntwo\n"})
    assert parts_of({"observation": {"results": [{"content": content}]}})[0][1] == "returncode: 0\noutput:\none\ntwo"


def test_reasoning_pictures_and_subagents_are_shown():
    message = [{"type": "text", "text": "Look."}, {"type": "image", "source": {"path": "a.png"}}]
    shown = parts_of({"message": message, "reasoning_content": "Hm."}, subagent_trajectories=[a_trajectory("Mine.")])
    assert shown[:2] == [("Reasoning", "Hm."), ("", "Look.\n[image: a.png]")]
    assert ("", "Mine.") in shown


def test_long_outputs_are_shortened_before_any_step_is_left_out():
    transcript = transcript_of({"steps": [{"message": f"start {'x' * 50_000} end"}] * 200})
    texts = [step.parts[0].text for step in transcript.start]
    assert (len(texts), transcript.left_out) == (200, 0)
    assert all(text.start.startswith("start") and text.end.endswith("end") for text in texts)
    assert all(len(text.start) + text.left_out + len(text.end) == 50_010 for text in texts)
    assert sum(len(text.start + text.end) for text in texts) <= CHARACTER_LIMIT


def test_of_endless_steps_the_first_and_the_last_are_shown():
    text = one_attempt({TRAJECTORY: {"steps": [{"message": f"said {n}."} for n in range(10_000)]}})
    assert "said 0." in text
    assert "said 9999." in text
    assert f"{10_000 - text.count('said '):,} parts left out here. The raw evidence has them all." in text


def test_a_long_output_keeps_its_end_and_points_to_the_evidence():
    text = one_attempt({"verifier/test-stdout.txt": b"x" * (trials.OUTPUT_LIMIT + 992) + b"1 failed"})
    assert "1,000 characters left out here" in text
    assert "1 failed" in text
    assert "Raw evidence s3://memory/runs/evals/nightly/" in text


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({}, "The evidence has no agent/trajectory.json."),
        ({TRAJECTORY: b'{"steps": [{"mess'}, "is damaged"),
        ({TRAJECTORY: b"\xff\xfe\xfa"}, "is damaged"),
        ({TRAJECTORY: b"[" * 100_000}, "is damaged"),
        ({TRAJECTORY: [1]}, "holds no steps"),
        ({TRAJECTORY: a_trajectory("half an emoji \ud83d")}, "half an emoji \\ud83d"),
        ({"agent/nop.txt": b"its log"}, "This is the agent's own output. its log"),
        ({"verifier/test-stdout.txt": b"\x1b[31mred\x1b[0m \x00 \xff \xe2\x80\xae"}, "red \\x00 \ufffd \\u202e"),
        ({"repository.diff": b""}, "repository.diff is empty."),
        ({"artifacts/model.patch": b"+patched"}, "Diff +patched"),
        ({"result.json": {"exception_info": {"exception_message": "It broke."}}}, "Error It broke."),
    ],
)
def test_odd_evidence_gives_a_page_that_says_so(files, said):
    assert said in one_attempt(files)


def test_the_same_task_record_is_read_from_the_evidence_of_an_older_runner():
    assert "ranTests yes" in one_attempt({TRAJECTORY: a_trajectory(command="pytest", output="3 passed")})
    assert "ranTests no" in one_attempt({TRAJECTORY: a_trajectory("I ran the tests.")})


def test_a_file_beyond_the_limit_is_named(monkeypatch):
    monkeypatch.setattr(trials, "FILE_LIMIT_MIB", 1)
    assert "is larger than 1 MiB" in one_attempt({TRAJECTORY: a_trajectory(output="x" * (1 << 20))})


def test_each_step_of_a_task_has_its_transcript_and_its_verifier():
    steps = [{"step_name": name, "verifier_result": {"rewards": {"reward": 1}}} for name in ("plan", "../up", "build")]
    files = {"result.json": {"step_results": steps}}
    for name in ("plan", "build"):
        files[f"steps/{name}/{TRAJECTORY}"] = a_trajectory(f"I {name}.")
        files[f"steps/{name}/verifier/test-stdout.txt"] = f"{name} passed".encode()
    text = one_attempt(files)
    places = [text.index(phrase) for phrase in ("Step plan", "I plan.", "I build.", "plan passed", "build passed")]
    assert places == sorted(places)
    assert "../up" not in text


def test_a_removed_line_that_looks_like_a_header_is_still_removed():
    diff = "diff --git a/q b/q\n--- a/q\n+++ b/q\n@@ -1 +1 @@\n--- a comment\n+new\n same"
    assert [kind for kind, _ in diff_lines(diff)] == ["file", "file", "file", "hunk", "removed", "added", ""]


NAMES = st.sampled_from(["message", "tool_calls", "observation", "results", "content", "arguments", "source", "text"])
ANYTHING = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=50)
@given(st.dictionaries(NAMES, ANYTHING, max_size=3))
def test_no_step_hides_the_next(step):
    assert parts_of(step, {"message": "The end."})[-1] == ("", "The end.")
