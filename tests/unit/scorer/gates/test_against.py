"""A run that is held to a series without joining it, and what a pull request is told of it."""

from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from proctor_api.clients.store import read
from proctor_api.ledger import layout
from proctor_api.resources.gates import Against
from proctor_api.results.document import Results
from proctor_api.results.series import Baseline, Baselines, read_series
from proctor_operator.reuse.identity import conditions_of
from proctor_operator.runs.admission import _problems
from proctor_scorer.gates.junit import junit_of
from proctor_scorer.gates.summary import summary_of
from proctor_scorer.gates.verdicts import Checks
from proctor_scorer.scoring.scores import Scored
from proctor_scorer.sources.runs.variants import read_run
from tests.unit.scorer.gates.nights import Nights

PULL = {"series": None, "against": Against(series="nightly", variant="agent"), "variants": ["pull"]}
HOSTILE = "</failure><img src=x> [a](http://b.test) @team \x1b[2J\x00\ufffe\ud83d\n# c"


@pytest.fixture
def nights():
    nights = Nights(regression={})
    nights.run("1" * 14 + "0")
    return nights


def summary(nights):
    plan, store = nights.plans[-1], nights.store
    baselines = read(store, layout.baseline(plan.run), Baselines).variants
    results = read(store, layout.results(plan.run), Results)
    return summary_of(plan, results, nights.report, read_run(store, plan), baselines)


def junit(nights):
    plan = nights.plans[-1]
    return ElementTree.fromstring(junit_of(plan, nights.report, read_run(nights.store, plan)))


def test_it_is_judged_by_the_series_and_leaves_it_as_it_was(nights):
    assert nights.run("0" * 15, **PULL).verdict == "Regressed"
    passed = nights.run("1" * 15, **PULL)
    assert (passed.verdict, passed.baselines) == ("Passed", {"pull": [nights.plans[0].run]})
    assert [entry.run.name for entry in read_series(nights.store, "evals", "nightly")] == ["night-1"]
    assert conditions_of(nights.plans[-1]) == conditions_of(nights.plans[0])


@pytest.mark.parametrize(
    ("against", "problem"),
    [
        ({"series": "nigthly"}, "nigthly has no good run in"),
        ({"series": "nightly"}, "nightly:VARIANT, with one of: agent."),
    ],
)
def test_with_nothing_to_compare_with_it_does_not_start(nights, against, problem):
    wrong, right = nights.plan(15, **PULL | {"against": Against(**against)}), nights.plan(15, **PULL)
    assert problem in " ".join(_problems(nights.store, wrong, wrong.gates))
    assert _problems(nights.store, right, right.gates) == []


def test_it_never_passes_uncompared(nights):
    plan = nights.plans[0]
    checks = Checks(Scored(*read_run(nights.store, plan)))
    assert checks.regression(plan.gates.regression, Baseline(runs=[])).verdict == "Passed"
    assert Nights(regression={}).run("1" * 15, **PULL).verdict == "Inconclusive"


def test_the_summary_lists_a_few_changed_tasks_and_none_that_was_only_lost(nights):
    nights.run("0" * 12 + "x11", **PULL)
    text = summary(nights)
    assert text.startswith("### Regressed against nightly\n")
    assert "12 tasks scored lower, of which these 10 moved most" in text
    assert text.count("| 100.0% | 0.0% |") == 10
    assert "1 task scored higher" in text
    assert "| pull | bench/t14 | 0.0% | 100.0% |" in text


def test_junit_tells_the_agents_failures_from_lost_attempts(nights):
    nights.run("0" * 12 + "x11", **PULL)
    root = junit(nights)
    totals = [[group.get(name) for name in ("name", "tests", "failures", "errors")] for group in (root, *root)]
    assert totals == [["night-2", "17", "13", "2"], ["Gates", "2", "1", "1"], ["pull", "15", "12", "1"]]
    assert root.find(".//testcase[@name='bench/t12/1']/error").text == "proctor logs evals/night-2 pull/bench/t12/1"


def test_text_stays_text(nights):
    nights.run("0" * 15, **PULL)
    nights.report = nights.report.model_copy(
        update={"checks": [nights.report.checks[0].model_copy(update={"message": HOSTILE})]}
    )
    assert junit(nights).find(".//failure").text.startswith("</failure><img src=x>")
    page = MarkdownIt().render(summary(nights))
    assert [mark for mark in ("<img", "<a ", "<h1", "@team", "\x1b") if mark in page] == []
    assert "&lt;img src=x&gt;" in page
