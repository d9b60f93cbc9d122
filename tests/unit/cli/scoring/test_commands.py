"""How the commands find their sources, and what they print."""

import csv
import html
import json
from datetime import timedelta

import pytest
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from proctor_api.clients.store import StoreSettings
from proctor_api.errors import ProctorError
from proctor_api.plans.plan import RunId
from proctor_api.wording import dollars, percent
from proctor_cli.main import app
from proctor_cli.runs import stored_runs
from proctor_cli.scoring import sources
from proctor_scorer.tables.formats import Remarks, markdown
from tests.support.builders import NOW, RUN, a_benchmark, a_plan, a_record
from tests.unit.scorer.samples import no_cluster, proctor, scored, stored, write_results, write_trial


@pytest.fixture
def store(monkeypatch, tmp_path):
    """The default store, with one run of two variants."""
    plan = a_plan(variants=("nop", "oracle"))
    store = stored(plan, [a_record(attempt, reward=int(attempt.variant == "oracle")) for attempt in plan.attempts()])
    store.settings = StoreSettings(bucket="memory")
    monkeypatch.setattr(sources.os, "environ", {})
    monkeypatch.setattr(sources, "open_store", lambda namespace: store)
    monkeypatch.setattr(sources, "Store", lambda settings: pytest.fail(f"asked {settings}"))
    monkeypatch.setattr(stored_runs, "locate", no_cluster)
    monkeypatch.chdir(tmp_path)
    return store


@pytest.mark.parametrize(
    "source",
    [
        "evals/nightly",
        f"evals/nightly/{RUN.uid}",
        "s3://memory/runs/evals/nightly/",
        f"s3://memory/runs/evals/nightly/{RUN.uid}",
    ],
)
def test_a_run_in_the_store_scores_as_its_job_did(store, source):
    assert proctor("score", source, source, "--json").encode() == write_results(store, RUN).encode()


def test_a_name_that_several_runs_had_means_the_newest(store):
    later = a_plan(run=RunId(namespace="evals", name="nightly", uid="0"), created_at=NOW + timedelta(days=1))
    stored(later, [], store)
    assert scored("evals/nightly")["sources"][0]["name"] == "evals/nightly/0"


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({"AWS_PROFILE": "team"}, StoreSettings(bucket="memory")),
        ({"PROCTOR_STORE_ENDPOINT": "http://store.test"}, StoreSettings(bucket="memory", endpoint="http://store.test")),
    ],
)
def test_the_users_own_settings_come_before_the_local_store(store, monkeypatch, environment, expected):
    asked = []
    monkeypatch.setattr(sources.os, "environ", environment)
    monkeypatch.setattr(sources, "Store", lambda settings: asked.append(settings) or store)
    scored("s3://memory/runs/evals/nightly")
    assert asked == [expected]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("nightly", "nightly does not exist.*NAMESPACE/NAME"),
        ("jobs/typo", "is no folder here, and s3://memory/runs/jobs/typo/ holds no run"),
        ("evals/nightly/other", "plan.json is missing"),
        ("s3://memory/elsewhere", "is not a run in a store"),
        ("", "does not exist"),
    ],
)
def test_a_source_that_is_not_there_says_what_would_do(store, source, message):
    with pytest.raises(ProctorError, match=message):
        scored(source)


def test_compare_takes_variants_of_a_run(store):
    result = json.loads(proctor("compare", "evals/nightly:nop", "s3://memory/runs/evals/nightly:oracle", "--json"))
    assert (result["difference"]["baseline"], result["difference"]["index"]["value"]) == ("nop", 1)
    with pytest.raises(ProctorError, match="Write evals/nightly:VARIANT, with one of: nop, oracle"):
        proctor("compare", "evals/nightly", "evals/nightly:nop")


def test_compare_keeps_two_jobs_of_one_variant_apart(tmp_path):
    for job, cost, rewards in (("at 12:00", 2, (1, 0, 0)), ("later", 0.5, (0, 1, 1))):
        for task, reward in zip("abc", rewards, strict=True):
            write_trial(tmp_path / job, task, reward, agent_result={"cost_usd": cost})
    jobs = tmp_path / "at 12:00", f"{tmp_path / 'later'}:coder/large"
    lines = [line.split() for line in proctor("compare", *jobs).splitlines()]
    assert ["All", "3", "33.3%", "66.7%", "+33.3"] in [line[:5] for line in lines]
    assert ["Cost", "$2.00", "(3)", "$0.50", "(3)", "-$1.50"] in lines
    assert ["set", "a", "100.0%", "0.0%"] in lines
    rows = list(csv.DictReader(proctor("compare", *jobs, "-o", "csv").splitlines()))
    assert [(row["task"], row["change"]) for row in rows if row["task"]] == [("a", "-1.0"), ("b", "1.0"), ("c", "1.0")]


