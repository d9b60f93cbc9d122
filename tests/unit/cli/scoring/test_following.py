from types import SimpleNamespace

from proctor_api.ledger import layout
from proctor_cli.scoring import following
from proctor_scorer.report import addresses
from tests.support.builders import RUN, a_benchmark, a_plan, a_record
from tests.unit.scorer.samples import proctor, stored


def test_the_report_follows_a_run_through_an_outage_and_writes_only_what_changed(monkeypatch, tmp_path):
    plan = a_plan([a_benchmark(tasks="ab")])
    first, second = map(a_record, plan.attempts())
    store, live = stored(plan, [first]), SimpleNamespace(has_ended=False)
    monkeypatch.setattr(following, "find_stored", lambda *_, **__: SimpleNamespace(store=store, plan=plan, live=live))
    pages = [tmp_path / addresses.attempt_page(first.variant, "bench", task, 1) for task in "ab"]
    seen = []

    def pause(seconds):
        seen.append(((tmp_path / "index.html").read_text(), pages[0].stat().st_ino))
        store.down = False
        store.put(layout.record(RUN, second.work_id), second.encode())
        store.down, live.has_ended = len(seen) == 1, True

    monkeypatch.setattr(following, "time", SimpleNamespace(sleep=pause))
    proctor("report", "nightly", "--follow", "-o", tmp_path)

    assert ["1 of 2 attempts have ended" in page and 'id="followed"' in page for page, _ in seen] == [True, True]
    last = (tmp_path / "index.html").read_text()
    assert "scores 100.0%" in last
    assert 'id="followed"' not in last
    assert pages[0].stat().st_ino == seen[0][1]
    assert "The verifier accepted its work." in pages[1].read_text()
