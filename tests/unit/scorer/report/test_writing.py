"""`proctor report` and its folder, and the scorer Job and its bucket."""

from datetime import timedelta
from itertools import count

import pytest

from proctor_api.clients.store import StoreError
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.ledger.annotations import Annotation
from proctor_api.plans.plan import RunId
from proctor_api.resources.run import TaskSelection
from proctor_api.results.figures import Estimate
from proctor_api.results.series import GateReport, SeriesEntry, SeriesVariant, append_to_series
from proctor_cli.scoring import sources
from proctor_scorer.job.report import TIME_LIMIT_SECONDS, store_report
from proctor_scorer.report import addresses, pages
from proctor_scorer.report.folder import write_report
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.sources.runs.variants import read_run
from tests.support.builders import NOW, RUN, a_plan, a_record
from tests.unit.scorer.report.samples import Html, an_eventful_run, pages_of, report_of
from tests.unit.scorer.samples import proctor, stored, write_trial

REPORT = layout.report_folder(RUN) + "/"


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def job(tmp_path):
    write_trial(tmp_path / "job", "one")
    return tmp_path / "job"


def test_names_never_become_file_names(tmp_path):
    names = ["..", "CON", "Task", "task", "a\\b:c?*", "x" * 500]
    for number, name in enumerate(names):
        write_trial(tmp_path / "job", f"t{number}", task_name=name, agent={"name": "../../up"}, dataset="../set")
    assert proctor("report", tmp_path / "job", "-o", tmp_path / "out") == f"{tmp_path}/out/index.html\n"
    written = files_in(tmp_path / "out")
    assert all(map(addresses.PAGE.fullmatch, written))
    assert len({path.lower() for path in written}) == 3 + len(names)
    assert not any(str(tmp_path).encode() in page for page in written.values())


def test_it_takes_the_options_of_score(job, tmp_path):
    proctor("report", job, "-o", tmp_path / "out", "--dataset", "set=renamed", "--max-error-share", "0.5")
    text = Html((tmp_path / "out/index.html").read_bytes()).text
    assert "renamed: Binary" in text
    assert "under 50%" in text


def test_a_link_that_an_agent_left_brings_no_other_file_into_the_report(job, tmp_path):
    (tmp_path / "private").write_text("not for the report")
    (verifier := next(job.iterdir()) / "verifier").mkdir()
    (verifier / "test-stdout.txt").symlink_to(tmp_path / "private")
    proctor("report", job, "-o", tmp_path / "out")
    everything = b"".join(files_in(tmp_path / "out").values())
    assert b"not for the report" not in everything
    assert b"was not followed" in everything


def test_an_earlier_report_is_replaced_and_all_else_is_left(job, tmp_path):
    out = tmp_path / "out"
    write_trial(tmp_path / "other", "secret-task")
    proctor("report", tmp_path / "other", "-o", out)
    own = {"notes.txt": b"mine", "tasks-2.html": b"mine", "attempts/0123456789abcdef.html": b"mine"}
    own["kept.html"] = (out / "index.html").read_bytes()
    for name, data in own.items():
        (out / name).write_bytes(data)
    proctor("report", job, "-o", out)
    proctor("report", job, "-o", tmp_path / "fresh")
    assert files_in(out) == files_in(tmp_path / "fresh") | own


@pytest.mark.parametrize("pattern", ["index.html", "attempts/*"])
def test_a_page_that_someone_changed_stops_it_before_it_writes(job, tmp_path, pattern):
    proctor("report", job, "-o", tmp_path / "out")
    page = next((tmp_path / "out").glob(pattern))
    page.write_bytes(page.read_bytes().replace(b"one", b"my note"))
    before = files_in(tmp_path / "out")
    write_trial(job, "two")
    with pytest.raises(ProctorError, match=f"{page.name} was not written by `proctor report`, or was changed"):
        proctor("report", job, "-o", tmp_path / "out")
    assert files_in(tmp_path / "out") == before