def test_the_share_of_errors_can_be_stated(tmp_path):
    for reward in (1, 1, 1, -1):
        write_trial(tmp_path, reward=reward)
    rows = [scored(tmp_path, "--max-error-share", share)["variants"][0] for share in (0.25, 0.3)]
    assert [row["publishable"] for row in rows] == [False, True]


HOSTILE = '=1+1,"[bold]|*a*_b_`c`<script>[x](y)&amp;:smile:\\'


@pytest.fixture
def hostile_job(tmp_path):
    write_trial(tmp_path, agent={"name": HOSTILE.replace(":", ";"), "model_name": None}, dataset=HOSTILE + "\x1b[2J\n")
    return tmp_path


def test_text_stays_text_in_a_terminal(hostile_job):
    output = proctor("score", hostile_job)
    assert HOSTILE + r"\x1b[2J\n" in output
    assert "\x1b" not in output


def test_text_stays_text_in_an_error(hostile_job):
    with pytest.raises(ProctorError, match=r"\\x1b\[2J"):
        proctor("score", hostile_job, "--dataset", "typo=name")


def test_an_export_of_an_unfinished_run_says_so(store):
    stored(a_plan(run=RunId(namespace="evals", name="busy", uid="0")), [], store)
    assert "unfinished" in CliRunner().invoke(app, ["export", "evals/busy", "busy"]).stderr
    assert "unfinished" not in CliRunner().invoke(app, ["export", "evals/nightly", "done"]).stderr


@pytest.fixture
def busy(store):
    """Two variants have ended, and a third has passed the one task of four that it has got to."""
    plan = a_plan([a_benchmark(tasks="abcd")], variants=("good", "poor", "slow"))
    plan = plan.model_copy(update={"run": RunId(namespace="evals", name="busy", uid="0")})
    ended = [at for at in plan.attempts() if at.variant != "slow" or at.task == "a"]
    stored(plan, [a_record(at, reward=int(at.variant != "poor")) for at in ended], store)
    return "evals/busy"


def test_a_variant_that_is_still_running_has_no_score_and_nobody_a_rank(busy):
    results = scored(busy)
    rows = {row["name"]: row for row in results["variants"]}
    assert {name: row["index"]["value"] for name, row in rows.items()} == {"good": 1, "poor": 0, "slow": None}
    assert [(row["rank"], row["versusLeader"]) for row in rows.values()] == [(None, None)] * 3
    slow = rows["slow"]
    assert slow["benchmarks"][0]["passAt1"]["value"] is slow["reliability"]["everyTime"] is None
    assert slow["zeros"] == []
    assert [pair["index"]["value"] for pair in results["differences"]] == [1, None, None]


@pytest.mark.parametrize("output", ["table", "markdown", "csv"])
def test_no_format_counts_unfinished_attempts_as_zeros(busy, output):
    text = proctor("score", busy, "-o", output)
    assert [figure for figure in ("25.0%", "0.25", "and scored 0") if figure in text] == []
    assert output == "csv" or "slow: 1 of 4 attempts ended" in text


def test_an_export_of_a_running_variant_has_no_score_either(busy, tmp_path):
    proctor("export", busy, "busy")
    assert (tmp_path / "busy/results.json").read_text() == proctor("score", busy, "--json")


def test_a_variant_that_is_still_running_cannot_be_compared(busy):
    assert "A is ahead" in proctor("compare", f"{busy}:good", f"{busy}:poor")
    with pytest.raises(ProctorError, match="slow cannot be compared yet: its run has 3 attempts of it to finish"):
        proctor("compare", f"{busy}:good", f"{busy}:slow")


def test_text_stays_text_in_markdown(hostile_job):
    tokens = MarkdownIt().enable("table").parse(proctor("score", hostile_job, "-o", "markdown"))
    pieces = [child for token in tokens for child in token.children or ()]
    assert {piece.type for piece in pieces} == {"text"}
    assert HOSTILE + r"\x1b[2J\n" in [piece.content for piece in pieces]


@pytest.mark.parametrize("sentence", ["- a", "+ a", "1. a", "# a", "> a"])
def test_a_remark_starts_no_block_in_markdown(sentence):
    text = MarkdownIt().render(markdown([Remarks("Notes", [sentence])]))
    assert f"<li>{html.escape(sentence)}</li>" in text


def test_text_stays_text_in_csv_and_what_is_missing_is_empty(hostile_job):
    index, benchmark = csv.DictReader(proctor("score", hostile_job, "-o", "csv").splitlines())
    assert benchmark["benchmark"] == "'" + HOSTILE + r"\x1b[2J\n"
    assert [index[name] for name in ("benchmark", "score", "costUsd", "costUsdAttempts")] == ["", "1.0", "", "0"]


def test_rounding_never_makes_all_or_nothing():
    assert [*map(percent, (0, 0.0001, 0.9999, 1, None))] == ["0.0%", "0.1%", "99.9%", "100.0%", "n/a"]
    assert [*map(dollars, (0, 0.004, 1234.5))] == ["$0.00", "$0.0040", "$1,234.50"]
