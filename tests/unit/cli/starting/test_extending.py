"""`proctor extend`, `proctor runs`, and what a dry run says of reuse."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.ledger.controls import Controls
from proctor_api.resources.gates import GateChecks
from proctor_api.resources.reuse import Reuse
from proctor_api.resources.run import EvalRunSpec, Fit, TaskSelection
from proctor_cli.runs import restoring, run_list
from proctor_cli.runs.stored_runs import StoredRun
from proctor_cli.starting import extension, forecast, savings, submission
from proctor_cli.starting.objects import manifest
from proctor_cli.starting.submission import Request, Submission
from proctor_scorer.job.writing import score_run
from tests.support.builders import RUN, a_benchmark, a_plan, a_task
from tests.support.reuse import Namespace
from tests.support.story import Story, metered


def connected(runs):
    return SimpleNamespace(store=runs.store, namespace=RUN.namespace, all=lambda kind: [], get=lambda *_: None)


def a_live_run(phase, **spec):
    spec |= {"suite": "suite", "variants": ["agent"]}
    return SimpleNamespace(name=RUN.name, spec=spec, status=SimpleNamespace(phase=phase, progress="1/2"))


@pytest.fixture
def extended(monkeypatch):
    def extend(selection, *, days=0, live=None, **request):
        began = datetime.now(UTC) - timedelta(days=days)
        plan = a_plan([a_benchmark(tasks="ab")], selection=TaskSelection(**selection), created_at=began)
        monkeypatch.setattr(extension, "find_stored", lambda _: StoredRun(connected(Namespace()), plan, live))
        monkeypatch.setattr(submission, "connect", lambda namespace: None)
        return submission.compose(extension.extending(RUN.name, Request(**request))).run

    return extend


@pytest.mark.parametrize(
    ("before", "asked", "after"),
    [
        ({"names": ["a"]}, {"names": ["c"]}, {"names": ["a", "c"]}),
        ({"sample": 2, "seed": 7}, {"sample": 5}, {"sample": 5, "seed": 7}),
        ({"sample": 2}, {"names": ["c"]}, {"names": ["bench/a", "bench/b", "c"]}),
        ({"sample": 2, "names": ["a*"]}, {"names": ["*"]}, {}),
        ({}, {"names": ["c"]}, {}),
    ],
)
def test_an_extension_only_adds_tasks(extended, before, asked, after):
    assert TaskSelection(**extended(before, spec={"tasks": asked})["spec"]["tasks"]) == TaskSelection(**after)


def test_it_adds_variants_leaves_behind_what_ended_the_run_and_has_one_name(extended):
    ended = {"cancel": True, "repairs": [{"name": "a", "action": "Retry"}], "reuse": {"policy": "Never"}}
    live = a_live_run("Cancelled", budget={"usd": 5}, **ended)
    run, same = (extended({}, live=live, variants=["other", "agent"], spec={"attemptsPerTask": 2}) for _ in range(2))
    assert EvalRunSpec.model_validate(run["spec"]) == EvalRunSpec(
        suite="suite", variants=["agent", "other"], attempts_per_task=2, budget={"usd": 5}, reuse={"from": [RUN.name]}
    )
    assert run["metadata"]["name"] == same["metadata"]["name"] != extended({}, live=live)["metadata"]["name"]


@pytest.mark.parametrize("phase", ["Suspended", "Stalled"])
def test_a_run_that_may_go_on_is_to_be_cancelled_first(extended, phase):
    with pytest.raises(ProctorError, match=f"is {phase.lower()}, .* `proctor cancel nightly`"):
        extended({}, live=a_live_run(phase))
    assert extended({}, live=a_live_run(phase, cancel=True))["spec"]["reuse"]["from"] == [RUN.name]


def test_a_run_that_is_too_old_is_not_paid_for_again_unasked(extended):
    with pytest.raises(ProctorError, match="give --max-age 10d"):
        extended({}, days=9)
    assert extended({}, days=9, spec={"reuse": {"maxAge": "10d"}})["spec"]["reuse"]["maxAge"] == "10d"


def test_a_dry_run_says_what_is_saved_and_why_the_rest_is_not():
    runs = Namespace()
    runs.run("abc", fields=lambda attempt: None if attempt.task == "c" else {})
    stored = dict(runs.store.objects)
    plan = a_plan([a_benchmark(tasks=["a", a_task("b", digest="edited"), "c", "d"])])
    lines = savings.sentences(savings.savings_of(connected(runs), plan, Reuse()))
    assert [lines[0], *lines[2:]] == [
        "1 attempt will be reused from nightly, which saves $1.00.",
        "  1 will be run, because of a change of the task or its images.",
        "  1 will be run, because of an earlier attempt that did not finish.",
        "  1 will be run, because of a new task, variant or attempt.",
    ]
    hurried = plan.model_copy(update={"fit": Fit(timeout_multiplier=0.5)})
    assert savings.savings_of(connected(runs), hurried, Reuse()).others["a change of spec.fit"] == 3
    assert runs.store.objects == stored


def test_deleted_runs_are_listed_and_only_a_scored_one_is_restored():
    runs = Namespace()
    scored, unfinished, gone = runs.run("a"), runs.run("abc"), runs.run(name="expired")
    score_run(runs.store, scored.run)
    runs.store.delete(layout.plan(gone.run))
    rows, total = run_list.read_rows(connected(runs), 0)
    assert [(row.state, row.suite, row.index_summary, row.spend_usd, row.reused) for row in rows] == [
        ("Complete", "suite", "agent=100.0%", 1, 0),
        ("Unfinished", "suite", None, 2, 1),
        ("Gone", None, None, None, 0),
    ]
    assert [line.split()[0] for line in run_list.table(rows)] == ["RUN", "nightly/00000001", "nightly", "expired"]
    assert run_list.read_rows(connected(runs), 1) == (rows[-1:], total)
    with pytest.raises(ProctorError, match="`proctor extend nightly` completes it"):
        restoring.restore(StoredRun(connected(runs), unfinished, None))


def test_a_deleted_runs_spec_has_every_setting_that_its_plan_froze():
    given = {"fit": Fit(max_cpus=1), "max_provider_wait_seconds": 0, "max_tries": 5, "series": "weekly"}
    spec = EvalRunSpec.model_validate(restoring.spec_of_stored(a_plan(**given), None))
    assert spec == EvalRunSpec(suite="suite", variants=["agent"], **given)


def test_a_deleted_runs_spec_has_every_setting_that_may_be_edited():
    edited = {"parallelism": 1, "startDeadlineSeconds": 60, "budget": {"usd": 0}, "reuse": {"from": ["pilot"]}}
    gates = {"minScore": 0.5, "webhook": {"url": "https://hooks.example/a"}}
    spec = EvalRunSpec.model_validate({"suite": "suite", "variants": ["agent"], "gates": gates} | edited)
    stored = restoring.spec_of_stored(a_plan(gates=GateChecks(min_score=0.5)), Controls.of(spec))
    assert EvalRunSpec.model_validate(stored) == spec


def extension_of_deleted(monkeypatch, runs, plan, **spec):
    monkeypatch.setattr(extension, "find_stored", lambda _: StoredRun(connected(runs), plan, None))
    return extension.extending(plan.run.name, Request(spec=spec)).base["spec"]


async def test_a_deleted_run_is_extended_under_its_last_budget_or_else_one_is_asked_for(monkeypatch):
    story = Story(variants=[metered()], budget={"usd": 50})
    await story.step()
    story.edit(budget={"usd": 20}, parallelism=1)
    await story.step()
    plan = story.plan.model_copy(update={"created_at": datetime.now(UTC)})
    spec = extension_of_deleted(monkeypatch, story, plan)
    assert (spec["budget"], spec["parallelism"]) == ({"usd": 20}, 1)

    story.store.delete(layout.controls(RUN))
    with pytest.raises(ProctorError, match="Give --budget"):
        extension_of_deleted(monkeypatch, story, plan)
    assert extension_of_deleted(monkeypatch, story, plan, budget={"usd": 5})["variants"] == ["agent"]


def test_attempts_that_a_young_run_has_reused_are_not_paid_for_again_unasked(monkeypatch):
    runs = Namespace()
    runs.now = datetime.now(UTC) - timedelta(days=8, hours=1)
    runs.run()
    runs.now += timedelta(days=6)
    with pytest.raises(ProctorError, match="give --max-age 9d"):
        extension_of_deleted(monkeypatch, runs, runs.run())


def test_a_dry_run_of_a_suite_that_is_not_prepared_sees_no_change_in_its_secrets(monkeypatch):
    secrets = [{"name": "TOKEN", "secretRef": {"name": "tasks", "key": "token"}}]
    runs = Namespace()
    runs.run("a", benchmark={"secrets": secrets})
    benchmark = {"name": "bench", "source": {"s3": {"prefix": "bench"}}, "secrets": secrets}
    suite = manifest("BenchmarkSuite", "suite", {"benchmarks": [benchmark]})
    monkeypatch.setattr(forecast, "_fetched", lambda *_: [a_task("a")])
    (seen,) = forecast._suite(Submission(connected(runs), [suite], {}), "suite").benchmarks
    plan = a_plan([a_benchmark(tasks="a", secrets=seen.secrets)])
    assert savings.savings_of(connected(runs), plan, Reuse()).attempts == 1
