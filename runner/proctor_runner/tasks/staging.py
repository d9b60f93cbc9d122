"""A clean copy of a task: what is checked, named by digest and stored."""

import os
import re
import shutil
from pathlib import Path, PurePosixPath

from proctor_api.errors import ProctorError, RefusedError, noted
from proctor_api.reading.files import read_text
from proctor_api.wording import printable, some_of
from proctor_runner import limits
from proctor_runner.bundles import MODES, Entry, entries_of
from proctor_runner.tasks import own_data, scripts
from proctor_runner.tasks.sources.git import SUBMODULE_MARK

# Harbor reads these itself, and fails on a byte order mark or shows it to the agent.
_TEXTS = re.compile(r"task\.toml|(steps/[^/]+/)?instruction\.md")
# Not scripts further down, nor in environment/: there, a broken one may be a fixture or the task itself.
_SCRIPT_PLACES = re.compile(r"pre_artifacts\.sh|(steps/[^/]+/)?(tests|solution)/[^/]+|steps/[^/]+/workdir/setup\.sh")
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")
_APPLE_DOUBLE = b"\x00\x05\x16\x07"


def stage(folder: Path, copy: Path) -> list[str]:
    """Copy a task, and return what is wrong with its files. A refusal means that there is no copy to look into."""
    try:
        entries = [entry for entry in entries_of(folder) if not _is_litter(folder, entry)]
        _check_size(folder, entries)
        copy.mkdir(parents=True)
        for entry in entries:
            _copy(folder, copy, entry)
    except OSError as error:
        name = os.path.relpath(error.filename, folder) if error.filename else "the task"
        raise RefusedError(f"{name} cannot be copied: {error.strerror}. Check it, and the free space.") from None
    except ProctorError as error:
        raise RefusedError(str(error)) from None
    if leaving := [path for path, kind in entries if kind == "link" and not _stays_inside(copy, path)]:
        raise RefusedError(f"{some_of(leaving)}: a link must stay inside the task. Put the file itself in its place.")
    pointers = [
        path for path, kind in entries if kind != "link" and _head(copy / path).startswith(own_data.LFS_POINTER)
    ]
    problems = [
        f"{name} is a Git LFS pointer. Run `git lfs pull` in a clone, then `proctor tasks push`."
        for name in own_data.missing_lfs_files(copy, folder, pointers)
    ]
    for entry in entries:
        with noted(problems):
            if entry.kind != "link":
                _check_file(copy, entry)
    return problems


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.readline(4096)


def _is_litter(folder: Path, entry: Entry) -> bool:
    path = PurePosixPath(entry.path)
    if path.name in _LITTER or path.parts[0] == ".git" or "__MACOSX" in path.parts:
        return True
    return path.name.startswith("._") and entry.kind != "link" and _head(folder / path).startswith(_APPLE_DOUBLE)


def _check_size(folder: Path, entries: list[Entry]) -> None:
    size = sum((folder / entry.path).lstat().st_size for entry in entries)
    if size > limits.TASK_BYTES or len(entries) > limits.TASK_FILES:
        raise RefusedError(
            f"holds {len(entries):,} files and {size / limits.GIB:.2f} GiB, but the limits are {limits.TASK_FILES:,} "
            f"and {limits.TASK_BYTES / limits.GIB:g} GiB. Move large data into its image."
        )


def _copy(folder: Path, copy: Path, entry: Entry) -> None:
    target = copy / entry.path
    target.parent.mkdir(parents=True, exist_ok=True)
    if entry.kind == "link":
        target.symlink_to((folder / entry.path).readlink())
    else:
        shutil.copyfile(folder / entry.path, target)
        target.chmod(MODES[entry.kind])


def _stays_inside(copy: Path, link: str) -> bool:
    target = (copy / link).readlink()
    # A link that leaves and comes back by the folder's name would break, since an attempt names the folder anew.
    climbs_out = os.path.normpath(PurePosixPath(link).parent / target).split("/")[0] == ".."
    resolved = Path(os.path.realpath(copy / link))
    return not target.is_absolute() and not climbs_out and resolved.is_relative_to(copy.resolve())


def _check_file(copy: Path, entry: Entry) -> None:
    name, path = entry.path, copy / entry.path
    head = _head(path)
    if printable(name) != name:
        raise RefusedError(f"{printable(name)}: the name is not UTF-8. Rename the file.")
    if path.name == SUBMODULE_MARK:
        raise RefusedError(
            f"{Path(name).parent}/ is a git submodule. Commit its files, or push a clone with `proctor tasks push`."
        )
    if _TEXTS.fullmatch(name):
        path.write_bytes(read_text(copy, name).encode())
    elif _SCRIPT_PLACES.fullmatch(name) and (
        path.suffix in scripts.SHELL_SUFFIXES or (entry.kind == "executable" and not path.suffix and b"#!" in head[:5])
    ):
        scripts.check_script(copy, name, is_shell=bool(path.suffix))
