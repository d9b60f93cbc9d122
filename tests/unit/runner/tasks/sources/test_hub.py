"""Harbor's real client, against a hub of our own that answers the requests which that client makes."""

import io
import json
import tarfile
from urllib.parse import parse_qs, urlsplit

import pytest

from proctor_runner.bundles import digest_of_task
from tests.support.sources import serving, write_task

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:supabase")

VERSION = "d" * 64


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The names of the tasks in acme/set@latest, None for one that is private."""
    names = []

    def edge(name):
        version = name and {"content_hash": "c" * 64, "package": {"name": name, "org": {"name": "acme"}}}
        return {"task_version_id": "id", "task_version": version}

    def answer(request, body):
        url = urlsplit(request.path)
        last, query = url.path.rpartition("/")[2], parse_qs(url.query)
        if url.path.startswith("/storage/"):
            data = io.BytesIO()
            with tarfile.open(fileobj=data, mode="w:gz") as archive:
                archive.add(tmp_path / last, ".")
            return 200, {}, data.getvalue()
        version = {"id": "1", "content_hash": VERSION}
        rows = {
            "dataset_version_tag": [{"package": {}, "dataset_version": version}] * (query.get("tag") == ["eq.latest"]),
            "dataset_version": [version | {"package": {}}],
            "dataset_version_task": [edge(name) for name in names],
            "dataset_version_file": [],
            "resolve_task_version": body
            and {"id": "2", "archive_path": json.loads(body)["p_name"], "content_hash": "c"},
        }[last]
        later_page = query.get("offset", ["0"]) != ["0"]
        return 200, {"Content-Type": "application/json"}, json.dumps([] if later_page else rows).encode()

    with serving(answer) as url:
        monkeypatch.setattr("harbor.auth.client.SUPABASE_URL", url)
        monkeypatch.setattr("harbor.auth.client.resolve_api_key", lambda: None)
        yield names


def source(**fields):
    return {"source": {"harbor": {"dataset": "acme/set"} | fields}}


@pytest.mark.parametrize("ref", ["latest", "3", f"sha256:{VERSION}"])
def test_a_dataset_is_fetched_and_its_version_recorded(prepare, hub, tmp_path, ref):
    digests = {name: digest_of_task(write_task(tmp_path / name, files={"instruction.md": name})) for name in "ab"}
    hub += digests
    (benchmark,) = prepare(source(ref=ref))[1].benchmarks
    assert {task.name: task.digest for task in benchmark.tasks} == digests
    assert benchmark.origin == f"harbor:acme/set@sha256:{VERSION}"


@pytest.mark.parametrize(
    ("names", "ref", "problem"),
    [
        (["a"], "gone", "Tag 'gone' not found"),
        (["a", None], "latest", "1 of the tasks of acme/set@latest are private"),
        (["a", "a"], "latest", "several tasks are named a"),
        (["a", "empty"], "latest", 'the package "empty" has no task.toml'),
    ],
)
def test_a_dataset_that_cannot_be_had_whole_is_refused(prepare, hub, tmp_path, names, ref, problem):
    write_task(tmp_path / "a")
    (tmp_path / "empty").mkdir()
    hub += names
    (only,) = prepare(source(ref=ref))[0].problems
    assert only.startswith("spec.benchmarks[0].source.harbor.dataset: ")
    assert problem in only
