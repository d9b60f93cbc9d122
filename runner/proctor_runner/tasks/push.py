"""Uploading a folder of tasks, to be a suite's S3 source."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from proctor_api.clients.store import Store
from proctor_api.errors import ProctorError, noted
from proctor_runner.tasks.discovery import find_tasks
from proctor_runner.tasks.sources.listing import LISTING_NAME, Listing
from proctor_runner.tasks.sources.tree import parts_of
from proctor_runner.tasks.staging import stage

_LEDGER_FOLDERS = ("tasks", "suites", "jobs", "runs", "kits")
_UPLOADS = 16


def push_tasks(store: Store, folder: Path, prefix: str) -> list[str]:
    """Make `prefix` hold the tasks of `folder` and nothing else. Returns their names.

    A task whose task.toml is wrong is uploaded too, since a suite may exclude it.
    """
    prefix, existing = _claim(store, prefix)
    with tempfile.TemporaryDirectory(prefix="proctor-") as work:
        names = _stage_all(folder, Path(work))
        listing = Listing.of(Path(work))
        # Written first, so that a suite refuses a push that is under way or was cut short.
        store.put(prefix + LISTING_NAME, listing.encode())
        with ThreadPoolExecutor(_UPLOADS) as pool:
            list(pool.map(store.delete, existing - {prefix + name for name in (*listing.files, LISTING_NAME)}))
            list(pool.map(lambda name: store.upload(prefix + name, Path(work) / name), listing.files))
    return names


def _claim(store: Store, wanted: str) -> tuple[str, set[str]]:
    """The prefix and its keys. A push deletes, so it takes only a folder that is empty or was pushed to before."""
    parts = parts_of(wanted, "prefix")
    if not parts or parts[0] in _LEDGER_FOLDERS or ":" in parts[0]:
        raise ProctorError(f"Tasks cannot be pushed to {wanted!r}. Choose a prefix such as sources/my-tasks.")
    prefix = "/".join(parts) + "/"
    for outer in ("/".join(parts[:depth]) for depth in range(1, len(parts))):
        if store.exists(f"{outer}/{LISTING_NAME}"):
            raise ProctorError(f"{store.url(prefix)} lies within tasks pushed to {outer}. Choose another prefix.")
    existing = {key for key, _ in store.sizes(prefix) if not key.endswith("/")}
    if existing and prefix + LISTING_NAME not in existing:
        raise ProctorError(
            f"{store.url(prefix)} holds objects that were not pushed to it, and a push would delete them. "
            "Choose an empty prefix."
        )
    return prefix, existing


def _stage_all(folder: Path, work: Path) -> list[str]:
    if not folder.is_dir():
        raise ProctorError(f"{folder} is not a folder. Name the folder that holds the task folders.")
    tasks = find_tasks(folder.resolve())
    if not tasks:
        raise ProctorError(f"{folder} holds no tasks. Name the folder whose subfolders each have a task.toml.")
    problems = [f'task "{task.name}": {task.problem}' for task in tasks if task.problem]
    for task in (task for task in tasks if not task.problem):
        with noted(problems, f'task "{task.name}": '):
            stage(task.folder, work / task.name)
    if problems:
        raise ProctorError("\n".join(["Nothing was pushed.", *problems]))
    return [task.name for task in tasks]
