import json
from dataclasses import replace

from proctor_scorer.report import addresses
from proctor_scorer.report.finding import opening_of
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.sources.runs.variants import read_run
from tests.support.builders import RUN, a_benchmark, a_plan, a_record
from tests.unit.scorer.report.samples import Html, pages_of, report_of
from tests.unit.scorer.samples import stored


def running(ended, reward=lambda attempt: 1, run=RUN):
    """Each variant has ended that many of 20 tasks."""
    plan = a_plan([a_benchmark(tasks=[str(number) for number in range(20)])], variants=list(ended))
    plan = plan.model_copy(update={"run": run})
    records = [a_record(at, reward=reward(at)) for at in plan.attempts() if int(at.task) < ended[at.variant]]
    return read_run(stored(plan, records), plan)


def pair_of(pages):
    data = pages[addresses.PAIR_PAGE].decode().partition('id="pairs">')[2].partition("</script>")[0]
    return json.loads(data)["pairs"]["0-1"]


def test_a_variant_that_is_merely_slower_is_not_shown_to_be_worse():
    pages = pages_of(report_of(running({"quick": 20, "slow": 3})))
    for path in (addresses.FIRST_PAGE, addresses.variant_page("slow")):
        text = Html(pages[path]).text
        assert "not finished 3 of 20 ended" in text
        assert "15.0%" not in text
        assert "85.0 points" not in text
    pair = pair_of(pages)
    assert pair["verdict"] == "They cannot be compared yet. Not finished: slow."
    assert [won["count"] for won in pair["wins"].values()] == [0, 0]
    assert b'"differs":true' not in pages[addresses.LISTING]


def test_nobody_has_a_rank_while_a_rival_is_still_going():
    pages = pages_of(report_of(running({"one": 20, "two": 20, "slow": 3})))
    assert "Leaderboard" not in Html(pages[addresses.FIRST_PAGE]).text


def test_a_run_that_is_still_going_has_no_score_beside_another():
    later = RUN.model_copy(update={"name": "later", "uid": "later"})
    opening = opening_of(score([*running({"monday": 20}), *running({"tuesday": 3}, run=later)]))
    assert opening.headline == "monday scores 100.0% on 20 tasks."
    assert opening.doubts == ["Not finished, and so without a score: tuesday."]


def test_a_gap_to_an_unpublishable_variant_is_doubted_where_it_is_told():
    good, poor = running({"good": 20, "poor": 20}, lambda attempt: int(attempt.variant == "good"))
    pages = pages_of(report_of([good, replace(poor, objections=["It had half the time."])]))
    for text in (pair_of(pages)["verdict"], Html(pages[addresses.variant_page("good")]).text):
        assert "But the gap may mislead. Not publishable, that is, not fit to quote: poor." in text
