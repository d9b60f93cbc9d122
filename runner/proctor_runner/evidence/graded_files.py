"""An inventory of the saved files that a verifier graded, by which a regrade gets the very same or none.

The store keeps no modes, times or empty folders, and scrubbing may have changed the contents.
"""

import json
import os
import stat
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TypedDict

from proctor_api.base import FORMAT_VERSION
from proctor_runner.bundles import sha256_of
from proctor_runner.evidence.named_files import NamedFiles

INVENTORY_FILE = "graded-files.json"
ARTIFACTS = "artifacts"
ANSWER = "agent/answer.txt"


class Entry(TypedDict):
    mode: int  # with the file's type
    modified: int
    sha256: str | None  # None for a folder


type Inventory = dict[str, Entry]


def named_by_tests(task_folder: Path, names: Collection[bytes]) -> set[bytes]:
    texts = (path.read_bytes() for path in (task_folder / "tests").rglob("*") if path.is_file())
    return {name for text in texts for name in names if name in text}


def tests_name_answer(task_folder: Path) -> bool:
    return bool(named_by_tests(task_folder, [f"/logs/{ANSWER}".encode()]))


def paths_in(trial_folder: Path, *, with_answer: bool) -> Iterator[Path]:
    for parent, folders, files in (trial_folder / ARTIFACTS).walk():
        yield from (parent / name for name in (*folders, *files))
    if with_answer and (trial_folder / ANSWER).is_file():
        yield trial_folder / ANSWER


def take(trial_folder: Path, *, with_answer: bool) -> Inventory:
    inventory: Inventory = {}
    for path in paths_in(trial_folder, with_answer=with_answer):
        status = path.lstat()
        digest = None if stat.S_ISDIR(status.st_mode) else sha256_of(path)
        name = path.relative_to(trial_folder).as_posix()
        inventory[name] = Entry(mode=status.st_mode, modified=int(status.st_mtime), sha256=digest)
    return inventory


def write(inventory: Inventory, trial_folder: Path, named: NamedFiles | None = None) -> None:
    document = {"formatVersion": FORMAT_VERSION, "files": inventory, "namedByTests": named}
    (trial_folder / INVENTORY_FILE).write_text(json.dumps(document))


def named_files_in(trial_folder: Path) -> NamedFiles | None:
    """None for a separate verifier, and for a try whose runner did not look."""
    path = trial_folder / INVENTORY_FILE
    return json.loads(path.read_text()).get("namedByTests") if path.exists() else None


def restore(trial_folder: Path) -> list[str]:
    """Makes the downloaded files what they were, and returns the names of those that cannot be."""
    inventory: Inventory = json.loads((trial_folder / INVENTORY_FILE).read_text())["files"]
    spoilt = []
    # Deepest first, since making a folder changes its parent's time.
    for name, entry in sorted(inventory.items(), reverse=True):
        path = trial_folder / name
        try:
            if not path.resolve().is_relative_to(trial_folder.resolve()):
                spoilt.append(name)
            elif entry["sha256"] is None:
                path.mkdir(parents=True, exist_ok=True)
            elif sha256_of(path) != entry["sha256"] or path.is_symlink() != stat.S_ISLNK(entry["mode"]):
                spoilt.append(name)
            if not spoilt:
                if not path.is_symlink():
                    path.chmod(stat.S_IMODE(entry["mode"]))
                os.utime(path, (entry["modified"], entry["modified"]), follow_symlinks=False)
        except OSError:
            spoilt.append(name)
    return sorted(spoilt)