def test_a_file_in_the_folders_place_is_refused(job, tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(ProctorError, match="is not a plain folder"):
        proctor("report", job, "-o", tmp_path / "out")


def test_a_name_that_the_file_system_refuses_is_explained(job, tmp_path):
    with pytest.raises(ProctorError, match=r"Cannot write .*: File name too long"):
        proctor("report", job, "-o", tmp_path / ("x" * 300))


def test_an_interrupted_report_says_so_and_can_be_made_again(tmp_path):
    store, plan = an_eventful_run()
    report = report_of(read_run(store, plan))
    store.down = True
    with pytest.raises(StoreError):
        write_report(report, tmp_path)
    assert "have not been written" in (tmp_path / "index.html").read_text()
    store.down = False
    write_report(report, tmp_path)
    assert "have not been written" not in (tmp_path / "index.html").read_text()


def run_job(store, plan, **options):
    """The pages that it wrote."""
    put, keys = store.put, []
    store.put = lambda key, data: (put(key, data), keys.append(key.removeprefix(REPORT)))
    variants = read_run(store, plan)
    store_report(store, plan, variants, score(variants), **options)
    store.put = put
    return {key for key in keys if key.endswith(".html")}


def pages_in(store):
    return {key.removeprefix(REPORT): data for key, data in store.objects.items() if key.endswith((".html", ".js"))}


def test_a_first_page_that_cannot_be_made_again_does_not_go_on_showing_the_earlier_scores(monkeypatch):
    store, plan = an_eventful_run()
    run_job(store, plan)
    monkeypatch.setattr(pages.Report, "first_page", lambda *_, **__: 1 / 0)
    assert run_job(store, plan) == {"index.html"}
    assert b"scored again" in pages_in(store)["index.html"]


def test_the_job_writes_every_page_once_and_then_only_what_changed():
    store, plan = an_eventful_run()
    assert len(run_job(store, plan)) == 1 + 1 + 2 + 12
    assert run_job(store, plan) == set()
    note = Annotation(attempt="agent/bench/retried/1", made_at=NOW, repair_note="Mended by hand.")
    store.put(layout.annotation(RUN, 2), note.encode())
    assert run_job(store, plan) == {"index.html", addresses.attempt_page("agent", "bench", "retried", 1)}
    assert pages_in(store) == pages_of(report_of(read_run(store, plan)))


def test_a_job_that_runs_out_of_time_says_so_and_the_next_goes_on(capsys):
    store, plan = an_eventful_run()
    ticks = count()
    run_job(store, plan, clock=lambda: next(ticks) * TIME_LIMIT_SECONDS / 5.5)
    assert "The pages of 7 attempts have not been written" in Html(pages_in(store)["index.html"]).text
    assert "more than 15 minutes" in capsys.readouterr().err
    assert len(run_job(store, plan)) == 1 + 7
    assert pages_in(store) == pages_of(report_of(read_run(store, plan)))


@pytest.mark.parametrize("error", [StoreError("The store is down."), ZeroDivisionError("A fault of ours.")])
def test_no_failure_of_the_report_fails_the_job(monkeypatch, capsys, error):
    def fail(*arguments):
        raise error

    store, plan = an_eventful_run()
    monkeypatch.setattr(pages, "read_trial", fail)
    run_job(store, plan)
    assert f"The report is unfinished, and `proctor report` can make it: {error}" in capsys.readouterr().err
    assert "The pages of 12 attempts have not been written" in Html(pages_in(store)["index.html"]).text


def test_the_trend_has_the_schedules_runs_up_to_this_one():
    plan = a_plan(series="nightly")
    store = stored(plan, [a_record(next(plan.attempts()))])
    for day in (-2, -1, 0, 1):
        index = Estimate(value=0.5 + day / 10, low=0.2, high=0.8)
        row = SeriesVariant(name="agent", digest="d", index=index, cost_usd=None, verdict=None, is_sound=day != -1)
        run = RunId(namespace=RUN.namespace, name=f"night{day}", uid=str(day))
        entry = SeriesEntry(
            run=run,
            started_at=NOW + timedelta(days=day),
            experiment_digest=None,
            tasks_digest="t",
            verdict=None,
            variants=[row],
            selection=TaskSelection(sample=5 if day == -2 else None),
        )
        append_to_series(store, "nightly", entry)
    run_job(store, plan)
    text = Html(pages_in(store)["index.html"]).text
    assert "3 runs, the last at 50.0%" in text
    assert "night-1 2025-12-31 00:00 UTC cancelled, or too many errors 40.0%" in text
    assert "night-2 2025-12-30 00:00 UTC only some of the suite's tasks 30.0%" in text


def test_the_gates_are_read_from_the_store_in_which_the_run_was_found(monkeypatch, tmp_path):
    """Opened again by its address, a store behind a forwarded port would lack the keys of the release."""
    store, plan = an_eventful_run()
    store.put(layout.gate(RUN), GateReport(verdict="Regressed", message="It fell.", checks=[]).encode())
    monkeypatch.setattr(sources, "find_run", lambda source, *_: {"nightly": (store, plan)}[source])
    proctor("report", "nightly", "-o", tmp_path)
    assert "Gates: Regressed. It fell." in Html((tmp_path / "index.html").read_bytes()).text
