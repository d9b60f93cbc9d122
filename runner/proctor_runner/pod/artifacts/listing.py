"""The list of all that was collected, as the sandbox had it. The trial folder keeps only the files' contents."""

import json
from pathlib import Path
from typing import Literal, NamedTuple

from proctor_api.base import FORMAT_VERSION

LISTING_FILE = "proctor-listing.json"

type Kind = Literal["file", "folder", "link", "pipe", "character device", "block device", "deleted"]


class Entry(NamedTuple):
    service: str
    path: str  # absolute, in the sandbox
    kind: Kind
    is_declared: bool = False  # the task names this very path
    mode: int = 0
    uid: int = 0
    gid: int = 0
    user: str = ""
    group: str = ""
    modified: int = 0
    target: str = ""  # of a link
    device: tuple[int, int] = (0, 0)
    inode: str = ""  # only of a file that has several names
    copy: str = ""  # where a file's contents lie, from the trial's artifacts folder


def write_listing(folder: Path, entries: list[Entry]) -> None:
    rows = [
        {name: value for name, value in entry._asdict().items() if value != Entry._field_defaults.get(name)}
        for entry in entries
    ]
    (folder / LISTING_FILE).write_text(json.dumps({"formatVersion": FORMAT_VERSION, "entries": rows}))


def read_listing(folder: Path) -> list[Entry] | None:
    """None for a try that was run before there were listings."""
    if not (file := folder / LISTING_FILE).is_file():
        return None
    rows = json.loads(file.read_text())["entries"]
    return [Entry(**{name: value for name, value in row.items() if name in Entry._fields}) for row in rows]
