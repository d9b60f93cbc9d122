"""Making a task from a repository, a prompt and a test command."""

import json
import os
import re
import shlex
import shutil
import tarfile
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from proctor_api.base import TASK_NAME_LIMIT, TASK_NAME_PATTERN
from proctor_api.errors import ProctorError
from proctor_api.reading.files import read_text
from proctor_api.wording import some_of
from proctor_runner import limits, programs
from proctor_runner.images import references

WORKDIR = "/app"

# Narrow, since the verifier would install a part of the solution that is taken for a test, such as django/test/.
_USUAL_TEST_FILES = re.compile(
    r"(test|specs?)/.*"
    r"|(.*/)?(tests|__tests__|testdata|src/test)/.*"
    r"|(.*/)?(test_[^/]*|conftest\.py|[^/]*(_test\.\w+|_spec\.rb|\.(test|spec)\.[cm]?[jt]sx?))"
)
_TASK_TOML = """\
schema_version = "1.4"

[metadata]
base_commit = {base}

[environment]
workdir = {workdir}
cpus = 1
memory_mb = 2048

[agent]
timeout_sec = 1800
# If the solution is public, close the network. The agent's model stays in reach.
# network_mode = "no-network"

[verifier]
timeout_sec = 600
"""
_RUN_TESTS = """\
if sh -e /tests/command.sh; then reward=1; else reward=0; fi
echo "$reward" > /logs/verifier/reward.txt
"""


@dataclass(frozen=True)
class Recipe:
    repository: str
    prompt: Path
    test_command: str
    image: str
    base: str | None = None
    solution: str | None = None
    setup_command: str | None = None
    test_files: Sequence[str] = ()  # git pathspecs; without any, files are told by their names


@dataclass(frozen=True)
class NewTask:
    base: str
    test_files: list[str]
    changed_test_files: list[str]  # those that the solution changed


def make_task(folder: Path, recipe: Recipe) -> NewTask:
    prompt = _check(folder, recipe)
    with tempfile.TemporaryDirectory(prefix="proctor-") as scratch:
        work = Path(scratch)
        clone, task = work / "clone", work / "task"
        _git(None, "clone", "--mirror", "--template=", "--", recipe.repository, str(clone / ".git"))
        _git(clone, "config", "core.bare", "false")
        base, solution = _commits(clone, recipe)
        _pack_repository(clone, base, work / "repository", task / "environment/repository.tar.gz")
        changed = _paths(clone, "diff", "--name-only", "--no-renames", "-z", base, solution or base)
        _check_out(clone, solution or base)
        tests = _test_files(clone, base, recipe)
        _write_script(task / "tests/test.sh", _overlay(clone, tests, task / "tests") + _RUN_TESTS)
        (task / "tests/command.sh").write_text(recipe.test_command.strip() + "\n")
        if solution:
            # Without the tests, so that a reference run shows that the verifier brings its own.
            rest = sorted(set(changed) - set(tests))
            if not rest:
                raise ProctorError("--solution changes nothing but tests. Check --base, --solution and --test-files.")
            _write_script(task / "solution/solve.sh", _overlay(clone, rest, task / "solution"))
        (task / "instruction.md").write_text(prompt, encoding="utf-8")
        (task / "task.toml").write_text(_TASK_TOML.format(base=json.dumps(base), workdir=json.dumps(WORKDIR)))
        (task / "environment/Dockerfile").write_text(_dockerfile(recipe), encoding="utf-8")
        try:
            shutil.copytree(task, folder, symlinks=True, dirs_exist_ok=True)
        except OSError as error:
            raise ProctorError(f"Cannot write {folder}: {error.strerror or error}. Choose another place.") from None
    return NewTask(base, tests, sorted(set(changed) & set(tests)))


