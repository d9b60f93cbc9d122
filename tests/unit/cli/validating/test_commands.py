import json

import pytest
from typer.testing import CliRunner

from proctor_cli.main import app
from proctor_cli.validating.manifests import read_resources
from tests.support.paths import ROOT
from tests.support.sources import CONFIG, SEPARATE, commit, write, write_task

EXAMPLES = ROOT / "examples"
HEAD = "apiVersion: evals.proctor.dev/v1alpha1\nkind: BenchmarkSuite\nmetadata: {name: mine}\n"
BENCHMARK = "{name: a, source: {s3: {prefix: p}}}"
SUITE = HEAD + f"spec:\n  benchmarks: [{BENCHMARK}]\n"


def proctor(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)


def problems_of(tmp_path, text, name="suite.yaml"):
    result = proctor("validate", "--json", write(tmp_path, {name: text}) / name)
    problems = json.loads(result.stdout)["problems"]
    assert result.exit_code == bool(problems)
    return [problem.removeprefix(str(tmp_path / name)) for problem in problems]


def test_a_folder_of_tasks_is_reported_task_by_task_and_left_as_it_is(tmp_path):
    write_task(tmp_path / "judged", "\ufeff" + CONFIG + '[verifier.env]\nK = "${OPENAI_API_KEY}"', {"a.yaml": "["})
    write_task(tmp_path / "broken", "=")
    result = proctor("validate", "--json", tmp_path)
    assert result.exit_code == 1
    assert json.loads(result.stdout) == {
        "tasks": [
            {
                "name": "broken",
                "supported": False,
                "problems": ["task.toml line 1: Invalid statement in '='. Correct the TOML."],
            },
            {"name": "judged", "supported": True, "problems": []},
        ],
        "problems": [],
    }
    assert (tmp_path / "judged/task.toml").read_text().startswith("\ufeff")
    assert proctor("validate", tmp_path / "judged").stdout == "Tasks supported: 1 of 1. Problems: 0.\n"


@pytest.mark.parametrize("name", ["gone", ".", "secret.yaml"])
def test_nothing_to_check_is_not_a_pass(tmp_path, name):
    write(tmp_path, {"secret.yaml": "apiVersion: v1\nkind: Secret\n"})
    assert proctor("validate", tmp_path / name).exit_code == 1


@pytest.mark.parametrize(
    "text",
    [
        SUITE,
        ("\ufeff" + SUITE).replace("\n", "\r\n"),
        SUITE.encode("utf-16"),
        f"---\n# nothing\n---\nkind: Secret\n---\n{SUITE}  imageRewrites:\n",
        "kind: List\nitems:\n- " + SUITE.replace("\n", "\n  "),
    ],
)
def test_a_manifest_as_people_save_it_is_valid(tmp_path, text):
    assert problems_of(tmp_path, text) == []


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (SUITE + "  attempts_per_task: 2", "spec.attempts_per_task: is not a field"),
        (SUITE + "  attemptsPerTask: '2'", "spec.attemptsPerTask: is not a whole number"),
        (SUITE + "attemptsPerTask: 2", "attemptsPerTask: is not a field. Move it under spec"),
        (SUITE + "  benchmarks: []", "line 6: benchmarks is given twice"),
        (SUITE + "  imageRewrites: [{from: A B, to: m.test}]", "spec.imageRewrites[0].from: "),
        (SUITE.replace("v1alpha1", "v1"), "apiVersion: is not Proctor's"),
        (SUITE.replace("BenchmarkSuite", "Suite"), "kind: is not one of Proctor's"),
        (SUITE.replace("mine", "x" * 64), "metadata.name: is not a legal name"),
        (SUITE.replace(BENCHMARK, f"{BENCHMARK}, {BENCHMARK}"), 'spec.benchmarks: "a" is there twice'),
        (SUITE.replace("s3: {prefix: p}", ""), "spec.benchmarks[0].source: give exactly one of"),
        (SUITE.replace("s3: {prefix: p}", "git: {url: -x}"), "spec.benchmarks[0].source.git.url: "),
        (SUITE.replace("prefix: p", "prefix: p, endpoint: 'http://s.test'"), "give bucket and secretName too"),
        (SUITE.replace("name: a", "name: a, verifier: {env: {A: '${B}'}}"), "verifier.env.A: nothing fills ${B}"),
        (HEAD, "spec.benchmarks: is missing"),
        (HEAD + "spec: [", "Correct the YAML"),
    ],
)
def test_a_wrong_manifest_is_told_where(tmp_path, text, problem):
    (only,) = problems_of(tmp_path, text)
    assert problem in only


