"""The example workflow's own scripts. The local builder stands in for docker, and nothing is posted."""

import json
import subprocess
import uuid
from xml.etree import ElementTree

import yaml

from proctor_api.results.series import read_series
from tests.e2e.support.commands import Shell
from tests.e2e.support.lab import manifest
from tests.e2e.support.tasks import build_image, write_task
from tests.support.paths import ROOT

WORKFLOW = yaml.safe_load((ROOT / "examples/pull-request/workflow.yaml").read_text())
SCRIPTS = {step["name"]: step["run"] for step in WORKFLOW["jobs"]["benchmark"]["steps"] if "run" in step}


def test_a_rebuilt_agent_is_held_to_the_nightly_baseline_and_an_unchanged_one_is_not_run_again(cluster, lab, tmp_path):
    proctor, name = Shell(lab), f"nightly-{uuid.uuid4().hex[:8]}"

    def build(work):
        (folder := tmp_path / uuid.uuid4().hex).mkdir()
        (folder / "Dockerfile").write_text("FROM scratch\nCOPY work /agent/work\n")
        (folder / "work").write_text(work)
        return cluster.build_image(folder, name, tag="main")

    def job(run, **env):
        (folder := tmp_path / run).mkdir()
        env |= {"NAMESPACE": lab.namespace, "VARIANT": name, "IMAGE": image, "RUN": run, "BUDGET_USD": "50"}
        env |= {"SCHEDULE": name, "RUNNER_TEMP": str(folder), "GITHUB_STEP_SUMMARY": str(folder / "step.md")}
        steps = [
            subprocess.run(
                ["bash", "-eo", "pipefail", "-c", SCRIPTS[step]], env=proctor.env | env, capture_output=True, text=True
            )
            for step in ("Run it against the baseline", "Summarize", "Clean up")
        ]
        assert [step.returncode for step in steps] == [3, 0, 0], [step.stdout + step.stderr for step in steps]
        return (folder / "step.md").read_text(), ElementTree.fromstring((folder / "junit.xml").read_bytes())

    image, base = build("touch /app/done"), build_image(cluster, tmp_path / "base", "plain")
    for task in "abcd":
        write_task(tmp_path / "tasks" / task, base)
    benchmarks = [{"name": "bench", "source": lab.push(tmp_path / "tasks")}]
    template = {"suite": name, "variants": [name], "gates": {"variants": [name], "regression": {}}}
    lab.apply(
        manifest("BenchmarkSuite", name, {"attemptsPerTask": 1, "benchmarks": benchmarks}),
        manifest(
            "AgentVariant", name, {"agent": {"name": "command", "command": "sh /proctor/kit/work", "image": image}}
        ),
        manifest("EvalSchedule", name, {"schedule": "@yearly", "suspend": True, "runTemplate": {"spec": template}}),
    )
    proctor("run", "--from", name, "--wait")

    assert build("echo 'I broke <it>' | tee /logs/agent/notes.txt") == image
    summary, junit = job(f"{name}-1")
    assert summary.startswith(f"### Regressed against {name}\n")
    assert "4 tasks scored lower" in summary
    assert "| 4 | 0 | n/a |" in summary
    assert [(suite.get("tests"), suite.get("failures")) for suite in junit] == [("2", "1"), ("4", "4")]

    assert "| 4 | 4 | n/a |" in job(f"{name}-2")[0]
    assert len(read_series(lab.store, lab.namespace, name)) == 1
    rows = [json.loads(line) for line in proctor("attempts", f"{name}-2", "-o", "jsonl").stdout.splitlines()]
    assert [(row["score"], row["reusedFrom"].partition("/")[0]) for row in rows] == [(0, f"{name}-1")] * 4
    assert proctor("grep", "broke <it>", f"{name}-2").stdout.count("I broke <it>") == 4
