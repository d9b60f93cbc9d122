"""Making a task from a repository, a prompt and a test command."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from proctor_api.base import TASK_NAME_LIMIT, TASK_NAME_PATTERN
from proctor_api.errors import ProctorError
from proctor_api.reading.files import read_text
from proctor_api.wording import some_of
from proctor_cli.authoring import file_kinds, task_files
from proctor_cli.authoring.repository import Clone, cloned
from proctor_runner.images import references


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
    runners: list[str]  # whose reports are read
    let_through: list[str]  # files of the runner's that the solution changes, and so an agent may


def make_task(folder: Path, recipe: Recipe) -> NewTask:
    prompt = _check(folder, recipe)
    with cloned(recipe.repository) as clone, tempfile.TemporaryDirectory(prefix="proctor-") as scratch:
        task = Path(scratch) / "task"
        base, solution = _commits(clone, recipe)
        tests, changed = _test_files(clone, base, solution, recipe.test_files), set(clone.changed(base, solution))
        change = task_files.Change(base, solution, sorted(changed & set(tests)), sorted(changed - set(tests)))
        if solution != base:
            if not change.sources:
                raise ProctorError("--solution changes nothing but tests. Check --base, --solution and --test-files.")
            task_files.write_solution(task, clone, change)
            task_files.write_changes(task / "tests/reference", clone, solution, change.sources)
        patterns = file_kinds.test_patterns(recipe.test_files, tests)
        reporting, let_through = task_files.write_tests(task, clone, change, recipe.test_command, patterns)
        clone.pack(base, task / "environment/repository.tar.gz")
        task_files.write(task / "environment/Dockerfile", task_files.dockerfile(recipe.image, recipe.setup_command))
        task_files.write(task / "instruction.md", prompt)
        # The tests run twice: on the agent's work, and on the reference.
        task_files.write_config(task, {"base_commit": base}, verifier_seconds=2 * task_files.VERIFIER_SECONDS)
        try:
            shutil.copytree(task, folder, symlinks=True, dirs_exist_ok=True)
        except OSError as error:
            raise ProctorError(f"Cannot write {folder}: {error.strerror or error}. Choose another place.") from None
    return NewTask(base, tests, change.tests, reporting.runners, let_through)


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


def _commits(clone: Clone, recipe: Recipe) -> tuple[str, str]:
    """The base, and the solution or else the base again."""
    solution = clone.commit(recipe.solution, "--solution") if recipe.solution is not None else None
    base = clone.commit(recipe.base or (f"{solution}^" if solution else "HEAD"), "--base")
    if solution and clone.is_in_history(solution, of=base):
        raise ProctorError("--solution is part of --base's history, which the agent can read. Give an earlier --base.")
    if absent := clone.held_elsewhere(base) or clone.held_elsewhere(solution or base):
        raise ProctorError(
            f"{some_of(absent)}: submodules and Git LFS files would be missing from the task. "
            "Commit them as plain files, on a branch made for the task."
        )
    return base, solution or base


def _test_files(clone: Clone, base: str, solution: str, pathspecs: Sequence[str]) -> list[str]:
    """Those of the solution, and those of the base that it has deleted."""
    if not pathspecs:
        return file_kinds.usual_tests(sorted({*clone.files(base), *clone.files(solution)}))
    found = {pathspec: clone.matching(base, solution, pathspec) for pathspec in pathspecs}
    if unmatched := [pathspec for pathspec, paths in found.items() if not paths]:
        raise ProctorError(
            f"--test-files {unmatched[0]} matches no tracked file. Give a path from the repository's root."
        )
    return sorted({path for paths in found.values() for path in paths})
