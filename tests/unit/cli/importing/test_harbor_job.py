import json

import pytest
import yaml
from typer.testing import CliRunner

from proctor_api.errors import ProctorError
from proctor_cli.main import app
from proctor_cli.validating.manifests import read_resources
from tests.support.sources import write

JOB = {"job_name": "Nightly 1", "datasets": [{"name": "acme/bench", "ref": "3"}]}
CLAUDE = {"name": "claude-code", "model_name": "anthropic/claude-sonnet-5"}


def imported(folder, job, name="config.json"):
    write(folder, {name: json.dumps(job) if name.endswith("json") else yaml.safe_dump(job)})
    file, problems = folder / "out.yaml", []
    given = folder if name == "config.json" else folder / name
    done = CliRunner().invoke(app, ["import", str(given), "-o", str(file)], catch_exceptions=False)
    specs = [document["spec"] for document in yaml.safe_load_all(file.read_text())]
    assert (len(read_resources(file, problems)), problems) == (len(specs), [])
    return specs, done.stdout + file.read_text()


@pytest.mark.parametrize("name", ["config.json", "job.yaml"])
def test_a_job_becomes_a_suite_variants_and_a_run(tmp_path, name):
    git = {"git_url": "https://git.example/tasks.git", "git_commit_id": "a" * 40}
    job = JOB | {
        "n_attempts": 5,
        "timeout_multiplier": 2,
        "orchestrator": {"n_concurrent_trials": 9},
        "agents": [
            CLAUDE | {"kwargs": {"version": "2.1.0", "max_turns": 9}, "env": {"MAX_THINKING_TOKENS": "8"}},
            CLAUDE,
        ],
        "datasets": [{"name": "acme/bench", "ref": "3", "exclude_task_names": ["acme/slow"]}],
        "tasks": [git | {"path": "all/a"}, git | {"path": "all/b"}],
    }
    (suite, first, _, run), said = imported(tmp_path, job, name)
    hub, repository = suite["benchmarks"]
    assert suite["attemptsPerTask"] == 5
    assert (hub["source"], hub["exclude"][0]["task"]) == ({"harbor": {"dataset": "acme/bench", "ref": "3"}}, "slow")
    assert repository["source"] == {"git": {"url": git["git_url"], "ref": "a" * 40, "path": "all"}}
    assert first["agent"] == {"name": "claude-code", "version": "2.1.0", "settings": {"max_turns": 9}}
    assert first["env"] == {"MAX_THINKING_TOKENS": "8"}
    assert run == {
        "suite": "nightly-1",
        "variants": ["claude-code-claude-sonnet-5", "claude-code-claude-sonnet-5-2"],
        "parallelism": 9,
        "tasks": {"names": ["bench/*", "tasks/a", "tasks/b"]},
        "fit": {"timeoutMultiplier": 2},
    }
    assert "Not carried over" not in said


def test_what_does_not_carry_over_is_named(tmp_path):
    job = JOB | {
        "n_atempts": 3,
        "retry": {"max_retries": 2},
        "environment": {"override_cpus": 8},
        "verifier": {"disable": True},
        "agents": [{"import_path": "mine:Agent", "model_name": "bedrock/nova", "override_timeout_sec": 5}],
        "datasets": [{"path": "my tasks", "exclude_task_names": ["slow-*"], "n_tasks": 3}],
    }
    _, said = imported(tmp_path, job)
    named = ["n_atempts", "retry.", "environment.override_cpus", "verifier.disable", "agents[0].override_timeout_sec"]
    named += ["slow-*", "n_tasks", "mine:Agent into an image", "model.baseUrl", "proctor tasks push 'my tasks'"]
    assert [each for each in named if each not in said] == []


def test_agents_are_held_to_their_adapters(tmp_path):
    agents = [CLAUDE | {"name": name} for name in ("openclaw", "of-a-fork")]
    (_, installed, _, _), said = imported(tmp_path, JOB | {"agents": agents})
    assert installed["agent"] == {"name": "openclaw", "version": "latest"}
    assert "no agent named of-a-fork" in said
    assert "spec.agent.version" not in said


def test_no_secret_is_copied(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "hush")
    env = {
        "ANTHROPIC_API_KEY": "hush",
        "GH_PAT": "hush",
        "DB": "pg://me:hush@db",
        "X": "${X:-hush}",
        "Y": "hush" + "a1" * 9,
    }
    agent = CLAUDE | {
        "env": env | {"ANTHROPIC_BASE_URL": "https://me:hush@proxy.example"},
        "kwargs": {"llm": {"extra_headers": {"x": "hush"}}, "api_key": "hush", "flags": ["--api-key", "hush"]},
        "mcp_servers": [{"name": "docs", "url": "https://mcp.example/?k=hush"}],
    }
    tasks = [{"git_url": "https://hush@git.example/tasks", "path": "a"}]
    _, said = imported(tmp_path, JOB | {"agents": [agent], "verifier": {"env": env}, "tasks": tasks})
    assert "hush" not in said
    assert "agents[0].env.GH_PAT" in said


def test_a_file_is_never_overwritten(tmp_path):
    write(tmp_path, {"out.yaml": "mine"})
    with pytest.raises(ProctorError, match="Name a new file"):
        imported(tmp_path, JOB)
    assert (tmp_path / "out.yaml").read_text() == "mine"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"datasets": []}, "no datasets"),
        ({"n_attempts": "x"}, "Harbor would"),
        ({"n_attempts": 101}, "attemptsPerTask"),
    ],
)
def test_a_job_that_cannot_run_writes_nothing(tmp_path, change, reason):
    with pytest.raises(ProctorError, match=reason):
        imported(tmp_path, JOB | change)
    assert not (tmp_path / "out.yaml").exists()
