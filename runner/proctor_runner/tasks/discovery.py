"""Finding the task folders. Whatever looks like a task is found, so that a broken one is reported and not dropped."""

from pathlib import Path
from typing import NamedTuple

from proctor_api.wording import some_of
from proctor_runner.tasks.sources.git import SUBMODULE_MARK

_SIGNS = ("instruction.md", "task.yaml", "tests/test.sh", "solution/solve.sh", "environment/Dockerfile", SUBMODULE_MARK)


class Found(NamedTuple):
    name: str
    folder: Path
    problem: str | None = None


def find_tasks(folder: Path) -> list[Found]:
    """The tasks in a folder, by name. A wrapping folder is entered, and a folder may itself be the one task."""
    if (folder / "task.toml").is_file() and not any((child / "task.toml").is_file() for child in _children(folder)):
        return [Found(folder.name, folder)]
    tasks, groups = [], []
    for child in _children(folder):
        if child.is_symlink():
            tasks.append(Found(child.name, child, "is a link. Put the task's folder in its place, or exclude it."))
        elif _looks_like_a_task(child):
            tasks.append(Found(child.name, child))
        elif not child.name.startswith(".") and (nested := find_tasks(child)):
            inside = some_of([found.folder.relative_to(folder).as_posix() for found in nested])
            problem = f"is a folder of tasks ({inside}). Name one such folder as the source, or exclude this one."
            groups.append((Found(child.name, child, problem), nested))
    if not tasks and len(groups) == 1:
        return groups[0][1]
    if not tasks and not groups and _looks_like_a_task(folder):
        return [Found(folder.name, folder)]
    return sorted([*tasks, *(group for group, _ in groups)])


def _children(folder: Path) -> list[Path]:
    def could_be_a_folder(path: Path) -> bool:
        # A link such as README.md may lead out of what was fetched. One with no suffix may have led to a task.
        return path.is_dir() or (path.is_symlink() and not path.exists() and not path.suffix)

    return sorted(
        path for path in folder.iterdir() if path.name not in (".git", "__MACOSX") and could_be_a_folder(path)
    )


def _looks_like_a_task(folder: Path) -> bool:
    misnamed = any(path.name.lower().startswith("task.toml") for path in folder.iterdir())
    return misnamed or any((folder / sign).exists() for sign in _SIGNS)