@pytest.mark.parametrize(
    ("version", "tasks", "rule"),
    [
        ("1.0", 358, "RubricMean"),
        ("1.1", 321, "RubricMean"),
        ("1.2", 321, "AllRubrics"),
        ("1.3", 321, "ResolveRate"),
        ("1.4", 326, "ResolveRate"),
        ("1.5", 303, "ResolveRate"),
    ],
)
def test_the_index_suites_are_valid_and_add_up(version, tasks, rule):
    file = EXAMPLES / f"suites/coding-agent-index-v{version}.yaml"
    assert proctor("validate", file).stdout == "Resources checked: 1. Problems: 0.\n"
    benchmarks = read_resources(file, [])[0].spec.benchmarks
    assert sum(benchmark.expected_tasks for benchmark in benchmarks) == tasks
    assert [(benchmark.weight, benchmark.scoring.rule) for benchmark in benchmarks] == [(1, "Binary")] * 2 + [(1, rule)]


def test_a_suites_sources_are_fetched_for_its_images_and_on_request(tmp_path, git_url, registry):
    write_task(tmp_path / "repo/a", SEPARATE, {"tests/Dockerfile": "FROM python:3\n"})
    write_task(tmp_path / "repo/b")
    write_task(tmp_path / "repo/left-out", CONFIG.replace("base", "unneeded"))
    commit(tmp_path / "repo")
    benchmark = f"{{name: x, source: {{git: {{url: '{git_url}/repo'}}}}, exclude: [{{task: left-out, reason: Slow.}}]}}"
    text = SUITE.replace(BENCHMARK, benchmark) + "  imageRewrites: [{from: docker.io, to: m.test}]"
    suite = write(tmp_path, {"suite.yaml": text}) / "suite.yaml"
    assert proctor("images", suite).stdout == "docker.io/library/python:3 m.test/library/python:3\ntasks.test/base:1\n"
    assert json.loads(proctor("images", "--json", suite).stdout)["images"][1]["tasks"] == ["x/a", "x/b"]
    assert proctor("validate", "--fetch", suite).stdout.startswith("Tasks supported: 2 of 2.")
    assert registry.requests == []


def test_a_list_of_images_that_may_be_incomplete_says_so(tmp_path):
    write_task(tmp_path / "a")
    write_task(tmp_path / "broken", "=")
    result = proctor("images", tmp_path)
    assert (result.exit_code, result.stdout) == (1, "tasks.test/base:1\n")
    assert "may be incomplete" in result.stderr


def test_an_image_with_a_digest_is_listed_without_its_tag(tmp_path, git_url):
    digest = "@sha256:" + "a" * 64
    write_task(tmp_path / "repo/a", CONFIG.replace("base:1", f"base:1{digest}"))
    commit(tmp_path / "repo")
    text = SUITE.replace("s3: {prefix: p}", f"git: {{url: '{git_url}/repo'}}")
    write(tmp_path, {"suite.yaml": text + "  imageRewrites: [{from: tasks.test, to: m.test}]"})
    assert proctor("images", tmp_path / "suite.yaml").stdout == f"tasks.test/base{digest} m.test/base{digest}\n"


def test_unknown_agents_and_settings_are_named_and_the_examples_pass(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")
    head = HEAD.replace("BenchmarkSuite", "AgentVariant")
    model = "{name: anthropic/claude-sonnet-5, apiKeySecretRef: {name: a, key: b}}"
    files = "[{path: /a.json, configMapKeyRef: {name: a, key: b}}]"
    agents = {
        "a.yaml": "{name: claud-code}",
        "b.yaml": "{name: claude-code, settings: {reasoning_efort: high}}",
        "c.yaml": "{name: claude-code, settings: {config: /a.json}}",
    }
    for name, agent in agents.items():
        write(tmp_path, {name: head + f"spec: {{agent: {agent}, model: {model}, files: {files}}}"})
    result = proctor("validate", "--json", EXAMPLES / "variants", tmp_path)
    name, setting = json.loads(result.stdout)["problems"]
    assert name.startswith(f'{tmp_path}/a.yaml: AgentVariant "mine": spec.agent.name: there is no agent named')
    assert setting.startswith(f'{tmp_path}/b.yaml: AgentVariant "mine": spec.agent.settings: ')
    assert result.exit_code == 1
