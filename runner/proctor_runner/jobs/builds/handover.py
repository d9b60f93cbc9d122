"""The folder through which the steps of a build hand on their work."""

from dataclasses import dataclass
from pathlib import Path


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
