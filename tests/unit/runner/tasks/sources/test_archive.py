import hashlib
import io
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest

from proctor_runner import limits
from proctor_runner.bundles import digest_of_task, entries_of
from tests.support.sources import serving, write_task


@pytest.fixture
def served():
    """The benchmark whose source is these bytes, behind a redirect."""
    files = {}

    def answer(request, _):
        if request.path.startswith("/tasks.tar.gz"):
            return 302, {"Location": "/file"}, b""
        return (200, {"Content-Encoding": "gzip"}, files["/file"]) if request.path in files else (404, {}, b"")

    def serve(data, name="tasks.tar.gz?signature=hunter2", **fields):
        files["/file"] = data
        return {"source": {"archive": {"url": f"{url}/{name}", "sha256": hashlib.sha256(data).hexdigest()} | fields}}

    with serving(answer) as url:
        yield serve


def packed(tmp_path, kind="gztar"):
    return Path(shutil.make_archive(tmp_path / "out", kind, tmp_path / "root")).read_bytes()


def tar_of(*members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, kind, target in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            archive.addfile(member, io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize("kind", ["gztar", "xztar", "tar", "zip"])
@pytest.mark.parametrize("path", ["", "tasks", "repo-1/tasks"])
def test_an_archive_gives_the_same_task_as_its_folder(prepare, served, tmp_path, kind, path):
    task = write_task(tmp_path / "root/repo-1/tasks/a")
    _, suite = prepare(served(packed(tmp_path, kind), path=path))
    assert [(each.name, each.digest) for each in suite.benchmarks[0].tasks] == [("a", digest_of_task(task))]
    assert "hunter2" not in suite.benchmarks[0].origin


def test_both_kinds_of_link_are_kept(prepare, served, tmp_path):
    task = write_task(tmp_path / "root/a")
    (task / "tests/soft").symlink_to("test.sh")
    (task / "tests/hard").hardlink_to(task / "tests/test.sh")
    assert prepare(served(packed(tmp_path)))[1].benchmarks[0].tasks[0].digest == digest_of_task(task)


def test_a_zip_made_on_windows_has_its_scripts_made_executable(prepare, served, tmp_path):
    task, data = write_task(tmp_path / "a"), io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path, _ in entries_of(task):
            member = zipfile.ZipInfo(f"a/{path}".replace("/", "\\"))
            member.create_system = 0
            archive.writestr(member, (task / path).read_bytes())
    assert prepare(served(data.getvalue()))[1].benchmarks[0].tasks[0].digest == digest_of_task(task)


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"sha256": "0" * 64}, "has the SHA-256"),
        ({"path": "gone"}, "path: the archive has no folder 'gone'"),
        ({"name": "gone"}, "(HTTP 404)"),
        ({"url": "file:///tasks.tar"}, "url: is not an address"),
    ],
)
def test_a_wrong_field_is_named(prepare, served, tmp_path, fields, problem):
    write_task(tmp_path / "root/a")
    (only,) = prepare(served(packed(tmp_path), **fields))[0].problems
    assert only.startswith("spec.benchmarks[0].source.archive.")
    assert problem in only
    assert "hunter2" not in only


@pytest.mark.parametrize(
    ("members", "problem"),
    [
        ([("../../../out", tarfile.REGTYPE, "")], "would lie outside"),
        ([("{out}/file", tarfile.REGTYPE, "")], "would lie outside"),
        ([("a", tarfile.SYMTYPE, "{out}"), ("a/file", tarfile.REGTYPE, "")], "'a/file' cannot be unpacked"),
        ([("a", tarfile.LNKTYPE, "{out}/file")], "would lie outside"),
        ([("a", tarfile.FIFOTYPE, "")], "is not a file, a folder or a link"),
        ([("a/" * 200 + "b", tarfile.REGTYPE, "")], "folders deep"),
    ],
)
def test_an_archive_that_leaves_its_folder_is_refused(prepare, served, tmp_path, members, problem):
    out = tmp_path / "out"
    out.mkdir()
    data = tar_of(*((name.format(out=out), kind, target.format(out=out)) for name, kind, target in members))
    (only,) = prepare(served(data))[0].problems
    assert problem in only
    assert list(out.iterdir()) == []


def test_path_cannot_follow_a_link_out(prepare, served, tmp_path):
    write_task(tmp_path / "outside/a")
    (only,) = prepare(served(tar_of(("tasks", tarfile.SYMTYPE, str(tmp_path / "outside"))), path="tasks"))[0].problems
    assert "has no folder 'tasks'" in only


@pytest.mark.parametrize(("limit", "problem"), [(100, "archive.url: is over"), (50_000, "archive: holds more than")])
def test_size_is_limited_before_and_after_unpacking(prepare, served, tmp_path, monkeypatch, limit, problem):
    write_task(tmp_path / "root/a", files={"zeros": bytes(100_000)})
    monkeypatch.setattr(limits, "SOURCE_BYTES", limit)
    assert problem in prepare(served(packed(tmp_path)))[0].problems[0]


def test_what_is_no_archive_or_is_cut_short_is_refused(prepare, served, tmp_path):
    write_task(tmp_path / "root/a", files={"noise": b"".join(hashlib.sha256(b"%d" % n).digest() for n in range(9999))})
    for data in (b"<html>Sign in</html>", packed(tmp_path)[:100_000]):
        assert "archive: cannot be unpacked" in prepare(served(data))[0].problems[0]
