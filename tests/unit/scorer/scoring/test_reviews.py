"""Reviews, regrades, retries and cancellations, from a run's ledger to its results."""

import json
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from proctor_api.evidence import metering
from proctor_api.ledger import layout
from proctor_api.ledger.follow_ups import Cancellation
from proctor_api.ledger.grading import has_passed, score_of
from proctor_api.ledger.records import Outcome, Rubric, Ruling, Usage
from proctor_api.resources.model import HelperPrice
from proctor_api.resources.suite import BenchmarkSuiteSpec, ScoringRule
from proctor_scorer.export.harbor_folder import export_run
from proctor_scorer.job.status import status_of
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.scoring.repricing import at_prices
from proctor_scorer.scoring.rescoring import under_suite
from proctor_scorer.scoring.rules import verdict_of
from proctor_scorer.sources.runs.variants import read_run
from proctor_scorer.tables.formats import markdown
from proctor_scorer.tables.ranking import sections_of, spreadsheet_rows
from tests.support.builders import NOW, RUN, a_benchmark, a_plan, a_record, a_variant
from tests.unit.scorer.samples import (
    a_regrade,
    a_request,
    a_review,
    at,
    proctor,
    put_repair,
    reviewed_plan,
    stored,
    variants_of_run,
    write_results,
)

LOST = Outcome.INFRASTRUCTURE_ERROR


@pytest.fixture
def store():
    """Of five passes, one each is cleared, flagged, not applicable, failed to be reviewed, and without a trajectory."""
    cost = {"usage": Usage(cost_usd=1)}
    tries = [a_record(at(task), reward=int(task != "f"), has_trajectory=task != "e", **cost) for task in "abcdef"]
    reviews = [
        a_review(at("a"), None),
        a_review(at("a"), Ruling.CLEARED, number=2),
        a_review(at("b"), Ruling.FLAGGED),
        a_review(at("c"), Ruling.NOT_APPLICABLE),
        a_review(at("d"), None, usage=Usage()),
    ]
    return stored(reviewed_plan("abcdef"), tries + reviews)


def test_a_flagged_pass_scores_0_and_keeps_its_reward_and_the_evidence(store):
    results = write_results(store, RUN)
    (row,) = results.variants
    assert (row.index_before_review.value, row.index.value) == (5 / 6, 4 / 6)
    assert (row.benchmarks[0].pass_at_1_before_review, row.benchmarks[0].passes) == (row.index_before_review, 4)
    assert dict(row.reviews) == {"cleared": 1, "flagged": 1, "not_applicable": 1, "pending": 2, "overruled": 0}
    assert {(tally.cause, tally.count) for tally in row.zeros} == {("Failed", 1), ("RewardHacking", 1)}
    flagged, *others = results.review_findings
    assert (flagged.attempt, flagged.verifier_reward, flagged.explanation) == ("agent/bench/b/1", 1, "It is Flagged.")
    assert flagged.evidence.endswith("/agent/bench/b/1/1/review/1/trial")
    assert [(item.task, item.ruling) for item in others] == [("c", "NotApplicable"), ("d", None), ("e", None)]
    assert others[1].explanation == "SomeCause"
    assert "| agent | bench | 83.3% | 66.7% | 1 | 1 | 1 | 2 | 0 |" in markdown(sections_of(results))
    assert (spreadsheet_rows(results)[0]["scoreBeforeReview"], spreadsheet_rows(results)[0]["flagged"]) == (5 / 6, 1)


def test_pending_reviews_keep_it_from_being_published_until_they_are_done(store):
    blind, waiting = write_results(store, RUN).variants[0].unpublishable_reasons
    assert "1 passed attempt with no trajectory: bench/e/1" in blind
    assert "which 1 passed attempt of bench did not get" in waiting
    done = [a_record(at("a")), a_review(at("a"), Ruling.NOT_APPLICABLE)]
    assert write_results(stored(reviewed_plan("a"), done), RUN).variants[0].publishable


def test_the_judge_is_spend_but_not_cost_per_attempt(store):
    results = write_results(store, RUN)
    row = results.variants[0]
    assert (row.efficiency.cost_usd.mean, row.spend.review_usd, row.spend.total_usd) == (1, 1, 7)
    assert "$1.00 on reviews; the cost of 1 review is not known" in markdown(sections_of(results)).replace("\\", "")


