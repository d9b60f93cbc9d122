"""Sorts a trial folder into the files that become objects and the remainder that cannot."""

import re
import tarfile
from pathlib import Path

OBJECTS_PER_TRIAL = 500
_KEY_LIMIT_BYTES = 1024
# Servers differ on anything else, and a name may not even be text.
_SAFE_PATH = re.compile(r"[\w\-.+=@, /]+", re.ASCII)


def split(folder: Path, prefix: str, remainder: Path) -> dict[str, Path]:
    """Returns files by key. Links, odd names and all beyond the limit are packed at `remainder`, if there are any."""
    paths = [parent / name for parent, _, names in folder.walk() for name in names]
    # Shallow files first, so that the result, the trajectory and the reward are always objects of their own.
    paths.sort(key=lambda path: (len(path.parts), not _is_essential(path), path))
    objects: dict[str, Path] = {}
    others: list[Path] = []
    for path in paths:
        name = path.relative_to(folder).as_posix()
        key = f"{prefix}/{name}"
        is_plain = _SAFE_PATH.fullmatch(name) and len(key) <= _KEY_LIMIT_BYTES and not path.is_symlink()
        if is_plain and len(objects) < OBJECTS_PER_TRIAL:
            objects[key] = path
        else:
            others.append(path)
    if others:
        with tarfile.open(remainder, "w:gz", compresslevel=1) as archive:
            for path in others:
                archive.add(path, path.relative_to(folder).as_posix())
    return objects


def _is_essential(path: Path) -> bool:
    return path.stem in ("trajectory", "reward", "test-stdout", "manifest")