def _check(folder: Path, recipe: Recipe) -> str:
    """Returns the prompt."""
    name = folder.resolve().name
    if len(name) > TASK_NAME_LIMIT or not re.fullmatch(TASK_NAME_PATTERN, name):
        raise ProctorError(f"{name!r} cannot name a task. Use up to {TASK_NAME_LIMIT} letters, digits and dashes.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ProctorError(f"{folder} exists already. Name a new folder.")
    if not recipe.test_command.strip():
        raise ProctorError("--test is empty, so every attempt would pass. Give the command that runs the tests.")
    references.parse(recipe.image)
    prompt = read_text(Path(), str(recipe.prompt))
    if not prompt.strip():
        raise ProctorError(f"{recipe.prompt} is empty. Write there what the agent is to do.")
    return prompt


def _git(folder: Path | None, *arguments: str) -> str:
    """Only the clone, which has no folder yet, sees the user's settings: it needs their credentials."""
    env = {
        name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    }
    if folder:
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    where = ["-C", str(folder)] if folder else []
    try:
        return os.fsdecode(programs.run(["git", *where, *arguments], env=env, timeout=limits.FETCH_SECONDS))
    except programs.ProgramError as error:
        raise ProctorError(f"git {arguments[0]} failed: {str(error).rstrip('.')}. Check the repository.") from None


def _paths(clone: Path, *arguments: str) -> list[str]:
    return [path for path in _git(clone, *arguments).split("\0") if path]


def _commits(clone: Path, recipe: Recipe) -> tuple[str, str | None]:
    def commit(option: str, name: str) -> str:
        try:
            return _git(clone, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}").strip()
        except ProctorError:
            raise ProctorError(f"{recipe.repository} has no commit {name!r}. Give one with {option}.") from None

    solution = commit("--solution", recipe.solution) if recipe.solution is not None else None
    base = commit("--base", recipe.base or (f"{solution}^" if solution else "HEAD"))
    if solution and not _git(clone, "rev-list", "--max-count=1", f"{base}..{solution}").strip():
        raise ProctorError("--solution is part of --base's history, which the agent can read. Give an earlier --base.")
    return base, solution


def _check_out(repository: Path, commit: str) -> None:
    _git(repository, "checkout", "--force", commit, "--")
    entries = _paths(repository, "ls-files", "-z", "--stage")
    absent = [entry.partition("\t")[2] for entry in entries if entry.startswith("160000")]
    absent += _paths(repository, "ls-files", "-z", ":(attr:filter=lfs)")
    if absent:
        raise ProctorError(
            f"{some_of(absent)}: submodules and Git LFS files would be missing from the task. "
            "Commit them as plain files, on a branch made for the task."
        )


def _pack_repository(clone: Path, base: str, repository: Path, file: Path) -> None:
    """A fetch brings only what the commit can reach, so no later object is there to be dug up."""
    _git(clone, "init", "--template=", "--initial-branch=main", str(repository))
    _git(repository, "fetch", "--update-head-ok", "--update-shallow", str(clone), f"{base}:refs/heads/main")
    _check_out(repository, "main")
    (repository / ".git/FETCH_HEAD").unlink()
    shutil.rmtree(repository / ".git/logs")

    def owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
        mode = 0o755 if member.mode & 0o100 else 0o644
        return member.replace(uid=0, gid=0, uname="", gname="", mode=mode, deep=False)

    file.parent.mkdir(parents=True)
    with tarfile.open(file, "w:gz", compresslevel=6) as archive:
        archive.add(repository, ".", filter=owned_by_root)


def _test_files(clone: Path, base: str, recipe: Recipe) -> list[str]:
    """Those of the checked-out commit, and those of the base that it has deleted."""
    listing = ("ls-files", "-z", f"--with-tree={base}")
    if not recipe.test_files:
        return sorted({path for path in _paths(clone, *listing) if _USUAL_TEST_FILES.fullmatch(path)})
    found = {pattern: _paths(clone, *listing, "--", pattern) for pattern in recipe.test_files}
    if unmatched := [pattern for pattern, paths in found.items() if not paths]:
        raise ProctorError(
            f"--test-files {unmatched[0]} matches no tracked file. Give a path from the repository's root."
        )
    return sorted({path for paths in found.values() for path in paths})


def _overlay(clone: Path, paths: list[str], folder: Path) -> str:
    """Keep these files as they are checked out, and return the commands that put them into the sandbox."""
    present = [path for path in paths if (clone / path).is_file() or (clone / path).is_symlink()]
    for path in present:
        (folder / "files" / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(clone / path, folder / "files" / path, follow_symlinks=False)
    commands = [f"cd {WORKDIR}", *(f"rm -rf -- {shlex.quote(path)}" for path in sorted(set(paths) - set(present)))]
    if present:
        commands.append(f"cp -RPf /{folder.name}/files/. .")
    return "".join(f"{command}\n" for command in commands)


def _write_script(file: Path, commands: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(os.fsencode(f"#!/bin/sh\nset -e\n{commands}"))
    file.chmod(0o755)


def _dockerfile(recipe: Recipe) -> str:
    # By number, since an image need not have /etc/passwd.
    lines = [f"FROM {recipe.image}", "USER 0", f"ADD repository.tar.gz {WORKDIR}/", f"WORKDIR {WORKDIR}"]
    if recipe.setup_command:
        lines.append(f"RUN {json.dumps(['sh', '-ec', recipe.setup_command], ensure_ascii=False)}")
    return "\n".join(lines) + "\n"
