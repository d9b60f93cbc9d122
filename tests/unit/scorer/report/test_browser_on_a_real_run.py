"""The run that 0.3.0 stored, beside a second of the same attempts in which a person cleared the flagged pass."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from proctor_api.ledger import layout
from proctor_api.ledger.annotations import Annotation
from proctor_scorer.report.folder import write_report
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.sources.runs.variants import read_run
from tests.support.builders import NOW
from tests.support.reuse import Namespace
from tests.unit.scorer.report.samples import report_of
from tests.unit.test_stored_runs import STORED, StoredRun


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root, run = tmp_path_factory.mktemp("real"), StoredRun(STORED / "0.3.0")
    (first,) = read_run(run.store, run.plan)
    later = run.plan.model_copy(update={"run": run.id.model_copy(update={"uid": "later"}), "may_reuse": True})
    run.store.put(layout.plan(later.run), later.encode())
    Namespace(run.store).take(later)
    (flagged,) = (item.attempt for item in score([first]).review_findings if item.ruling == "Flagged")
    cleared = Annotation(attempt=flagged, made_at=NOW, ruling="Cleared", reason="It was allowed.")
    run.store.put(layout.annotation(later.run, 1), cleared.encode())
    (second,) = read_run(run.store, later)
    write_report(report_of([replace(first, name="monday"), replace(second, name="tuesday")]), root)

    for key in [key for key in run.store.objects if key.startswith(f"{layout.run_folder(run.id)}/attempts/{flagged}/")]:
        run.store.delete(key)
    write_report(report_of(read_run(run.store, run.plan)), root / "going")
    return root


def test_the_first_screen_of_a_phone_tells_what_was_found(page):
    page.set_viewport_size({"width": 360, "height": 700})
    finding = page.locator("#finding")
    expect(finding).to_be_in_viewport(ratio=1)
    for words in (
        "tuesday scores 83.3% and monday 66.7%, but the data cannot tell them apart.",
        "16.7 points apart on 4 tasks",
        "An attempt costs $0.0200",
        "Reused, and not paid for again: 4 attempts",
    ):
        assert words in finding.inner_text()


def test_a_run_that_is_still_going_has_a_banner(page, folder):
    page.goto((folder / "going/index.html").as_uri())
    expect(page.locator("#progress")).to_contain_text("3 of 4 attempts have ended")
    expect(page.locator(".leaderboard .index")).to_have_text("not finished3 of 4 ended")
    page.get_by_label("Outcome").select_option(label="Did not pass")
    expect(page.locator("#found")).to_contain_text("attempt")
    expect(page.locator("#grid a.open")).to_have_count(0)
    page.get_by_label("Outcome").select_option(label="Not finished")
    expect(page.locator("#found")).to_have_text("1 attempt at 1 task")
    page.locator("#grid a.mark").click()
    expect(page.locator("#why")).to_contain_text("It has not ended")


def test_a_view_outlasts_going_back_and_reloading_and_works_by_keyboard(page):
    page.get_by_role("button", name="Variant").press("Enter")
    page.get_by_label("Cause").select_option("RewardHacking")
    expect(page.locator("#found")).to_have_text("1 attempt at 1 task")
    page.locator("#grid a.mark").press("Enter")
    expect(page.locator("#why")).to_contain_text("See step 1.")
    address = page.url
    for go in (page.go_back, page.reload, lambda: (page.goto(address), page.locator("#back").press("Enter"))):
        go()
        expect(page.locator("#found")).to_have_text("1 attempt at 1 task")
        expect(page.locator(".leaderboard tbody th a")).to_have_text(["monday", "tuesday"])


def test_going_back_within_the_page_shows_the_view_of_the_address(page):
    page.get_by_role("link", name="Tasks", exact=True).click()
    page.get_by_label("Cause").select_option("RewardHacking")
    expect(page.locator("#found")).to_have_text("1 attempt at 1 task")
    page.evaluate("setTimeout(() => history.back())")
    expect(page.locator("#grid a.mark")).to_have_count(8)
    expect(page.get_by_label("Cause")).to_have_value("")


def test_a_cause_leads_to_its_attempts_and_a_step_has_a_link(page):
    page.locator("#failures").get_by_role("link", name="Failed").first.click()
    expect(page.locator("#found")).to_have_text("1 attempt at 1 task")
    page.locator("#grid a.mark").click()
    expect(page.locator("#why")).to_contain_text("The verifier did not accept its work.")
    page.get_by_role("link", name="step 1").click()
    page.reload()
    expect(page.locator("#step-1:target")).to_be_in_viewport()


def test_two_runs_are_shown_side_by_side_where_they_disagree(page):
    page.get_by_role("link", name="Compare two").click()
    expect(page.locator("#verdict")).to_contain_text("tuesday is 16.7 points ahead of monday")
    expect(page.locator("#wins li")).to_have_count(1)
    page.goto(f"{page.url}?a=monday&b=tuesday")
    expect(page.locator("#wins li small")).to_have_text("✓ against ⚑")
    page.get_by_label("Variant").select_option("tuesday")
    page.get_by_label("Against").select_option("monday")
    left, right = (page.frame_locator("iframe").nth(side) for side in (0, 1))
    expect(left.locator(".headline")).to_contain_text("Passed")
    expect(right.locator(".headline")).to_contain_text("Flagged")
    expect(right.locator("#step-1")).to_be_visible()
    assert len({frame.bounding_box()["y"] for frame in page.locator("iframe").all()}) == 1
    page.get_by_role("button", name="Diffs").press("Enter")
    page.reload()
    for side in (left, right):
        expect(side.locator("#diff")).to_be_visible()
        expect(side.locator("#transcript")).to_be_hidden()


def test_every_kind_of_page_fits_a_phone_and_turns_dark(page, folder):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    for pattern in ("index.html", "compare.html", "variants/*", "attempts/*"):
        page.goto(min(folder.glob(pattern)).as_uri())
        seen = page.evaluate("[document.documentElement.scrollWidth, getComputedStyle(document.body).backgroundColor]")
        assert seen == [360, "rgb(16, 19, 25)"], pattern
