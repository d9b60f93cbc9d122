"""A report of a Harbor job, opened from its folder in headless Chromium."""

import pytest
from playwright.sync_api import expect

from proctor_scorer.report import grid
from tests.unit.scorer.report.samples import a_trajectory
from tests.unit.scorer.samples import proctor, write_trial

SCRIPT = "<script>document.title = 'ran'</script><img src=x onerror=alert(1)>"
# A slash would make the start of a task's name its organisation.
TASK = "\"><script>document.title = 'ran'<script> " + "long" * 30
OUTPUTS = ["ok", "Exit code 2\nno such file", "filler\n" * 200 + "a needle (1)", "A NEEDLE (1)"]
LONG = {
    "steps": [
        a_trajectory(command=f"make {n}", output=said)["steps"][1] | {"metrics": {"cost_usd": 0.25}}
        for n, said in enumerate(OUTPUTS)
    ]
}
ODD = "unpriced <b>&a=#1+é"
# Passes of four tasks, and the cost of an attempt.
VARIANTS = {"best": (4, 10), "cheap": (1, 0.5), "middling": (3, 9), ODD: (2, None)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("browser")
    for name, (passes, cost) in VARIANTS.items():
        for number, task in enumerate([TASK, "b", "c", "d"]):
            trial = write_trial(
                root / "job",
                f"task-{number}",
                reward=int(number < passes),
                agent={"name": name, "model_name": None},
                task_name=task,
                agent_result={"cost_usd": cost and cost + number, "n_input_tokens": 900, "n_output_tokens": 100},
                files={
                    "agent/trajectory.json": LONG
                    if task == "d" and cost
                    else a_trajectory(f"{name} says {SCRIPT}", SCRIPT, "</pre>" + SCRIPT)
                },
            )
            (trial / "verifier").mkdir()
            (trial / "verifier/test-stdout.txt").write_text(f"FAILED t.py::test_{SCRIPT} - {number} is {SCRIPT}")
            (trial / "repository.diff").write_text(f"@@ -0,0 +1 @@\n+{SCRIPT}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grid, "TASKS_A_PAGE", 3)
        proctor("report", root / "job", "-o", root / "report")
    return root / "report"


def order(page):
    return page.locator(".leaderboard tbody th a").all_inner_texts()


def test_the_table_sorts_by_mouse_and_keyboard_with_the_unmeasured_last(page):
    assert order(page) == ["best", "middling", ODD, "cheap"]
    page.get_by_role("button", name="Cost").click()
    assert order(page) == ["best", "middling", "cheap", ODD]
    page.keyboard.press("Enter")
    assert order(page) == ["cheap", "middling", "best", ODD]
    assert page.locator("[aria-sort=ascending]").all_inner_texts() == ["Cost"]
    page.get_by_role("button", name="Variant").click()
    assert order(page) == sorted(VARIANTS)


def test_a_cell_opens_its_transcript_where_script_tags_are_text(page):
    row = page.locator("#grid tbody tr", has_text=TASK)
    row.locator("td").nth(1).get_by_role("link").click()
    expect(page.locator("h1")).to_have_text(TASK)
    said = page.locator("#transcript pre").all_inner_texts()
    assert said == ["Mend it.", f"middling says {SCRIPT}", SCRIPT, "</pre>" + SCRIPT]
    assert page.locator("#verifier pre").inner_text() == f"FAILED t.py::test_{SCRIPT} - 0 is {SCRIPT}"
    assert page.locator("#diff .added").inner_text().strip() == f"+{SCRIPT}"
    assert (page.locator("body script").count(), page.locator("img").count()) == (1, 0)
    assert page.title().startswith(TASK)
    page.get_by_role("link", name="← job").click()
    expect(page.locator("#grid tr:target")).to_contain_text(TASK)
    assert page.locator("script").count() == 1


def test_the_grid_can_be_narrowed(page):
    shown = page.locator("#grid tbody tr:visible th")
    page.get_by_label("Only where the variants differ").check()
    expect(shown).to_have_text(["set b", "set c", "set d"])
    page.get_by_label("Find").fill("SET d")
    expect(shown).to_have_text(["set d"])


def test_on_a_phone_a_rank_leads_to_a_failure_and_no_page_is_too_wide(page):
    page.set_viewport_size({"width": 360, "height": 700})
    widths = [page.evaluate("document.documentElement.scrollWidth")]
    for link, heading in (("middling", "middling"), ("set/d, attempt 1", "d")):
        page.get_by_role("link", name=link).first.click()
        expect(page.locator("h1")).to_have_text(heading)
        widths.append(page.evaluate("document.documentElement.scrollWidth"))
    assert page.locator(".headline").inner_text() == "✗ Failed"
    assert widths == [360] * 3


def test_the_policy_would_stop_a_script_that_slipped_through(tab, folder, tmp_path):
    path = tmp_path / "index.html"
    path.write_text((folder / "index.html").read_text().replace("<main>", f"<main>{SCRIPT}"))
    tab.goto(path.as_uri())
    assert tab.title() == "job · Proctor"


def test_a_selection_spans_the_grids_pages_and_is_walked_in_its_order(page):
    shown = page.locator("#grid tbody th")
    expect(shown).to_have_count(3)
    page.locator("#variant").select_option("cheap")
    page.get_by_label("Order").select_option("cost")
    expect(shown).to_have_text(["set dup to $3.50", "set cup to $2.50", "set bup to $1.50"])
    page.get_by_role("button", name="Next tasks").click()
    page.reload()
    expect(page.locator("#found")).to_have_text("4 attempts at 4 tasks, page 2 of 2")
    page.locator("#grid a.mark").click()
    page.get_by_role("link", name="← Previous").click()
    expect(page.locator("h1")).to_have_text("b")
    page.get_by_role("link", name="Next →").click()
    expect(page.locator("#neighbours")).to_contain_text("4 of 4 selected")
    page.get_by_role("link", name="← job").click()
    expect(page.locator("#grid .sought")).to_contain_text(TASK)


def test_an_odd_name_stays_whole_in_an_address_and_its_failing_tests_are_text(page):
    page.locator("#failures dd").nth(2).get_by_role("link", name="2 \N{MULTIPLICATION SIGN} Failed").click()
    expect(page.locator("#found")).to_have_text("2 attempts at 2 tasks")
    expect(page.locator("#variant")).to_have_value(ODD)
    page.locator("#grid thead a:visible").click()
    expect(page.locator("#tests code")).to_have_text([f"t.py::test_{SCRIPT}"] * 2)
    page.get_by_role("link", name="Compare with best").click()
    expect(page.locator("#wins h3")).to_have_text([f"{ODD} did better on 0 tasks", "best did better on 2 tasks"])
    expect(page.frame_locator("iframe").first.locator("#why pre")).to_have_text(f"2 is {SCRIPT}")


def test_the_outline_marks_errors_and_search_opens_folded_steps(page):
    page.get_by_label("Find").fill("set d")
    expect(page.locator("#found")).to_have_text("4 attempts at 1 task")
    page.locator("#grid a.mark").first.click()
    expect(page.locator(".outline li")).to_have_count(4)
    assert page.locator(".outline .failed a > *").all_inner_texts() == ["2", "✗ Command", "make 1", "$0.50"]
    folded = page.locator("#step-3 .result pre")
    expect(folded).to_be_hidden()
    page.get_by_label("Search the transcript").fill("needle (1")
    expect(folded).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("#matches")).to_have_text("2 of 2")
    page.goto(page.url.partition("?")[0] + "#step-3")
    expect(folded).to_be_visible()
    expect(page.locator("#step-3 .speaker")).to_be_in_viewport()


def test_the_selection_outlasts_a_visit_to_another_attempt_at_the_task(page, folder, tmp_path):
    for _ in range(2):
        write_trial(tmp_path / "job", reward=0)
    proctor("report", tmp_path / "job", "-o", folder / "twice")
    page.goto(f"{(folder / 'twice/index.html').as_uri()}?outcome=fail")
    expect(page.locator("#found")).to_have_text("2 attempts at 1 task")
    page.locator("#grid a.mark").first.click()
    page.get_by_title("Attempt 2").click()
    expect(page.locator("#neighbours")).to_contain_text("2 of 2 selected")
