"""Fixtures that check tasks and prepare suites against a registry in memory."""

import base64
from types import SimpleNamespace

import pytest

from proctor_api.clients.store import require
from proctor_api.ledger import layout
from proctor_api.plans.builds import Build, BuildOrder
from proctor_api.plans.prepared import PreparedSuite, SuiteRequest
from proctor_runner.images import patience, protocol, web
from proctor_runner.jobs.suite import prepare_suite
from proctor_runner.tasks import check_tasks
from proctor_runner.tasks.discovery import Found
from tests.support.registry import Registry
from tests.support.sources import CONFIG, git_backend, serving, write_task
from tests.support.store import MemoryStore


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "127.0.0.1")


@pytest.fixture(autouse=True)
def registry(monkeypatch):
    """Answers for every host but loopback, so nothing leaves the machine. `pauses` notes waits, which take no time."""
    stand_in, send = Registry(), web.Routed.handle_request
    stand_in.pauses = []

    def handle(transport, request):
        return send(transport, request) if request.url.host == "127.0.0.1" else stand_in.handle(request)

    monkeypatch.setattr(web.Routed, "handle_request", handle)
    for module in (patience, protocol):
        monkeypatch.setattr(module, "time", SimpleNamespace(sleep=stand_in.pauses.append))
    return stand_in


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
        reply = prepare_suite(asked, store, secrets=tmp_path / "secrets", pull_folder=tmp_path / "pull-secrets")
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
