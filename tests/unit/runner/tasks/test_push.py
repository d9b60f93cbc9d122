import pytest

from proctor_api.errors import ProctorError
from proctor_runner.bundles import digest_of_task, entries_of
from proctor_runner.tasks.push import push_tasks
from tests.support.sources import write_task


def source(prefix="sources/mine"):
    return {"source": {"s3": {"prefix": prefix}}}


@pytest.mark.parametrize("prefix", ["sources/mine", "/sources/mine/", "sources/mine/a", "sources"])
def test_a_push_keeps_modes_and_links(prepare, store, tmp_path, prefix):
    task = write_task(tmp_path / "tasks/a", files={"environment/locked.sh": "#!/bin/sh\n", "tests/tool": "true\n"})
    (task / "environment/locked.sh").chmod(0o644)
    (task / "tests/tool").chmod(0o755)
    (task / "tests/same").symlink_to("tool")
    assert push_tasks(store, tmp_path / "tasks", "sources/mine") == ["a"]
    (prepared,) = prepare(source(prefix))[1].benchmarks[0].tasks
    assert (prepared.name, prepared.digest) == ("a", digest_of_task(task))


def test_scripts_copied_by_other_tools_are_executable(prepare, store, tmp_path):
    task = write_task(tmp_path / "a")
    store.put("sources/mine/a/", b"")
    for path, _ in entries_of(task):
        store.upload(f"sources/mine/a/{path}", task / path)
    assert prepare(source())[1].benchmarks[0].tasks[0].digest == digest_of_task(task)


def test_pushing_again_leaves_nothing_stale_and_touches_no_neighbour(store, tmp_path):
    write_task(tmp_path / "old/a", files={"tests/stale.py": ""})
    write_task(tmp_path / "old/b")
    write_task(tmp_path / "new/a")
    push_tasks(store, tmp_path / "old", "sources/mine2")
    neighbour = dict(store.objects)
    push_tasks(store, tmp_path / "old", "sources/mine")
    push_tasks(store, tmp_path / "new", "sources/mine")
    names = [".proctor-listing.json", "a/instruction.md", "a/solution/solve.sh", "a/task.toml", "a/tests/test.sh"]
    assert sorted(store.objects.keys() - neighbour.keys()) == [f"sources/mine/{name}" for name in names]
    assert neighbour.items() <= store.objects.items()


def test_a_push_cut_short_is_refused_until_it_is_repeated(prepare, store, tmp_path, monkeypatch):
    push_tasks(store, write_task(tmp_path / "a"), "sources/mine")
    write_task(tmp_path / "a", files={"instruction.md": "Do more.\n"})
    with monkeypatch.context() as patch:
        patch.setattr(store, "upload", lambda key, path: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            push_tasks(store, tmp_path / "a", "sources/mine")
    (problem,) = prepare(source())[0].problems
    assert "a push is unfinished, or these were changed since: a/instruction.md." in problem
    push_tasks(store, tmp_path / "a", "sources/mine")
    assert prepare(source())[0].tasks == 1


@pytest.mark.parametrize(
    "prefix", ["", "/", "runs", "tasks/x", "../x", "s3://b/x", "theirs", "sources", "sources/mine/a"]
)
def test_a_push_never_deletes_what_it_did_not_write(store, tmp_path, prefix):
    push_tasks(store, write_task(tmp_path / "a"), "sources/mine")
    store.put("theirs/notes", b"x")
    before = dict(store.objects)
    with pytest.raises(ProctorError):
        push_tasks(store, tmp_path / "a", prefix)
    assert store.objects == before


def test_a_folder_with_no_tasks_does_not_empty_the_source(store, tmp_path):
    with pytest.raises(ProctorError, match="holds no tasks"):
        push_tasks(store, tmp_path, "sources/mine")
