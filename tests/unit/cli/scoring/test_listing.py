"""`proctor attempts` and `proctor grep`, on Harbor jobs and on runs."""

import csv
import io
import json

import pytest
from typer.testing import CliRunner

from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.ledger.records import Usage
from proctor_api.plans.plan import TryId
from proctor_cli.main import app
from proctor_cli.runs import stored_runs
from proctor_cli.scoring import listing, sources
from tests.support.builders import RUN, a_benchmark, a_plan, a_record
from tests.unit.scorer.samples import at, no_cluster, proctor, scored, stored, write_trial

STORED = f"{RUN.namespace}/{RUN.name}/{RUN.uid}"


def trajectory(output, **fields):
    call = {"tool_call_id": "1", "function_name": "bash", "arguments": {"command": "pytest -q"}}
    results = [{"source_call_id": "1", "content": output}]
    steps = [{"source": "user", "message": "Make pytest pass."}]
    return {"steps": [*steps, {"source": "agent", "tool_calls": [call], "observation": {"results": results}}]} | fields


@pytest.fixture(autouse=True)
def trial(tmp_path, monkeypatch):
    plan = a_plan([a_benchmark(tasks=["a", "b"])])
    store = stored(plan, [a_record(at("a"), usage=Usage(cost_usd=0.5, output_tokens=7))])
    store.put(f"{layout.trial_folder(RUN, TryId(at('a'), 1))}/repository.diff", b"--- a\n+needle\n")
    monkeypatch.setattr(sources, "open_store", lambda namespace: store)
    for module in (stored_runs, listing):
        monkeypatch.setattr(module, "locate", no_cluster)
    monkeypatch.chdir(tmp_path)
    write_trial(tmp_path / "job", "=passes", files={"agent/trajectory.json": trajectory("fine")})
    output = "x" * 50_000 + "\nthe \x1b[31mneedle\x1b[0m \x1b]0;title\x07\ud83d"
    files = {"agent/trajectory.json": trajectory(output), "verifier/test-stdout.txt": "no needle"}
    return write_trial(tmp_path / "job", "fails", reward=0, files=files)


def grep(*arguments):
    result = CliRunner().invoke(app, ["grep", *arguments], catch_exceptions=False)
    return result.exit_code, result.stdout.splitlines(), result.stderr


def test_rows_are_flat_alike_in_both_formats_and_add_up_to_the_score():
    rows = [json.loads(line) for line in proctor("attempts", "job", STORED, "job", "-o", "jsonl").splitlines()]
    assert [(row["source"], row["task"], row["score"], row["cause"], row["ranTests"]) for row in rows] == [
        (RUN.name, "a", 1, None, None),
        (RUN.name, "b", None, None, None),
        ("job", "=passes", 1, None, True),
        ("job", "fails", 0, "Failed", True),
    ]
    assert (rows[0]["costUsd"], rows[0]["outputTokens"], rows[1]["state"]) == (0.5, 7, "Unfinished")
    assert not [value for row in rows for value in row.values() if isinstance(value, list | dict)]
    assert scored("job")["variants"][0]["index"]["value"] == (rows[2]["score"] + rows[3]["score"]) / 2
    cells = list(csv.DictReader(io.StringIO(proctor("attempts", "job", STORED, "-o", "csv"))))
    assert [list(row) for row in cells] == [list(row) for row in rows]
    assert (cells[2]["task"], cells[2]["ranTests"], cells[1]["score"]) == ("'=passes", "true", "")


def test_a_pattern_must_fit_some_source_and_no_rows_still_have_a_header():
    assert len(proctor("attempts", "job", STORED, "--variant", "coder/*", "--task", "fails").splitlines()) == 2
    with pytest.raises(ProctorError, match=r"no variant three\. It has: agent, coder/large"):
        proctor("attempts", "job", STORED, "--variant", "three")
    with pytest.raises(ProctorError, match="no task z"):
        proctor("attempts", "job", "--task", "z")
    assert proctor("attempts", "job", "--cause", "Evicted", "-o", "csv").startswith("source,attempt,")


def test_a_folder_of_manifests_does_not_hide_the_run_of_its_name(tmp_path, monkeypatch):
    (tmp_path / "nightly").mkdir()
    with pytest.raises(ProctorError, match="holds no trials"):
        proctor("attempts", "nightly")
    store, plan = sources.find_run(STORED)
    connection = type("Connection", (), {"store": store})
    monkeypatch.setattr(listing, "find_stored", lambda name: stored_runs.StoredRun(connection, plan, None))
    monkeypatch.setattr("proctor_cli.runs.attempt_list.pods_of", lambda found: {})
    assert "agent/bench/a/1" in proctor("attempts", "nightly")


def test_grep_names_attempt_step_and_line_and_prints_only_text(trial):
    assert grep("needle", "job", STORED)[:2] == (
        0,
        [
            f"{RUN.name}:agent/bench/a/1:repository.diff:2:+needle",
            f"job:{trial.name}:step-2:3:the needle \\x1b]0;title\\x07?",
            f'job:{trial.name}:verifier/test-stdout.txt:1:"no needle"',
        ],
    )
    assert len(grep("x+", "job", "--in", "result")[1][0]) < 400


def test_grep_filters_and_counts(trial):
    assert grep("PYTEST", "job", "-i", "--in", "call", "--cause", "Failed")[1] == [f"{trial.name}:step-2:1:pytest -q"]
    assert grep("the needle", "job", "-c")[1][1].split() == ["job", "coder/large", "1", "1", "2"]
    write_trial(trial.parent.with_name("rest"), "other")
    assert grep("the needle", "job", "rest", "-c")[1][1].split() == ["2", "jobs", "coder/large", "1", "1", "2"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [(["absent", "job"], 1), (["(", "job"], 2), (["-F", "(", "job"], 1), (["a", "./none"], 2), (["a", "job", ""], 2)],
)
def test_grep_exits_as_grep_does(arguments, code):
    assert grep(*arguments)[:2] == (code, [])


def test_grep_follows_a_continuation_and_owns_up_to_what_it_cannot_read(trial, tmp_path):
    (trial / "agent/trajectory.json").write_text(json.dumps(trajectory("", continued_trajectory_ref="more.json")))
    (trial / "agent/more.json").write_text(json.dumps(trajectory("later")))
    assert grep("later", "job")[:2] == (0, [f"{trial.name}:agent/more.json/step-2:2:later"])
    (trial / "agent/more.json").write_text('{"steps": [')
    (tmp_path / "outside").write_text("later")
    (trial / "repository.diff").symlink_to(tmp_path / "outside")
    code, lines, errors = grep("later", "job")
    assert (code, lines, "is damaged" in errors, "was not followed" in errors) == (2, [], True, True)
