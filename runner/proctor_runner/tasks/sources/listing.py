"""The object that `proctor tasks push` leaves beside the tasks. It holds what S3 cannot: modes and links."""

from pathlib import Path
from typing import Self

from proctor_api.base import Document, Model
from proctor_runner.bundles import entries_of, sha256_of

LISTING_NAME = ".proctor-listing.json"


class ListedFile(Model):
    sha256: str
    executable: bool = False


class Listing(Document):
    files: dict[str, ListedFile]
    links: dict[str, str]  # path to target

    @classmethod
    def of(cls, folder: Path) -> Self:
        entries = entries_of(folder)
        return cls(
            files={
                path: ListedFile(sha256=sha256_of(folder / path), executable=kind == "executable")
                for path, kind in entries
                if kind != "link"
            },
            links={path: str((folder / path).readlink()) for path, kind in entries if kind == "link"},
        )

    def below(self, folder: str) -> Self:
        """The part under a folder, whose name is empty or ends in /."""
        return type(self)(
            files={path.removeprefix(folder): file for path, file in self.files.items() if path.startswith(folder)},
            links={path.removeprefix(folder): link for path, link in self.links.items() if path.startswith(folder)},
        )
