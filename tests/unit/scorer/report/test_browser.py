"""A report of a Harbor job, opened from its folder in headless Chromium."""

import pytest
from playwright.sync_api import expect, sync_playwright

from proctor_cli.local import programs
from tests.unit.scorer.report.samples import a_trajectory
from tests.unit.scorer.samples import proctor, write_trial

SCRIPT = "<script>document.title = 'ran'</script><img src=x onerror=alert(1)>"
# A slash would make the start of a task's name its organisation.
TASK = "\"><script>document.title = 'ran'<script> " + "long" * 30
# Passes of four tasks, and the cost of an attempt.
VARIANTS = {"best": (4, 10), "cheap": (1, 0.5), "middling": (3, 9), "unpriced": (2, None)}
PATIENCE_MS = 120_000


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
                agent_result={"cost_usd": cost, "n_input_tokens": 900, "n_output_tokens": 100},
                files={"agent/trajectory.json": a_trajectory(f"{name} says {SCRIPT}", SCRIPT, "</pre>" + SCRIPT)},
            )
            (trial / "verifier").mkdir()
            (trial / "verifier/test-stdout.txt").write_text(f"{number} checked {SCRIPT}")
            (trial / "repository.diff").write_text(f"@@ -0,0 +1 @@\n+{SCRIPT}\n")
    proctor("report", root / "job", "-o", root / "report")
    return root / "report"


@pytest.fixture(scope="module")
def tab():
    chromium = programs.install_if_missing("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"]).new_page()
        tab.set_default_timeout(PATIENCE_MS)
        yield tab


@pytest.fixture
def page(tab, folder):
    """The first page. Whatever a test does from there may log no error and ask for nothing but the report's pages."""
    complaints, requests = [], []
    listeners = {
        "console": lambda message: complaints.append(message.text),
        "pageerror": lambda error: complaints.append(error),
        "request": lambda request: requests.append((request.resource_type, request.url.startswith(folder.as_uri()))),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1200, "height": 800})
    tab.goto((folder / "index.html").as_uri())
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert complaints == []
    assert set(requests) == {("document", True)}


def order(page):
    return page.locator(".leaderboard tbody th a").all_inner_texts()


def test_the_table_sorts_by_mouse_and_keyboard_with_the_unmeasured_last(page):
    assert order(page) == ["best", "middling", "unpriced", "cheap"]
    page.get_by_role("button", name="Cost").click()
    assert order(page) == ["best", "middling", "cheap", "unpriced"]
    page.keyboard.press("Enter")
    assert order(page) == ["cheap", "middling", "best", "unpriced"]
    assert page.locator("[aria-sort=ascending]").all_inner_texts() == ["Cost"]
    page.get_by_role("button", name="Variant").click()
    assert order(page) == sorted(VARIANTS)


def test_a_cell_opens_its_transcript_where_script_tags_are_text(page):
    row = page.locator("#grid tbody tr", has_text=TASK)
    row.locator("td").nth(1).get_by_role("link").click()
    expect(page.locator("h1")).to_have_text(TASK)
    said = page.locator("#transcript pre").all_inner_texts()
    assert said == ["Mend it.", f"middling says {SCRIPT}", SCRIPT, "</pre>" + SCRIPT]
    assert page.locator("#verifier pre").inner_text() == f"0 checked {SCRIPT}"
    assert page.locator("#diff .added").inner_text().strip() == f"+{SCRIPT}"
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
    assert page.title().startswith(TASK)
    page.get_by_role("link", name="← job").click()
    expect(page.locator("#grid tr:target")).to_contain_text(TASK)
    assert page.locator("script").count() == 1


def test_the_grid_can_be_narrowed(page):
    shown = page.locator("#grid tbody tr:visible th")
    page.get_by_label("Only where the variants differ").check()
    assert shown.count() == 3
    page.get_by_label("Find").fill("SET d")
    assert shown.all_text_contents() == ["set d"]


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
