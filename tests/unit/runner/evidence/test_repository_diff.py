"""The diff, with this machine's git and shell. The end-to-end tests have a real sandbox."""

import re
import shutil
import tempfile
from types import SimpleNamespace

import pytest

from proctor_runner.evidence import repository_diff, tracked_files
from proctor_runner.evidence.repository_watch import DiffWatch, says_diff_is_partial
from proctor_runner.pod.attempt_pod import AttemptPod
from proctor_runner.sandbox.users import ROOT
from proctor_runner.work import saved_work
from tests.support.builders import a_task
from tests.support.sources import git, write
from tests.unit.runner.evidence.test_tracked_files import COMMIT, LocalContainer, shell


class GitContainer(LocalContainer):
    async def command(self, *_, **__):
        return SimpleNamespace(user=ROOT)


@pytest.fixture(autouse=True)
def places(tmp_path, monkeypatch):
    monkeypatch.setattr(tracked_files, "_USUAL_PLACE", str(tmp_path / "app"))
    monkeypatch.setattr(tempfile, "tempdir", str(write(tmp_path / "tmp", {"kept": ""})))


def make_repository(folder, *options):
    """Dirty from the start, in every way."""
    names = ("a.txt", "src/b.txt", "dirty", "deleted", "forced.log")
    write(folder, dict.fromkeys(names, "one\n") | {".gitignore": "*.log\n"})
    git(folder, "init", "-q", *options)
    git(folder, "add", "--force", ".")
    git(folder, "commit", "-qm", "start")
    git(folder, "gc", "-q")
    return write(folder, {"dirty": "two\n", "deleted": None, "untracked": "one\n"})


@pytest.fixture
def repository(tmp_path):
    return make_repository(tmp_path / "app")


async def watch(repository, *scripts, **options):
    """The diff and the warnings. Each script is a step's work."""
    pod = AttemptPod(a_task(), {"main": GitContainer(repository, **options)}, wall=None)
    watcher = DiffWatch(pod, None, None)
    for script in scripts:
        await watcher.before_agent(None)
        shell(f"set -e; {script}", cwd=repository).check_returncode()
        await watcher.after_agent(None)
    assert pod.faults == []
    return watcher.diff, pod.warnings


def names_in(diff):
    return sorted(re.findall(r'^diff --git "?a/(.*?)"? "?b/', diff.decode(), re.MULTILINE))


@pytest.mark.parametrize(
    ("script", "names"),
    [
        ("touch a.txt dirty; echo x >ignored.log; git add dirty untracked; " + COMMIT, []),
        ("echo x >>dirty; echo x >>untracked; echo x >>forced.log", ["dirty", "forced.log", "untracked"]),
        (f"echo x >new; echo x >new.log; rm a.txt; git add -f new* a.txt; {COMMIT}", ["a.txt", "new", "new.log"]),
        (
            "git update-index --assume-unchanged a.txt; echo new >.git/info/exclude; echo x | tee new a.txt",
            ["a.txt", "new"],
        ),
        ("git checkout -q .", ["deleted", "dirty"]),
        ("echo x | tee ./-n ':(top)*' 'line\nend' 'café'", ["-n", ":(top)*", "café", "line\\nend"]),
        ("rm a.txt; mkdir a.txt; echo x >a.txt/b; mkfifo pipe; git init -q inner", ["a.txt", "a.txt/b"]),
    ],
)
async def test_it_shows_what_the_agent_changed_and_nothing_that_it_found(repository, script, names):
    diff, warnings = await watch(repository, script)
    assert (names_in(diff), warnings) == (names, [])


@pytest.mark.parametrize("options", [(), ("--object-format=sha256",)])
async def test_it_applies_to_the_files_as_they_were_before_the_first_step(tmp_path, options):
    repository = make_repository(tmp_path / "app", *options)
    before = shutil.copytree(repository, tmp_path / "before")
    diff, _ = await watch(repository, "echo x >>dirty; rm -r src; chmod +x a.txt", "echo y >new; ln -s new link")
    fresh = await repository_diff.Git.find(GitContainer(before), None, None)
    await fresh.apply(diff)
    assert shell('diff -r -x .git "$1" "$2" && test -x "$1/a.txt"', before, repository).returncode == 0
    with pytest.raises(OSError, match="already exists"):
        await fresh.apply(diff)


async def test_a_binary_file_does_not_keep_the_other_changes_from_being_put_back(repository, tmp_path):
    before = shutil.copytree(repository, tmp_path / "before")
    diff, _ = await watch(repository, r"printf '\0\1' >data; echo 'diff --git a b' >new")
    (tmp_path / "repository.diff").write_bytes(diff)
    await (await repository_diff.Git.find(GitContainer(before), None, None)).apply(saved_work.text_changes(tmp_path))
    assert ((before / "new").read_text(), (before / "data").exists()) == ("diff --git a b\n", False)


async def test_the_agents_git_settings_neither_run_nor_hide_anything(repository, tmp_path):
    script = f"""for key in diff.external core.fsmonitor filter.f.clean; do
        git config $key 'touch {tmp_path}/ran; :'; done
        echo '* -diff filter=f' >.gitattributes; echo secret >>a.txt"""
    diff, _ = await watch(repository, script)
    assert b"+secret" in diff
    assert not (tmp_path / "ran").exists()


async def test_it_leaves_no_trace_even_while_the_agent_works(repository, tmp_path):
    def state():
        return {path: (path.stat().st_mtime_ns, path.stat().st_ctime_ns) for path in (repository / ".git").rglob("*")}

    before = state()
    diff, _ = await watch(repository, f'[ "$(ls {tmp_path}/tmp)" = kept ]; cp a.txt copy')
    assert (names_in(diff), state()) == (["copy"], before)
    assert [path.name for path in (tmp_path / "tmp").iterdir()] == ["kept"]


async def test_what_is_over_a_limit_is_named(repository, monkeypatch):
    monkeypatch.setattr(repository_diff, "FILE_BYTES", 100)
    monkeypatch.setattr(repository_diff, "DIFF_BYTES", 300)
    write(repository, {"data": "x" * 200, "grown": "x" * 200})
    diff, warnings = await watch(repository, "seq 100 | tee -a a.txt grown >large")
    assert (names_in(diff), len(diff)) == (["a.txt"], 300)
    assert "was cut" in warnings[0]
    assert all(says_diff_is_partial([warning]) for warning in warnings)
    assert warnings[1].endswith("too large or too many: grown, large")


async def test_a_diff_that_cannot_be_made_is_missing_and_not_empty(repository, tmp_path):
    for script, options in (("true", {"path": "/nowhere"}), ("echo x >>.gitignore; rm -rf .git", {})):
        diff, (warning,) = await watch(repository, script, **options)
        assert diff is None
        assert "could not be made" in warning
    assert await watch(tmp_path / "tmp", "true") == (None, [])
