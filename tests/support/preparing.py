"""Fixtures that check tasks and prepare suites with no registry."""

import base64
import json

import pytest

from proctor_api.clients.store import require
from proctor_api.ledger import layout
from proctor_api.plans.builds import Build, BuildOrder
from proctor_api.plans.prepared import PreparedSuite, SuiteRequest
from proctor_runner import programs
from proctor_runner.jobs.suite import prepare_suite
from proctor_runner.tasks import check_tasks
from proctor_runner.tasks.discovery import Found
from tests.support.sources import CONFIG, git_backend, serving, write_task
from tests.support.store import MemoryStore


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "127.0.0.1")


class Skopeo:
    """Answers in skopeo's place. The end-to-end tests use the real one, with a real registry."""

    def __init__(self):
        self.configs = {"tasks.test/base": {"WorkingDir": "/app", "User": "dev", "Env": ["A=b=c"], "Cmd": ["sh"]}}
        self.calls = []

    def __call__(self, arguments):
        self.calls.append(arguments)
        reference = arguments[-1].removeprefix("docker://")
        repository = reference.partition("@")[0] if "@" in reference else reference.rpartition(":")[0]
        if repository not in self.configs:
            raise programs.ProgramError('level=fatal msg="manifest unknown"')
        image = {"os": "linux", "config": self.configs[repository]}
        return json.dumps(image if "--config" in arguments else {"of": reference}).encode()


@pytest.fixture(autouse=True)
def skopeo(monkeypatch):
    fake, run = Skopeo(), programs.run
    monkeypatch.setattr(
        programs, "run", lambda words, **rest: fake(words) if words[0] == "skopeo" else run(words, **rest)
    )
    return fake


@pytest.fixture
def store():
    return MemoryStore()


@pytest.fixture
def git_url(tmp_path):
    with serving(git_backend(tmp_path, "Basic " + base64.b64encode(b"bot:t@k/en").decode())) as url:
        yield url


@pytest.fixture
def prepare(store, tmp_path):
    """Prepare a suite, each benchmark given by its fields. Returns the reply and the stored suite."""

    def run(*benchmarks, request=None, **spec):
        spec["benchmarks"] = [{"name": f"b{index}"} | fields for index, fields in enumerate(benchmarks)]
        asked = SuiteRequest.model_validate({"spec": spec} | (request or {}))
        reply = prepare_suite(asked, store, secrets=tmp_path / "secrets", pull_secrets=tmp_path / "pull-secrets")
        return reply, reply.suite_digest and require(store, layout.prepared_suite(reply.suite_digest), PreparedSuite)

    return run


@pytest.fixture
def check(tmp_path):
    def run(config=CONFIG, files=None, **options):
        (checked,) = check_tasks([Found("task", write_task(tmp_path / "task", config, files))], **options)
        return checked

    return run


@pytest.fixture
def order():
    def make(task="a", seconds=600):
        build = Build(context="environment", dockerfile="environment/Dockerfile", digest=task, timeout_seconds=seconds)
        return BuildOrder(build=build, task=task, task_digest="digest", image=f"built.test/tasks:{task}")

    return make