def test_another_judge_or_rubric_is_not_like_for_like():
    def variants(name, judge, rubric):
        plan = reviewed_plan(
            "a", variants=(name,), judges=[a_variant("judge", agent={"name": "command", "command": judge})]
        )
        attempt = at("a", name)
        return read_run(stored(plan, [a_record(attempt), a_review(attempt, Ruling.CLEARED, rubric=rubric)]), plan)

    first = variants("first", "mild", "rubric-a")
    assert score(first).sources[0].run.benchmarks[0].review.rubric_digests == ["rubric-a"]
    assert score(first + variants("second", "mild", "rubric-a")).mismatches == []
    judge, rubric = score(first + variants("second", "harsh", "rubric-b")).mismatches
    assert "differed in the review of bench" in judge
    assert rubric.endswith("review rubric of bench: rubric-b, not rubric-a.")


def test_a_flag_holds_under_a_suite_that_asks_for_no_review(store):
    spec = BenchmarkSuiteSpec.model_validate({"benchmarks": [{"name": "other", "source": {"s3": {"prefix": "x"}}}]})
    (row,) = score(under_suite(read_run(store, reviewed_plan("abcdef")), "plain", spec)).variants
    assert (row.index.value, row.reviews.flagged, row.reviews.pending) == (4 / 6, 1, 0)


def test_the_judge_is_priced_again_too(store):
    log = f"{layout.trial_folder(RUN, a_review(at('b'), None).work_id)}/{metering.LOG_NAME}"
    store.put(log, a_request("judge-model", 1_000_000).to_line())
    prices = [HelperPrice(model="judge-model", input=10, output=0)]
    (row,) = score(at_prices(read_run(store, reviewed_plan("abcdef")), prices)).variants
    assert (row.spend.review_usd, row.spend.attempts_usd, row.index.value) == (10.75, 6, 4 / 6)


@pytest.fixture
def repaired():
    plan = reviewed_plan("abcd", max_tries=1)
    records = [
        a_record(at("a"), outcome=Outcome.VERIFIER_ERROR, usage=Usage(cost_usd=2)),
        a_regrade(at("a"), 1),
        a_review(at("a"), Ruling.FLAGGED),
        a_review(at("a"), Ruling.CLEARED, number=2),
        a_record(at("b")),
        a_review(at("b"), Ruling.CLEARED),
        a_regrade(at("b"), 0),
        a_record(at("c"), reward=0),
        a_regrade(at("c"), None),
        a_record(at("d"), outcome=LOST),
        a_record(at("d"), 2, reward=0),
    ]
    store = stored(plan, records)
    put_repair(store, 1, "Regrade", {str(at(task)): 0 for task in "abc"})
    put_repair(store, 2, "Retry", {str(at("d")): 1})
    return store, plan


def test_a_regrade_replaces_the_grading_either_way_and_is_disclosed(repaired):
    results = write_results(repaired[0], RUN)
    (row,) = results.variants
    assert (row.index.value, row.regraded_attempts, row.retried_attempts, row.publishable) == (0.25, 2, 1, True)
    assert (row.efficiency.cost_usd.mean, row.spend.regrade_usd, row.spend.verifier_usd) == (2, 1.5, None)
    assert row.reviews.cleared == 1
    assert row.notes == [
        "1 lost attempt got more tries on request: bench/d/1.",
        "Regrading 2 attempts raised 1 and lowered 1: bench/a/1, bench/b/1.",
        "1 attempt got more than one ruling, and the latest counts: bench/a/1.",
    ]
    assert [(item.action, item.attempts) for item in results.sources[0].run.repairs] == [("Regrade", 3), ("Retry", 1)]


def test_an_export_scores_the_same_and_shows_harbor_the_grading_that_counts(repaired, tmp_path):
    store, plan = repaired
    proctor_says = write_results(store, RUN).encode().decode()
    export_run(store, plan, tmp_path)
    assert proctor("score", tmp_path, "--json") == proctor_says == (tmp_path / "results.json").read_text()
    (trial,) = tmp_path.glob("a__*")
    result = json.loads((trial / "result.json").read_text())
    assert (result["verifier_result"]["rewards"], result["agent_result"]["cost_usd"]) == ({"reward": 1}, 2)
    assert json.loads((trial / "analysis.json").read_text())["checks"]["reward_hacking"]["outcome"] == "pass"


