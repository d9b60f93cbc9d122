import os
import subprocess
from types import SimpleNamespace

import pytest

from proctor_api.errors import ProctorError
from proctor_api.ledger.failures import FaultKind
from proctor_api.resources.suite import ScoringRule
from proctor_runner.evidence import tracked_files
from proctor_runner.evidence.repository_watch import RepositoryWatch
from proctor_runner.evidence.tracked_files import TrackedFiles
from proctor_runner.pod.attempt_pod import AttemptPod
from proctor_runner.sandbox.container import ToolError
from tests.support.builders import IMAGE, a_task
from tests.support.sources import git, write

COMMIT = "git -c user.name=a -c user.email=a@example.test commit -q -m change"


def shell(script, *arguments, **options):
    return subprocess.run(["sh", "-c", script, "proctor", *arguments], capture_output=True, **options)


class LocalContainer:
    """Runs the scripts with this machine's shell. The end-to-end test has a real sandbox."""

    def __init__(self, workdir, path=os.environ["PATH"]):
        self.name, self.workdir, self.supervisor = "main", str(workdir), SimpleNamespace()
        self.image = IMAGE.model_copy(update={"env": {"PATH": path}})

    async def tool(self, script, *arguments, stdin=None, stdout=None, **_):
        done = shell(script, *arguments, stdin=stdin)
        if done.returncode:
            raise ToolError(done.stderr.decode())
        return stdout(done.stdout) if stdout else done.stdout.decode()


@pytest.fixture(autouse=True)
def usual_place(tmp_path, monkeypatch):
    monkeypatch.setattr(tracked_files, "_USUAL_PLACE", str(tmp_path / "app"))


@pytest.fixture
def repository(tmp_path):
    """Dirty from the start: one file is edited and one is deleted."""
    names = ("a.txt", "src/b.txt", "-", "café au lait", "dirty", "deleted")
    folder = write(tmp_path / "app", dict.fromkeys(names, "one\n"))
    (folder / "link").symlink_to("a.txt")
    git(folder, "init", "-q")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "start")
    return write(folder, {"dirty": "two\n", "deleted": None})


async def changed_by(script, repository, workdir=None):
    container = LocalContainer(repository)
    before = await TrackedFiles.read(container, str(workdir or repository))
    shell(f"set -e; {script}", cwd=repository).check_returncode()
    return await before.changed(container)


@pytest.mark.parametrize(
    ("script", "names"),
    [
        ("true", []),
        ("touch a.txt new; mkdir build; echo x >build/out", []),
        ("cp a.txt kept; echo x >a.txt; mv kept a.txt", []),
        ("rm -rf .git", []),
        ("cp -p a.txt was; echo two >a.txt; touch -r was a.txt", ["a.txt"]),
        (f"echo x >>src/b.txt; {COMMIT} src/b.txt", ["src/b.txt"]),
        ("git update-index --assume-unchanged a.txt; echo x >a.txt", ["a.txt"]),
        ("git rm -q --cached a.txt; echo a.txt >.gitignore; echo x >a.txt", ["a.txt"]),
        ("git -c user.name=a -c user.email=a@example.test stash", ["deleted", "dirty"]),
        ("echo x >>dirty", ["dirty"]),
        ("echo x >./-; echo x >'café au lait'", ["-", "café au lait"]),
        ("rm -r src", ["src/b.txt"]),
        ("chmod +x a.txt", ["a.txt"]),
        ("ln -sf dirty link", ["link"]),
        ("mv a.txt elsewhere; ln -s elsewhere a.txt", ["a.txt"]),
        ("rm a.txt; mkfifo a.txt", ["a.txt"]),
        ('rm -rf "$PWD"', ["-", "a.txt", "café au lait", "dirty", "link", "src/b.txt"]),
    ],
)
async def test_files_are_compared_with_what_the_agent_found(repository, script, names):
    assert await changed_by(script, repository) == names


async def test_a_submodules_files_count(repository, tmp_path):
    library = write(tmp_path / "library", {"c.txt": "one\n"})
    for arguments in (("init", "-q"), ("add", "."), ("commit", "-qm", "start")):
        git(library, *arguments)
    git(repository, "-c", "protocol.file.allow=always", "submodule", "add", library, "vendor")
    assert await changed_by("echo x >vendor/c.txt", repository) == ["vendor/c.txt"]


@pytest.mark.parametrize("workdir", ["app/src", ".", "missing"])
async def test_the_repository_is_found_above_the_workdir_or_in_the_usual_place(repository, tmp_path, workdir):
    assert await changed_by("echo x >a.txt", repository, tmp_path / workdir) == ["a.txt"]


@pytest.mark.parametrize(("limit", "said"), [("FILE_LIMIT", "git tracks 7 files"), ("OUTPUT_LIMIT_BYTES", "the limit")])
async def test_a_repository_over_a_limit_is_not_checked(repository, monkeypatch, limit, said):
    monkeypatch.setattr(tracked_files, limit, 3)
    with pytest.raises(OSError, match=said):
        await changed_by("true", repository)


def watching(container, rule):
    pod = AttemptPod(a_task(), {"main": container}, wall=None)
    return pod, RepositoryWatch(pod, rule, None)


async def test_resolve_rate_stops_before_the_agent_where_there_is_no_repository(tmp_path):
    pod, watch = watching(LocalContainer(tmp_path), ScoringRule.RESOLVE_RATE)
    with pytest.raises(ProctorError, match="no git repository holds"):
        await watch.before_agent(None)
    assert [(fault.kind, fault.cause) for fault in pod.faults] == [(FaultKind.DISRUPTED, "NoRepository")]


async def test_other_rules_go_on_without_git_and_the_answer_is_missing(repository):
    pod, watch = watching(LocalContainer(repository, path="/nowhere"), ScoringRule.ALL_RUBRICS)
    await watch.before_agent(None)
    await watch.after_agent(None)
    assert (watch.changed, pod.faults) == (None, [])


async def test_a_check_that_the_agent_breaks_is_missing_and_earns_no_new_try(repository):
    async def broken(*_, **__):
        raise ToolError("no room for a process")

    pod, watch = watching(LocalContainer(repository), ScoringRule.RESOLVE_RATE)
    await watch.before_agent(None)
    pod.main.tool = broken
    await watch.after_agent(None)
    assert (watch.changed, pod.faults) == (None, [])
    assert pod.warnings == ["The tracked files could not be checked: no room for a process"]
