"""The folder through which the steps of a build hand on their work."""

from dataclasses import dataclass
from pathlib import Path

from proctor_api.errors import ProctorError


class UnfitNodeError(ProctorError):
    """No Dockerfile could be built here."""


@dataclass(frozen=True)
class Work:
    root: Path

    @property
    def task(self) -> Path:
        """Absent if there is nothing to build."""
        return self.root / "task"

    def base(self, index: int) -> Path:
        return self.root / f"base-{index}"

    @property
    def image(self) -> Path:
        return self.root / "image"


def check_is_plain(image: Path) -> None:
    """The task's code could reach this folder, and here a link could lead to the credentials."""
    if image.is_symlink() or not image.is_dir() or any(p.is_symlink() or not p.is_file() for p in image.iterdir()):
        raise ProctorError("The build left something other than an image. Check the Dockerfile's RUN steps.")
