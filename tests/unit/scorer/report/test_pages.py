import posixpath
from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from proctor_api.ledger import layout
from proctor_api.ledger.follow_ups import Cancellation
from proctor_api.ledger.records import Outcome
from proctor_scorer.attempts import Attempt, Benchmark, Try, Variant
from proctor_scorer.report import addresses, grid
from proctor_scorer.sources.runs.variants import read_run
from tests.support.builders import NOW, RUN, a_benchmark, a_plan, a_record
from tests.unit.scorer.report.samples import Html, an_eventful_run, measured, pages_of, report_of
from tests.unit.scorer.samples import stored, variants_of


@pytest.fixture(scope="module")
def eventful():
    return pages_of(report_of(read_run(*an_eventful_run())))


def attempt_text(pages, task):
    return Html(pages[addresses.attempt_page("agent", "bench", task, 1)]).text


def test_a_lone_publishable_variant_has_no_rank_and_the_page_says_why(eventful):
    text = Html(eventful["index.html"]).text
    assert "No variant is ranked, because only idle is publishable." in text
    assert "Rank" not in text.split()
    unranked = text[text.index("Scores Variant") : text.index("The index is")]
    assert unranked.count("not publishable") == 1
    # Of six tasks four passed, and one of those stays flagged.
    assert unranked.index("50.0%") < unranked.index("66.7%")
    assert "Before review" in unranked
    assert "$2.00 in 4 of 6" in unranked
    assert "Not publishable: all the reasons agent:" in unranked


def test_the_method_is_stated(eventful):
    method = Html(eventful["index.html"]).text.rpartition("Method")[2]
    for fact in (
        "Suite suite digest digest-of-suite",
        "Attempts at a task 1",
        "Timing boundary the agent's start to the verifier's end",
        "Resource policy the tasks' own",
        "Exclusions none",
        "Discarded tries agent: 1 Evicted",
        "up to 3 tries",
        "Regrade, 1 attempt",
    ):
        assert fact in method


def test_every_page_disowns_the_index(eventful):
    pages = [page for path, page in eventful.items() if path != addresses.LISTING]
    assert all("not affiliated with Artificial Analysis" in Html(page).text for page in pages)


@pytest.mark.parametrize(
    ("task", "phrases"),
    [
        ("cleared", ["✓ Passed", "Why cleared was Cleared."]),
        ("flagged", ["Score 0.0% Verifier's reward 1", "before review was 100.0%", "Why flagged was Flagged."]),
        ("flagged", ["bash ls Result README", "-a +b", "Same-task record", "firstAttemptPassed no"]),
        ("overruled", ["Score 100.0%", "ruled Cleared, and that stands. It read the manual.", "was Flagged."]),
        ("overruled", ["Annotations 2026-01-01 00:00 UTC ruling: Cleared"]),
        ("pending", ["? Awaits review", "No judge has ruled."]),
        ("regraded", ["which counts 2 failed the second time", "VerifierCrashed", "Regrade 1 reward 0"]),
        ("retried", ["Discarded try Evicted", "The node ran dry.", "Cost not measured", "retried/1/2/trial"]),
    ],
)
def test_an_attempts_page_tells_what_befell_it(eventful, task, phrases):
    text = attempt_text(eventful, task)
    assert [phrase for phrase in phrases if phrase not in text] == []


def test_every_link_leads_somewhere_and_every_page_can_be_reached(monkeypatch):
    monkeypatch.setattr(grid, "ATTEMPTS_A_PAGE", 9)
    plan = a_plan([a_benchmark(tasks=list("abcde"))], variants=("one", "two"), attempts=2)
    pages = {path: Html(page) for path, page in pages_of(report_of(variants_of(plan))).items()}
    del pages[addresses.LISTING]
    assert len(pages) == 3 + 1 + 2 + 20
    reached, waiting = set(), {"index.html"}
    while waiting:
        reached.add(path := waiting.pop())
        for link in pages[path].links:
            _, _, file, _, anchor = urlsplit(link)
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), file)) if file else path
            assert not anchor or anchor in [attributes.get("id") for _, attributes in pages[target].tags]
            waiting |= {target} - reached
    assert reached == pages.keys()


def test_the_order_of_the_sources_changes_no_page():
    variants = variants_of(a_plan(variants=("one", "two"), attempts=11), lambda at: measured(at.number))
    reversed_ = [replace(variant, attempts=variant.attempts[::-1]) for variant in variants[::-1]]
    assert pages_of(report_of(reversed_)) == pages_of(report_of(variants))


def test_a_run_that_was_cancelled_before_any_attempt_has_a_report():
    plan = a_plan()
    store = stored(plan, [])
    store.put(layout.cancellation(RUN), Cancellation(cancelled_at=NOW).encode())
    text = Html(pages_of(report_of(read_run(store, plan)))["index.html"]).text
    assert "No variant is ranked." in text
    assert "The run was cancelled" in text


def test_an_attempt_keeps_its_number_where_a_cancellation_left_a_gap():
    plan = a_plan(attempts=3)
    store = stored(plan, [a_record(attempt) for attempt in plan.attempts() if attempt.number == 2])
    store.put(layout.cancellation(RUN), Cancellation(cancelled_at=NOW).encode())
    (page,) = report_of(read_run(store, plan)).attempt_pages()
    assert "· attempt 2" in Html(page.make()).text


@pytest.mark.parametrize(("variants", "tasks", "attempts"), [(50, 133, 3), (2, 10_000, 1)])
def test_at_20000_attempts_the_first_page_is_under_2_mb(variants, tasks, attempts):
    """With names as long as they can be, long causes, and an oracle whose failures are tasks to mend."""
    one = variants_of(a_plan(), lambda at: measured(1))[0]
    passed = one.attempts[0].deciding
    failed = Try(Outcome.AGENT_ERROR, "SomeLongCauseOfAFailure" * 2, seen=passed.seen)
    names = [f"{number:0128}" for number in range(tasks)]
    benchmark = Benchmark("b" * 63, dict.fromkeys(names, "digest"), tasks)

    def variant(number):
        made = [
            Attempt(benchmark.name, task, f"{task}/{n}", failed if place % (number + 2) else passed)
            for place, task in enumerate(names)
            for n in range(attempts)
        ]
        return Variant(f"{number:063}", "digest", "agent" if number else "oracle", [benchmark], made, one.sources)

    report = report_of([variant(number) for number in range(variants)])
    assert report.attempt_count >= 19_950
    assert len(report.first_page()) < 2_000_000


def test_a_run_that_is_still_going_says_how_far_it_is():
    plan = a_plan([a_benchmark(tasks="abc")])
    done, lost, _ = plan.attempts()
    records = [a_record(done), a_record(lost, outcome=Outcome.INFRASTRUCTURE_ERROR, cause="Evicted")]
    pages = pages_of(report_of(read_run(stored(plan, records), plan)))
    text = Html(pages["index.html"]).text
    assert "Not finished. 1 of 3 attempts have ended." in text
    assert "There is no result yet" in text
    for task in "bc":
        assert "… Not finished" in attempt_text(pages, task)
        assert "Score none yet" in attempt_text(pages, task)
