"""`proctor run --against`, and the workflow that uses it."""

from types import SimpleNamespace

import pytest
import yaml

from proctor_api.errors import ProctorError
from proctor_cli.starting import applying, submission
from proctor_cli.starting.objects import manifest
from proctor_cli.starting.submission import Request, Submission, compose
from tests.support.paths import ROOT

AGAINST = {"against": {"series": "nightly", "variant": "acme-agent"}}


@pytest.fixture(autouse=True)
def schedule(monkeypatch):
    schedule = yaml.safe_load((ROOT / "examples/gitops/nightly/schedule.yaml").read_text())
    schedule["metadata"] |= {"uid": "1", "namespace": "evals"}
    monkeypatch.setattr(submission, "connect", lambda namespace: SimpleNamespace(require=lambda *_: schedule))
    submission.target.forget()
    return schedule["spec"]["runTemplate"]["spec"]


def test_a_schedule_lends_its_suite_and_gates_and_does_not_own_the_run(schedule):
    schedule["gates"]["variants"] = ["acme-agent"]
    run = compose(Request(schedule="nightly", variants=["pull"], spec=AGAINST)).run
    assert run["metadata"] == {
        "namespace": "evals",
        "labels": {},
        "annotations": {},
        "generateName": "against-nightly-",
    }
    gates = {key: value for key, value in schedule["gates"].items() if key != "webhook"} | {"variants": ["pull"]}
    kept = {key: schedule[key] for key in ("suite", "parallelism", "budget")}
    assert run["spec"] == kept | AGAINST | {"variants": ["pull"], "gates": gates, "reuse": {"policy": "Any"}}


def test_the_same_command_starts_a_new_run_since_the_agent_may_be_rebuilt():
    run = compose(Request(suite="s", variants=["pull"], spec=AGAINST)).run
    assert (run["metadata"], run["spec"]["gates"]) == ({"generateName": "against-nightly-"}, {"regression": {}})


@pytest.mark.parametrize(("given", "policy"), [({"maxAge": "1d"}, "Any"), ({"policy": "Never"}, "Never")])
def test_it_reuses_from_runs_of_any_name_unless_told_otherwise(given, policy):
    run = compose(Request(suite="s", variants=["pull"], spec=AGAINST | {"reuse": given})).run
    assert run["spec"]["reuse"] == given | {"policy": policy}
    assert applying.under_new_name(Submission(None, [], run)).run["spec"]["reuse"] == {"policy": "Never"}


@pytest.mark.parametrize(("image", "is_refused"), [("acme:main", True), ("acme@sha256:1", False), (None, False)])
def test_a_named_run_does_not_answer_for_a_tag_that_may_have_moved(monkeypatch, image, is_refused):
    run = compose(Request(suite="s", variants=["pull"], spec=AGAINST, name="pull")).run
    variant = manifest("AgentVariant", "pull", {"agent": {"image": image}})
    made = Submission(SimpleNamespace(get=lambda *_: variant), [], run)
    assert bool(applying._moving_tags(made)) == is_refused


def test_a_pinned_baseline_is_not_silently_replaced(schedule):
    schedule["gates"]["regression"] = {"pinned": {"evidence": "s3://b/runs/n/r/1"}}
    with pytest.raises(ProctorError, match="without pinned"):
        compose(Request(schedule="nightly", spec=AGAINST))


def test_no_expression_is_expanded_into_a_script_of_the_workflow():
    steps = yaml.safe_load((ROOT / "examples/pull-request/workflow.yaml").read_text())["jobs"]["benchmark"]["steps"]
    scripts = [step["run"] for step in steps if "run" in step]
    assert len(scripts) > 4
    assert [script for script in scripts if "${{" in script] == []
