"""`proctor run --sweep`, the options that ask a question, and how results group a sweep."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
import typer
import yaml

from proctor_api.errors import ProctorError
from proctor_api.ledger.follow_ups import History
from proctor_cli.runs.options import stop_when_of
from proctor_cli.starting import submission
from proctor_cli.starting.objects import manifest, name_of
from proctor_cli.starting.submission import Request, compose
from proctor_scorer.report.pages import Report
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.sources.runs.ledger import RunLedger
from proctor_scorer.sources.runs.variants import variants_of_ledger
from proctor_scorer.tables.formats import markdown
from proctor_scorer.tables.ranking import sections_of
from tests.support.builders import a_benchmark, a_plan, a_record, a_variant

TUNED = {"agent": {"name": "codex", "settings": {"web_search": "disabled"}}, "model": {"name": "openai/gpt"}}
PRICED = TUNED | {"model": {"name": "openai/gpt", "price": {"input": 1, "output": 1}}}
LIVE = {name: manifest("AgentVariant", name, spec) for name, spec in (("tuned", TUNED), ("priced", PRICED))}


@pytest.fixture(autouse=True)
def cluster(monkeypatch):
    monkeypatch.setattr(submission, "connect", lambda _: SimpleNamespace(get=lambda _, name: LIVE[name]))
    for variable in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"):
        monkeypatch.delenv(variable, raising=False)
    submission.target.forget()


def swept(*sweeps, **request):
    made = compose(Request(**{"suite": "s", "sweeps": list(sweeps)} | request))
    specs = {name_of(each): each["spec"] for each in made.others if each["kind"] == "AgentVariant"}
    return {name: specs[name] for name in made.run["spec"]["variants"]}


def results_of(specs, passes=lambda attempt: True):
    plan = a_plan([a_benchmark(tasks="wxyz")], [a_variant(name, **spec) for name, spec in specs.items()])
    ledger = RunLedger({each: History([a_record(each, reward=int(passes(each)))]) for each in plan.attempts()})
    variants = variants_of_ledger(plan, ledger)
    return variants, score(variants)


def test_models_at_efforts_have_readable_names_and_each_providers_own_key():
    made = swept("reasoning_effort=low, high", "model=openai/gpt-5.4,anthropic/claude-sonnet-5", agents=["opencode"])
    assert list(made) == [
        f"opencode-{model}-{effort}"
        for model in ("openai-gpt-5-4", "anthropic-claude-sonnet-5")
        for effort in ("low", "high")
    ]
    last = made["opencode-anthropic-claude-sonnet-5-high"]
    assert last["agent"]["settings"] == {"reasoning_effort": "high"}
    assert last["model"]["apiKeySecretRef"]["name"] == "anthropic"


def test_a_variant_keeps_its_other_settings_and_values_keep_their_kind():
    made = swept("model=mini", "max_turns=10", "env.DEBUG=1", "version=1.10", "mode=off", variants=["tuned"])
    assert made == {
        "tuned-mini-max-turns-10-debug-1-version-1-10-off": {
            "agent": {
                "name": "codex",
                "version": "1.10",
                "settings": {"web_search": "disabled", "max_turns": 10, "mode": "off"},
            },
            "model": {"name": "openai/mini"},
            "env": {"DEBUG": "1"},
        }
    }


def test_a_files_variants_are_swept_and_another_question_replaces_its_own(tmp_path):
    spec = {"suite": "s", "variants": ["tuned"], "stopWhen": {"question": "Index", "marginPoints": 9}}
    (tmp_path / "run.yaml").write_text(yaml.safe_dump(manifest("EvalRun", "r", spec)))
    best = {"stopWhen": {"question": "Best"}}
    made = compose(Request(files=[str(tmp_path)], sweeps=["model=a", "model=b"], spec=best))
    assert made.run["spec"] == {"suite": "s", "variants": ["tuned-a", "tuned-b"]} | best


@pytest.mark.parametrize(
    ("sweep", "who", "message"),
    [
        ("model", {"variants": ["tuned"]}, "Write FIELD=A,B"),
        ("effort=low,,high", {"variants": ["tuned"]}, "lacks a field or a value"),
        ("effort=Low,low", {"variants": ["tuned"]}, "would give the same name"),
        (f"n={','.join(map(str, range(51)))}", {"variants": ["tuned"]}, "makes 51 variants, and a run holds 50"),
        ("model=anthropic/claude", {"variants": ["tuned"]}, "has the key and address of openai"),
        ("model=mini", {"variants": ["priced"]}, "states the price of openai/gpt"),
        ("model=mini", {"agents": ["codex:gpt"]}, "names a model, and so does --sweep"),
        ("effort=low", {"agents": ["oracle"]}, "have no settings"),
        ("maxCostUsd=much", {"variants": ["tuned"]}, "maxCostUsd"),
    ],
)
def test_a_wrong_sweep_is_explained(sweep, who, message):
    with pytest.raises(ProctorError, match=message):
        swept(sweep, **who)


def test_results_are_grouped_by_what_was_varied():
    specs = swept("model=big,small", "reasoning_effort=low,high", agents=["codex"])
    variants, results = results_of(
        specs, lambda each: "big" in each.variant or ("high" in each.variant and each.task < "y")
    )
    assert {axis.varied: {group.value: group.score.value for group in axis.groups} for axis in results.sweep} == {
        "model": {"openai/big": 1, "openai/small": 0.25},
        "reasoning_effort": {"high": 0.75, "low": 0.5},
    }
    assert "| openai/small | 50.0% | 0.0% |" in markdown(sections_of(results))
    assert "Index by model and reasoning_effort" in Report(variants, results).first_page().decode()


def test_agents_with_their_own_models_are_one_axis_and_a_plain_comparison_is_no_sweep():
    agents = ["codex:gpt", "claude-code:sonnet"]
    specs = swept("reasoning_effort=low,high", agents=agents)
    assert [axis.varied for axis in results_of(specs)[1].sweep] == ["agent and model", "reasoning_effort"]
    assert results_of(swept(agents=agents))[1].sweep == []
    assert results_of(dict(list(specs.items())[:3]))[1].sweep == []


def test_a_question_makes_another_run_and_its_options_are_checked():
    def asked(**given):
        return stop_when_of(**{"best": False, "index": False, "verdict": False, "margin": None} | given)

    assert (asked(), asked(index=True, margin=5)) == (None, {"question": "Index", "marginPoints": 5})
    specs = ({}, {"stopWhen": asked(best=True)})
    assert len({name_of(compose(Request(suite="s", agents=["nop", "oracle"], spec=spec)).run) for spec in specs}) == 2
    wrong = [{"best": True, "verdict": True}, {"margin": 2}, {"index": True}, {"best": True, "margin": 0.02}]
    for options in wrong:
        with pytest.raises(typer.BadParameter):
            asked(**options)


def test_a_group_whose_variants_ran_different_tasks_has_the_mean_of_their_scores_as_an_estimate():
    variants, _ = results_of(swept("model=a,b", "n=1,2", agents=["codex"]), lambda each: each.task == "w")
    first = variants[0]
    only_w = [replace(first.benchmarks[0], tasks={"w": "digest-of-w"})]
    variants[0] = replace(first, benchmarks=only_w, attempts=first.attempts[:1])
    groups = score(variants).sweep[0].groups
    assert {group.value: (group.score.value, group.score.low is None, group.is_estimate) for group in groups} == {
        "openai/a": (0.625, True, True),
        "openai/b": (0.25, False, False),
    }


def test_a_sweep_that_is_extended_by_a_value_pays_for_no_variant_twice(monkeypatch):
    before = swept("model=a,b", "reasoning_effort=low,high", agents=["codex"])
    for name, spec in before.items():
        monkeypatch.setitem(LIVE, name, manifest("AgentVariant", name, spec))
    base = manifest("EvalRun", "grid", {"suite": "s", "variants": list(before)})
    base["metadata"]["uid"] = "1"
    made = compose(Request(base=base, sweeps=["reasoning_effort=low,medium"]))
    assert made.run["spec"]["variants"] == [*before, "codex-a-medium", "codex-b-medium"]
    made = compose(Request(base=base, sweeps=["model=c"]))
    assert made.run["spec"]["variants"] == [*before, "codex-low-c", "codex-high-c"]
