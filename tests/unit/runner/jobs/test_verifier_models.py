from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from proctor_api.resources.suite import BenchmarkSuiteSpec
from proctor_runner.jobs import verifier_models
from scripted.provider import Fault, Script, ScriptedProvider
from tests.support.registry import Registry
from tests.support.sources import CONFIG, IMAGE, commit, write_task
from tests.support.wiring import model_at, write_secret

PINNED = CONFIG.replace(IMAGE, "tasks.test/base@" + Registry().tag("tasks.test/base", "1"))
ASKS = PINNED + '[verifier.env]\nEVAL_API_KEY = "${OPENAI_API_KEY}"\nEVAL_MODEL = "${EVAL_MODEL:-gpt-6-sol}"\n'
ITEMS = {"tests/rubrics.json": '[{"id": "1"}]'}


@pytest.fixture
def provider(tmp_path):
    write_secret(tmp_path / "secrets")
    with ScriptedProvider() as running:
        yield running


@pytest.fixture
def benchmark(provider, tmp_path, git_url):
    def make(config=ASKS, files=ITEMS):
        write_task(tmp_path / "questions/one", config, files)
        source = {"git": {"url": f"{git_url}/questions", "ref": commit(tmp_path / "questions")}}
        verifier = {"model": model_at(provider.url, "chat").to_json_data()}
        return {"source": source, "scoring": {"rule": "ResolveRate"}, "verifier": verifier}

    return make


def test_prices_are_frozen_for_each_run_and_are_no_part_of_the_suite(prepare, benchmark, monkeypatch):
    fields = benchmark()
    today, _ = prepare(fields)
    monkeypatch.setattr(verifier_models, "datetime", SimpleNamespace(now=lambda _: datetime(2040, 1, 1, tzinfo=UTC)))
    later, _ = prepare(fields)
    assert (today.problems, today.reproducible) == ([], False)
    assert today.verifier_prices["b0"].has_price("gpt-6-sol")
    assert today.verifier_prices != later.verifier_prices
    assert today.suite_digest == later.suite_digest


def test_with_no_judge_the_same_source_is_reproducible(prepare, benchmark):
    assert prepare(benchmark(PINNED) | {"verifier": None})[0].reproducible


def test_the_job_is_given_the_judges_secret(benchmark):
    assert BenchmarkSuiteSpec(benchmarks=[benchmark() | {"name": "qna"}]).secret_names() == ["provider"]


@pytest.mark.parametrize(
    ("key", "faults", "remedy"),
    [
        ("placeholder-wrong-key", [], "Mend the Secret that model.apiKeySecretRef names."),
        ("", [], "key api-key of Secret provider is empty. Give it a value."),
        (None, [Fault("overloaded")], "it will be asked again."),
    ],
)
def test_a_judge_that_does_not_answer_is_named(prepare, benchmark, provider, tmp_path, key, faults, remedy):
    provider.script = Script(faults=faults)
    if key is not None:
        write_secret(tmp_path / "secrets", key)
    (problem,) = prepare(benchmark())[0].problems
    assert problem.startswith("spec.benchmarks[0].verifier.model: ")
    assert remedy in problem
    assert "placeholder" not in problem


@pytest.mark.parametrize(
    ("config", "files", "said"),
    [
        (ASKS, {}, "ResolveRate needs tests/rubrics.json"),
        (ASKS, {"tests/rubrics.json": "[]"}, "ResolveRate needs tests/rubrics.json"),
        (ASKS.replace("gpt-6-sol", "another"), ITEMS, "Set EVAL_MODEL to gpt-6-sol"),
        (
            ASKS + '[[steps]]\nname = "a"\n',
            ITEMS | {"steps/a/instruction.md": "Do it."},
            "ResolveRate cannot score a multi-step task",
        ),
    ],
)
def test_a_task_that_could_never_be_graded_is_refused(prepare, benchmark, config, files, said):
    problems = prepare(benchmark(config, files))[0].problems
    assert [problem for problem in problems if said in problem and 'task "one"' in problem]
