"""The demo, as `make demo` runs it, against figures worked out by hand from its tasks and agents."""

import json
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.e2e.support.lab import SHARED_NAMESPACE, Lab, Run, until
from tests.support.browser import page, tab
from tests.support.paths import ROOT

__all__ = ["page", "tab"]


@pytest.fixture(scope="module")
def output(cluster):
    shutil.rmtree(ROOT / "build/demo", ignore_errors=True)
    # Its agents do the same each time, so two more attempts at each task would only cost minutes.
    done = subprocess.run(
        [sys.executable, "examples/demo/run.py", "--attempts=1"], cwd=ROOT, text=True, capture_output=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def rows(output):
    return {row["name"]: row for row in json.loads((ROOT / "build/demo/results.json").read_text())["variants"]}


@pytest.fixture(scope="module")
def run(cluster, output):
    return Run(Lab(cluster, SHARED_NAMESPACE), "demo")


@pytest.mark.parametrize(
    ("variant", "change", "terminal", "question", "index"),
    [
        ("oracle", 1, 1, 1, 1),
        ("nop", 0, 0, 0, 0),
        # Pooled over tasks this would be 3 of 6.
        ("hasty", 1 / 2, 1 / 3, 1, 11 / 18),
        ("codex-scripted", 0, 2 / 3, 0, 2 / 9),
    ],
)
def test_the_scores(rows, variant, change, terminal, question, index):
    row = rows[variant]
    assert row["index"]["value"] == pytest.approx(index, abs=1e-6)
    assert [
        (part["name"], part["tasks"], part["attempts"], part["passAt1"]["value"]) for part in row["benchmarks"]
    ] == [
        ("change", 2, 2, pytest.approx(change, abs=1e-6)),
        ("terminal", 3, 3, pytest.approx(terminal, abs=1e-6)),
        ("question", 1, 1, question),
    ]
    assert row["publishable"], row["unpublishableReasons"]


def test_efficiency_is_pooled_over_attempts_and_missing_where_nothing_was_measured(rows, run):
    seconds = [record["timing"]["taskSeconds"] for record in run.records() if record["variant"] == "hasty"]
    hasty, codex = rows["hasty"]["efficiency"], rows["codex-scripted"]["efficiency"]
    assert hasty["taskSeconds"] == {"mean": pytest.approx(sum(seconds) / 6, abs=1e-3), "attempts": 6}
    assert hasty["costUsd"] == {"mean": None, "attempts": 0}
    # 8,500 input at $1.25, 8,000 cached at $0.125, and 700 output and reasoning at $10, each per million.
    assert codex["costUsd"] == {"mean": pytest.approx(0.018625), "attempts": 6}


def test_it_shows_progress_and_the_table(output):
    assert "Running" in output
    assert "Complete 24/24" in output
    assert any("hasty" in line and "61.1%" in line for line in output.splitlines())


def test_it_saves_the_report_that_the_job_wrote(run):
    assert run.status["report"] == f"{run.status['evidence']}/report/index.html"
    assert "61.1%" in (ROOT / "build/demo/report/index.html").read_text()


@pytest.fixture(scope="module")
def folder(output):
    return ROOT / "build/demo/report"


def test_a_browser_walks_from_a_failure_to_its_test_and_its_transcript(page):
    page.locator("#variant").select_option("codex-scripted")
    page.locator("#outcome").select_option("fail")
    expect(page.locator("#found")).to_have_text("4 attempts at 4 tasks")
    page.locator("#grid a.mark").first.click()
    expect(page.locator("h1")).to_have_text("add-clamp")
    expect(page.locator("#why code")).to_have_text("clamp keeps a number within its bounds")
    expect(page.locator("#why pre").first).to_contain_text("expected '5 1 9', got ''")

    page.get_by_role("link", name="Next →").click()
    expect(page.locator("h1")).to_have_text("fix-slugify")
    expect(page.locator("#neighbours")).to_contain_text("2 of 4 selected")
    expect(page.locator(".outline li")).to_have_count(4)
    expect(page.locator(".outline .failed code")).to_have_text("cat NOTES.md")

    # Codex's own instructions are long, so they come folded.
    folded = page.locator(".step details:not([open]) pre").first.element_handle()
    assert not folded.is_visible()
    page.get_by_label("Search the transcript").fill(max(folded.text_content().split(), key=len))
    folded.wait_for_element_state("visible")

    page.get_by_role("link", name="← demo").click()
    page.locator("#grid thead a:visible").click()
    expect(page.locator("#tests code")).to_contain_text(["clamp keeps a number"])


def test_kubectl_shows_the_result_and_can_wait_for_it(run, rows):
    run.lab.kubectl("wait", "--for=condition=Complete", "evalrun/demo", "--timeout=10s")
    header, line = run.lab.kubectl("get", "evalrun", "demo").splitlines()
    assert header.split()[:4] == ["NAME", "PHASE", "PROGRESS", "INDEX"]
    assert line.split()[:4] == ["demo", "Complete", "24/24", "oracle=100.0%"]
    assert run.status["results"] == list(rows.values())


def test_the_run_tells_its_story_in_events_and_leaves_no_pod_or_job(run):
    reasons = run.lab.kubectl(
        "get", "events", f"--field-selector=involvedObject.uid={run.uid}", "-o", "jsonpath={.items[*].reason}"
    )
    assert {"Preparing", "Running", "Scoring", "Scored"} <= set(reasons.split())
    selector = f"evals.proctor.dev/owner-uid={run.uid}"
    until(lambda: not run.lab.kubectl("get", "pods,jobs", "-l", selector, "-o", "name"), "the Pods to go", 60)


def test_the_scorer_itself_writes_the_results_and_a_second_run_changes_nothing(run):
    managed = json.loads(run.lab.kubectl("get", "evalrun/demo", "--show-managed-fields", "-o", "json"))
    writers = [item["manager"] for item in managed["metadata"]["managedFields"] if "f:results" in str(item["fieldsV1"])]
    assert writers == ["proctor-scorer"]

    results = run.text("results.json")
    operator = run.lab.get("deployment", "proctor")["spec"]["template"]["spec"]["containers"][0]
    env = [
        {"name": name, "value": value}
        for name, value in run.lab.cluster.env.items()
        if name.startswith(("AWS_", "PROCTOR_"))
    ]
    command = ["python", "-m", "proctor_scorer", "proctor", "demo", run.uid]
    container = {"name": "score", "image": operator["image"], "command": command, "env": env}
    spec = {"serviceAccountName": "proctor-scorer", "automountServiceAccountToken": True, "restartPolicy": "Never"}
    run.lab.apply(
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "rescore"}, "spec": spec | {"containers": [container]}}
    )
    try:
        run.lab.kubectl("wait", "--for=jsonpath={.status.phase}=Succeeded", "pod/rescore", "--timeout=120s")
    finally:
        run.lab.clean_up()
    assert run.text("results.json") == results
    assert run.lab.get("evalrun", "demo")["metadata"]["resourceVersion"] == managed["metadata"]["resourceVersion"]
