"""What earlier minings into a folder did, so that the next adds only what is new."""

from pathlib import Path
from typing import Self

from pydantic import Field, ValidationError

from proctor_api.base import Document, Model
from proctor_api.errors import ProctorError
from proctor_api.reading.files import read_file

JOURNAL_FILE = ".mined.json"


class Entry(Model):
    task: str
    digest: str | None = None  # of the task as it was written, unless it was dropped
    dropped: str | None = None  # the reason
    tried_with: str | None = None  # a dropped commit is tried again when its image or its commands change
    writer: str | None = None  # the variant that was last asked for its prompt


class Journal(Document):
    commits: dict[str, Entry] = Field(default_factory=dict)
    image_commits: dict[str, str] = Field(default_factory=dict)  # from which each set of dependencies was installed

    @classmethod
    def of(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json(read_file(folder / JOURNAL_FILE) or "{}")
        except ValidationError:
            raise ProctorError(
                f"{folder / JOURNAL_FILE} cannot be read. Delete it: the tasks beside it are kept."
            ) from None

    def save(self, folder: Path) -> None:
        draft = folder / f"{JOURNAL_FILE}.new"
        draft.write_text(self.model_dump_json(indent=2, exclude_none=True) + "\n", encoding="utf-8")
        draft.replace(folder / JOURNAL_FILE)
