"""A key that makes no sense is a problem whatever its value, wherever a file is read."""

import json

import pytest

from proctor_api.errors import ProctorError
from proctor_api.reading.documents import documents_in
from proctor_api.resources.kinds import RUN, VARIANT
from proctor_cli.starting.files import read_files
from proctor_operator.resource import Resource
from proctor_operator.states import StalledError
from proctor_scorer.sources.user_files import read_prices, read_suite
from tests.support.sources import write
from tests.unit.cli.validating.test_commands import SUITE, problems_of

HEAD = "apiVersion: evals.proctor.dev/v1alpha1\nkind: {}\nmetadata:\n  name: a\n"
A_RUN = HEAD.format("EvalRun") + "spec:\n  suite: a\n  variants: [a]\n"
A_VARIANT = HEAD.format("AgentVariant") + "spec:\n  agent:\n    name: codex\n"
PRICED = A_VARIANT + "  model: {name: openai/a, price: {input: 0,25, output: 1,25}}\n"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (A_RUN + "  budget: {usd: 1,000}", "line 8: spec.budget.usd: 1,000 is read as 1."),
        (A_RUN + "  budget: {usd: 1, 000,000}", "spec.budget.usd: 1,000 is read as 1."),
        (A_RUN + "  budget: {usd:1000}", "spec.budget.usd:1000: has no value."),
        (A_RUN + "  budget:\n    usd: 1,000", "spec.budget.usd: is not a number."),
        (A_RUN + "  budget:\n    usd: 1\n    000:", "spec.budget.0: is not a field."),
        (A_RUN + "  budget: {usd: 010}", "line 8: spec.budget.usd: 010 is read as 8. Write 10,"),
        (A_RUN + "  budget: {usd: true}", "spec.budget.usd: is not a number."),
        (A_RUN + "  parallelism: yes", "spec.parallelism: is not a whole number."),
        (A_RUN + "  startDeadlineSeconds: 30:00", "spec.startDeadlineSeconds: is not a whole number."),
        (A_VARIANT + "    settings: {seeds: [1, 0100]}", "spec.agent.settings.seeds[1]: 0100 is read as 64."),
        (A_RUN + "  budgte:", "spec.budgte: is not a field."),
        (A_RUN + "budget:", "budget: is not a field."),
        (A_RUN.replace("name: a", "name: a\n  namspace: b"), "metadata.namspace: is not a field."),
        (PRICED, "spec.model.price.input: 0,25 is read as 0."),
        (PRICED, "spec.model.price.output: 1,25 is read as 1."),
        (A_VARIANT + "    settings: {temperature: 0,7}", "spec.agent.settings.temperature: 0,7 is read as 0."),
        (A_VARIANT + "  env: {HOSTS: a,b}", "spec.env.b: has no value."),
    ],
)
def test_validate_and_run_name_the_field(tmp_path, text, named):
    assert named in " ".join(problems_of(tmp_path, text, "a.yaml"))
    with pytest.raises(ProctorError) as refusal:
        read_files([str(tmp_path / "a.yaml")])
    assert named in str(refusal.value)


def test_run_puts_no_secret_into_another_namespace_than_was_meant(tmp_path):
    write(tmp_path, {"a.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: a, namspace: b}"})
    with pytest.raises(ProctorError, match=r"Secret a: metadata\.namspace: is not a field"):
        read_files([str(tmp_path / "a.yaml")])


def test_a_field_with_no_value_is_left_out(tmp_path):
    write(tmp_path, {"run.yaml": A_RUN + "  budget:\n  fit: {maxCpus: }", "suite.yaml": SUITE + "  imageRewrites:"})
    assert read_files([str(tmp_path / "run.yaml")])[0]["spec"] == {"suite": "a", "variants": ["a"], "fit": {}}
    assert read_suite(tmp_path / "suite.yaml")[1].image_rewrites == []


@pytest.mark.parametrize(
    ("read", "text", "named"),
    [
        (read_prices, "prices: [{model: m, input: 0,25, output: 1}]", "prices[0].input: 0,25 is read as 0."),
        (read_prices, "prices: [{model: m, input: 1, output: 1, cached: }]", "prices[0].cached"),
        (read_suite, SUITE.replace("name: a,", "name: a, weight: 1,5,"), "benchmarks[0].weight: 1,5 is read as 1."),
        (read_prices, "prices: [{model: m, input: 010, output: 1}]", "prices[0].input: 010 is read as 8."),
        (read_prices, "prices: [{model: m, input: true, output: 1}]", "prices[0].input: is not a number."),
        (read_prices, "prices: [{model: m, input: 1, output: 1:30}]", "prices[0].output: is not a number."),
        (read_suite, SUITE.replace("name: a,", "name: a, weight: on,"), "benchmarks[0].weight: is not a number."),
        (read_suite, SUITE + "  attemptsPerTask: 010", "spec.attemptsPerTask: 010 is read as 8."),
        (read_suite, SUITE + "  attempts:", "spec.attempts: is not a field."),
        (read_suite, SUITE + "attemptsPerTask: 5", "attemptsPerTask: is not a field."),
    ],
)
def test_score_names_the_field(tmp_path, read, text, named):
    with pytest.raises(ProctorError) as refusal:
        read(write(tmp_path, {"a.yaml": text}) / "a.yaml")
    assert named in str(refusal.value)


def test_a_number_that_means_what_it_shows_is_taken(tmp_path):
    write(tmp_path, {"a.yaml": "prices: [{model: m, input: 5e-2, output: 07, cacheRead: 010.5, cacheWrite: 0}]"})
    (price,) = read_prices(tmp_path / "a.yaml")
    assert (price.input, price.output, price.cache_read, price.cache_write) == (0.05, 7, 10.5, 0)


def test_a_files_mode_and_text_may_begin_with_a_zero():
    text = "{defaultMode: 0644, zip: '010', ports: 22:22}"
    assert documents_in(text, "a.yaml") == [{"defaultMode": 0o644, "zip": "010", "ports": "22:22"}]
    assert documents_in("umask: 022", "a.yaml", as_text=True) == [{"umask": "022"}]


def test_the_operator_finds_what_kubectl_dropped_until_it_is_corrected():
    def applied(usd):
        spec = {"suite": "a", "variants": ["a"]}
        note = json.dumps({"spec": spec | {"budget": {"0": None, "usd": 1}, "series": None}})
        metadata = {"name": "a", "annotations": {"kubectl.kubernetes.io/last-applied-configuration": note}}
        return Resource(RUN, {"metadata": metadata, "spec": spec | {"budget": {"usd": usd}}})

    with pytest.raises(StalledError, match=r"its file has spec\.budget\.0, which is no field"):
        applied(1).check_as_applied()
    applied(1000).check_as_applied()


def test_the_operator_finds_a_cut_number_among_an_agents_settings():
    note = json.dumps({"spec": {"agent": {"name": "codex", "settings": {"temperature": 0, "7": None}}}})
    metadata = {"name": "a", "annotations": {"kubectl.kubernetes.io/last-applied-configuration": note}}
    spec = {"agent": {"name": "codex", "settings": {"temperature": 0}}}
    with pytest.raises(StalledError, match=r"spec\.agent\.settings\.7"):
        Resource(VARIANT, {"metadata": metadata, "spec": spec}).check_as_applied()
