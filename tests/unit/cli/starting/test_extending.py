"""`proctor extend`, `proctor runs`, and what a dry run says of reuse."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.resources.reuse import Reuse
from proctor_api.resources.run import EvalRunSpec, Fit, TaskSelection
from proctor_cli.runs import restoring, run_list
from proctor_cli.runs.stored_runs import StoredRun
from proctor_cli.starting import extension, savings, submission
from proctor_cli.starting.submission import Request
from proctor_scorer.job.writing import score_run
from tests.support.builders import RUN, a_benchmark, a_plan, a_task
from tests.support.reuse import Namespace


def connected(runs):
    return SimpleNamespace(store=runs.store, namespace=RUN.namespace, all=lambda kind: [], get=lambda *_: None)


@pytest.fixture
def extended(monkeypatch):
    def extend(selection, *, days=0, live=None, **request):
        began = datetime.now(UTC) - timedelta(days=days)
        plan = a_plan([a_benchmark(tasks="ab")], selection=TaskSelection(**selection), created_at=began)
        monkeypatch.setattr(extension, "find_stored", lambda _: StoredRun(None, plan, live))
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
    live = SimpleNamespace(spec={"suite": "suite", "variants": ["agent"], "budget": {"usd": 5}} | ended)
    run, same = (extended({}, live=live, variants=["other", "agent"], spec={"attemptsPerTask": 2}) for _ in range(2))
    assert EvalRunSpec.model_validate(run["spec"]) == EvalRunSpec(
        suite="suite", variants=["agent", "other"], attempts_per_task=2, budget={"usd": 5}, reuse={"from": [RUN.name]}
    )
    assert run["metadata"]["name"] == same["metadata"]["name"] != extended({}, live=live)["metadata"]["name"]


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
    spec = EvalRunSpec.model_validate(restoring.spec_of_plan(a_plan(**given)))
    assert spec == EvalRunSpec(suite="suite", variants=["agent"], **given)
