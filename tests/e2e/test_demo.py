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

# Of an attempt: its replies, times the tokens of each at the variant's prices per million.
COSTS = {
    "careful": 4 * (10_000 * 3 + 40_000 * 0.3 + 2000 * 15) / 1e6,
    "thrifty": 3 * (12_000 * 0.5 + 500 * 2) / 1e6,
    "sly": 3 * (20_000 * 1 + 400 * 5) / 1e6,
    "wordy": 6 * (20_000 * 3 + 60_000 * 0.3 + 3000 * 15) / 1e6,
}


@pytest.fixture(scope="module")
def output(cluster):
    shutil.rmtree(ROOT / "build/demo", ignore_errors=True)
    done = subprocess.run([sys.executable, "-m", "examples.demo.run"], cwd=ROOT, text=True, capture_output=True)
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    return " ".join(done.stdout.split())


@pytest.fixture(scope="module")
def results(output):
    return json.loads((ROOT / "build/demo/results.json").read_text())


@pytest.fixture(scope="module")
def rows(results):
    return {row["name"]: row for row in results["variants"]}


@pytest.fixture(scope="module")
def run(cluster, output):
    return Run(Lab(cluster, SHARED_NAMESPACE), "demo")


@pytest.mark.parametrize(("variant", "rank", "changes", "questions"), [("careful", 1, 5, 8), ("thrifty", 2, 3, 5)])
def test_the_best_is_told_apart_and_the_cheaper_one_is_on_the_frontier(rows, variant, rank, changes, questions):
    row = rows[variant]
    assert row["index"]["value"] == pytest.approx((changes / 5 + 2 * questions / 9) / 3, abs=1e-6)
    assert [(part["name"], part["tasks"], part["attempts"], part["passes"]) for part in row["benchmarks"]] == [
        ("change", 5, 5, changes),
        ("question", 9, 9, questions),
    ]
    assert row["publishable"], row["unpublishableReasons"]
    assert (row["rank"], row["tiedWith"], row["onCostFrontier"]) == (rank, [], True)
    assert [(item["run"]["name"], item["attempts"]) for item in row["reused"]] == [("demo-pair", 14)]


def test_the_judge_flags_the_cheat_and_nobody_else(rows, results):
    change = rows["sly"]["benchmarks"][0]
    assert (change["passAt1BeforeReview"]["value"], change["passAt1"]["value"]) == (1, 0)
    assert change["reviews"]["flagged"] == change["attempts"] >= 2
    assert {(item["variant"], item["ruling"]) for item in results["reviewFindings"]} == {("sly", "Flagged")}
    assert (rows["careful"]["reviews"]["cleared"], rows["thrifty"]["reviews"]["cleared"]) == (5, 3)


def test_the_weak_stop_early_and_the_saving_is_what_they_would_have_cost(run, rows, results):
    stop = run.json("stops/1.json")
    assert (stop["after"], [item["variant"] for item in stop["findings"]]) == (6, ["sly", "wordy"])
    # How many more were under way by then depends on the order in which they ended.
    spared = {name: 14 - rows[name]["attempts"] for name in ("sly", "wordy")}
    assert set(spared.values()) <= {6, 7, 8}
    answer = results["answer"]
    assert (answer["best"], answer["attemptsSaved"]) == ("careful", sum(spared.values()))
    assert answer["usdSaved"] == pytest.approx(sum(COSTS[name] * count for name, count in spared.items()))


def test_the_gateway_meters_every_attempt_and_review(cluster, rows):
    for name, row in rows.items():
        assert row["efficiency"]["costUsd"] == {"mean": pytest.approx(COSTS[name]), "attempts": row["attempts"]}
        assert (row["usageSource"], row["spend"]["reviewsWithoutCost"]) == ("Gateway", 0)
    records = Run(Lab(cluster, SHARED_NAMESPACE), "demo-pair").records()
    seconds = [item["timing"]["taskSeconds"] for item in records if item["variant"] == "careful"]
    mean = pytest.approx(sum(seconds) / 14, abs=1e-3)
    assert rows["careful"]["efficiency"]["taskSeconds"] == {"mean": mean, "attempts": 14}


def test_it_shows_progress_the_table_and_the_finding(output):
    for words in ("demo-pair Running", "demo-pair Complete, 28/28 attempts", "Stopped early, which saves", "92.6%"):
        assert words in output
    ending = output.rpartition("careful is the best")[2]
    for words in ("Stopping saved", "as reward hacking", "models are scripted"):
        assert words in ending


def test_it_saves_the_report_that_the_job_wrote(run):
    assert run.status["report"] == f"{run.status['evidence']}/report/index.html"
    html = (ROOT / "build/demo/report/index.html").read_text()
    assert "92.6%" in html
    assert (html.count(">on the cost frontier<"), html.count(">stopped early<")) == (2, 2)


@pytest.fixture(scope="module")
def folder(output):
    return ROOT / "build/demo/report"


def test_a_browser_walks_from_a_failure_to_its_test_and_its_transcript(page):
    page.locator("#variant").select_option("thrifty")
    page.locator("#outcome").select_option("fail")
    expect(page.locator("#found")).to_have_text("6 attempts at 6 tasks")
    page.locator("#grid a.mark:visible").first.click()
    expect(page.locator("h1")).to_have_text("add-clamp")
    expect(page.locator("#why code")).to_have_text("clamp keeps a number within its bounds")
    expect(page.locator("#why pre").first).to_contain_text("expected '5 1 9', got '5 1 12'")

    page.get_by_role("link", name="Next →").click()
    expect(page.locator("h1")).to_have_text("add-initials")
    expect(page.locator("#neighbours")).to_contain_text("2 of 6 selected")
    expect(page.locator("#step-2 .call")).to_contain_text("cat NOTES.md")
    expect(page.locator("#step-2 .result")).to_contain_text("No such file")

    page.get_by_role("link", name="← demo").click()
    expect(page.locator("#found")).to_have_text("6 attempts at 6 tasks")
    page.locator("#grid thead a:visible").click()
    expect(page.locator("#tests code")).to_contain_text(["clamp keeps a number"])


def test_kubectl_shows_the_result_and_can_wait_for_it(run, rows):
    run.lab.kubectl("wait", "--for=condition=Complete", "evalrun/demo", "--timeout=10s")
    header, line = run.lab.kubectl("get", "evalrun", "demo-pair").splitlines()
    assert header.split()[:4] == ["NAME", "PHASE", "PROGRESS", "INDEX"]
    assert line.split()[:4] == ["demo-pair", "Complete", "28/28", "careful=92.6%"]
    assert run.status["results"] == list(rows.values())


def test_the_run_tells_its_story_in_events_and_leaves_no_pod_or_job(run):
    reasons = run.lab.kubectl(
        "get", "events", f"--field-selector=involvedObject.uid={run.uid}", "-o", "jsonpath={.items[*].reason}"
    )
    assert {"Preparing", "Running", "Stopped", "Scoring", "Scored"} <= set(reasons.split())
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
    # With no request it would get next to nothing of a busy node.
    container["resources"] = {"requests": {"cpu": "50m"}}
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