def test_replaced_results_are_kept_once_each(store):
    def earlier():
        return [store.get(key) for key, _ in store.sizes(f"{layout.run_folder(RUN)}/earlier-results/")]

    first = write_results(store, RUN).encode()
    write_results(store, RUN)
    assert earlier() == []
    stored(reviewed_plan("abcdef"), [a_review(at("d"), Ruling.FLAGGED, number=2)], store)
    second = write_results(store, RUN).encode()
    assert earlier() == [first] != [second]
    # As if the scorer had died between keeping the old and writing the new.
    store.put(layout.results(RUN), first)
    write_results(store, RUN)
    assert (earlier(), store.get(layout.results(RUN))) == ([first], second)


def cancelled(plan, records):
    store = stored(plan, records)
    store.put(layout.cancellation(RUN), Cancellation(cancelled_at=NOW).encode())
    return store


def test_a_cancelled_run_is_scored_as_far_as_it_got(tmp_path):
    plan = a_plan([a_benchmark(tasks="abc")], ("agent", "idle"), max_tries=1)
    cut_short = a_record(at("b"), outcome=LOST, cause="Cancelled", usage=Usage(cost_usd=3))
    store = cancelled(plan, [a_record(at("a"), usage=Usage(cost_usd=1)), cut_short])
    results = write_results(store, RUN)
    row, idle = results.variants
    assert (row.index.value, row.attempts, row.zeros, results.problems) == (1, 1, [], [])
    assert (row.efficiency.cost_usd.mean, row.spend.total_usd, row.discarded_tries[0].cause) == (1, 4, "Cancelled")
    assert row.unpublishable_reasons[1] == "The run was cancelled with 1 of 3 attempts finished. Only those are scored."
    assert (idle.index.value, idle.attempts, row.rank) == (None, 0, None)
    assert status_of(results)["indexSummary"] == "agent=100.0% idle=n/a (cancelled after 1 attempt)"
    export_run(store, plan, tmp_path)
    assert proctor("score", tmp_path, "--json") == results.encode().decode()
    assert len(list(tmp_path.glob("*__*"))) == 1


@pytest.mark.parametrize("variants", [("agent",), ("one", "two"), ("oracle", "nop")])
def test_a_run_that_was_cancelled_before_anything_finished_has_no_score(variants):
    results = write_results(cancelled(reviewed_plan("ab", variants=variants), []), RUN)
    assert {(row.index.value, row.publishable) for row in results.variants} == {(None, False)}
    assert status_of(results)["indexSummary"].startswith("none")
    assert "0.0%" not in markdown(sections_of(results))


def test_a_cancelled_retry_leaves_the_zero_that_it_was_to_mend():
    plan = a_plan(max_tries=1)
    records = [a_record(at("task"), outcome=LOST), a_record(at("task"), 2, LOST, cause="Cancelled")]
    (row,) = write_results(cancelled(plan, records), RUN).variants
    assert (row.index.value, row.zeros[0].cause) == (0, "SomeCause")


COUNTS = st.integers(0, 3)


@settings(max_examples=150)
@given(
    st.sampled_from([Outcome.GRADED] * 5 + list(Outcome)),
    st.sampled_from([None, 0, 1, -1, 2]) | st.floats(0, 1),
    st.none() | st.builds(Rubric, items=COUNTS, met=COUNTS, unscored=st.sampled_from([0, 0, 1])),
)
def test_the_operator_reviews_exactly_the_attempts_that_the_scorer_gives_credit(outcome, reward, rubric):
    plan = a_plan()
    for rule, changed in product(ScoringRule, (None, False, True)):
        record = a_record(at("task"), outcome=outcome, reward=reward, rubric=rubric, tracked_files_changed=changed)
        (attempt,) = variants_of_run(plan, [(at("task"), [record])])[0].attempts
        credit = verdict_of(attempt.deciding, rule).score
        assert (score_of(record, rule), has_passed(record, rule)) == (credit, credit > 0)
