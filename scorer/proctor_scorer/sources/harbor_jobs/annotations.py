"""The annotations of a Harbor job, which lie beside its trials."""

from itertools import count
from pathlib import Path

from proctor_api.errors import ProctorError
from proctor_api.ledger.annotations import Annotation
from proctor_api.reading.files import read_file

FOLDER = "proctor-annotations"


def annotation_path(job: Path, number: int) -> Path:
    return job / FOLDER / f"{number}.json"


def read_annotations(job: Path) -> list[Annotation]:
    found: list[Annotation] = []
    while (data := read_file(path := annotation_path(job, len(found) + 1))) is not None:
        found.append(Annotation.decode(data, str(path)))
    if any(entry.stem.isdecimal() and int(entry.stem) > len(found) for entry in path.parent.glob("*.json")):
        raise ProctorError(f"{path} is missing, and later annotations follow it. Restore it from a backup.")
    return found


def append_annotation(job: Path, annotation: Annotation) -> Path:
    for number in count(1):
        path = annotation_path(job, number)
        try:
            path.parent.mkdir(exist_ok=True)
            if _create(path, annotation.encode()):
                break
        except OSError as error:
            raise ProctorError(f"Cannot write {path}: {error.strerror}. Mend that, or annotate a copy.") from None
    return path


def _create(path: Path, data: bytes) -> bool:
    try:
        file = path.open("xb", buffering=0)
    except FileExistsError:
        return False
    try:
        with file:
            file.write(data)
    except OSError:
        # Half an entry would make the whole job unreadable.
        path.unlink()
        raise
    return True
