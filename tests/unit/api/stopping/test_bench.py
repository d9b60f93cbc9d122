from tests.bench import stopping


def test_the_benchmark_reads_a_table_as_a_spreadsheet_saves_it(tmp_path, monkeypatch):
    rows = [f"agent-{agent},task-{task},{5 * (agent == 0)},5" for agent in range(8) for task in range(40)]
    (tmp_path / "table.csv").write_text("\r\n".join(["agent,task,passes,attempts", *rows, ""]), encoding="utf-8-sig")
    monkeypatch.setenv("PROCTOR_BENCH_TABLE", str(tmp_path / "table.csv"))
    monkeypatch.setattr(stopping, "DRAWS", 5)
    figures = stopping.measure()["stopping"]
    assert (figures["wrongShare"], figures["closeWrongShare"]) == (0, 0)
    # Seven tasks decide it, and by then up to five more of each variant have begun.
    assert 7 / 120 <= figures["attemptShare"] <= 12 / 120
