"""A task's own secrets."""

import os

import pytest
from harbor.agents import base
from harbor.agents.nop import NopAgent
from harbor.models.task.config import MCPServerConfig
from harbor.utils import env

from proctor_api.resources.suite import VerifierSettings
from proctor_runner.grading.verifier_env import verifier_env
from proctor_runner.harbor.host_variables import fill_templates_from
from proctor_runner.pod.containers import with_secrets
from proctor_runner.tasks import Given, push_tasks
from tests.support.sources import CONFIG, write, write_task

FILE = "environment/docker-compose.yaml"
ASKING = CONFIG + 'env = {A = "${GH_TOKEN}"}\n[solution.env]\nB = "${GH_TOKEN}"\n[verifier.env]\nC = "${GH_TOKEN}"\n'
COMPOSE = {FILE: "services: {main: {environment: [GH_TOKEN, 'D=x${A}'], command: 'serve ${GH_TOKEN:-none}'}}"}
VALUE = 'se"cret $A\n\\1'


def test_each_place_that_asks_for_a_missing_secret_is_named(check):
    problems = check(ASKING, COMPOSE).problems
    assert len(problems) == 4
    assert all("nothing fills ${GH_TOKEN}" in problem and "secrets" in problem for problem in problems)


def test_without_a_suite_only_what_is_named_like_a_secret_is_taken_to_be_given(check):
    checked = check(ASKING + 'E = "${REGION}"', COMPOSE, given=Given.by_any_suite())
    assert checked.assumed_secrets == ["GH_TOKEN"]
    assert [problem.partition(":")[0] for problem in checked.problems] == ["task.toml [verifier.env] E"]


def test_the_prepared_suite_names_a_secret_and_only_the_runner_fills_it(prepare, store, tmp_path):
    push_tasks(store, write_task(tmp_path / "tasks/a", ASKING, COMPOSE).parent, "sources/a")
    secrets = [{"name": "GH_TOKEN", "secretRef": {"name": "github", "key": "token"}}]
    benchmark = {"source": {"s3": {"prefix": "sources/a"}}, "secrets": secrets}
    (problem,) = prepare(benchmark)[0].problems
    assert problem.startswith("spec.benchmarks[0].secrets[0]: The key token of Secret github is missing")
    write(tmp_path, {"secrets/github/token": "not-to-be-stored"})
    suite = prepare(benchmark)[1]
    assert b"not-to-be-stored" not in suite.encode()
    filled = with_secrets(suite.benchmarks[0].tasks[0], {"GH_TOKEN": VALUE}).main.compose
    assert (filled.env, filled.command) == ({"GH_TOKEN": VALUE, "A": VALUE, "D": f"x{VALUE}"}, ["serve", VALUE])


def test_a_secret_cannot_go_into_an_image(check):
    files = {FILE: "services: {main: {build: {args: ['T=${T}']}}}"}
    (problem,) = check(files=files, given=Given(secrets=frozenset("T"))).problems
    assert "services.main.build.args[0]: the secret T can fill only environment" in problem


def test_a_verifier_gets_only_the_secrets_that_are_asked_for():
    given = VerifierSettings(env={"B": "${TWO}"})
    assert verifier_env({"A": "${ONE}"}, given, {"ONE": "1", "TWO": "2", "THREE": "3"}) == {"A": "1", "B": "2"}


def test_harbor_fills_templates_with_secrets_that_no_adapter_sees(monkeypatch, tmp_path):
    monkeypatch.setattr(env, "os", os)
    monkeypatch.setattr(base, "resolve_mcp_header_env", base.resolve_mcp_header_env)
    with pytest.raises(ValueError, match="OWN_TOKEN"):
        env.resolve_env_vars({"A": "${OWN_TOKEN}"})
    fill_templates_from({"OWN_TOKEN": "of-the-task"})
    assert env.resolve_env_vars({"A": "${OWN_TOKEN}"}) == {"A": "of-the-task"}
    server = MCPServerConfig(name="a", url="http://a.test", headers={"Authorization": "Bearer ${OWN_TOKEN}"})
    assert "Bearer of-the-task" in NopAgent(tmp_path, mcp_servers=[server]).mcp_header_env.env.values()
    assert "OWN_TOKEN" not in os.environ
