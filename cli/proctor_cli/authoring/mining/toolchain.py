"""How a commit's tests are run, as far as the repository's own files tell."""

from dataclasses import dataclass
from functools import cached_property

from proctor_api.base import digest_of
from proctor_cli.authoring.repository import Clone


@dataclass(frozen=True)
class Toolchain:
    image: str
    setup: str
    test: str
    dependencies: object = None  # whatever else decides what the set-up installs, as JSON

    @property
    def image_key(self) -> str:
        """The same for commits that can share an image."""
        return digest_of([self.image, self.setup, self.dependencies if self.setup else None])


@dataclass(frozen=True)
class Tree:
    """A commit's files."""

    clone: Clone
    commit: str

    @cached_property
    def files(self) -> set[str]:
        return set(self.clone.files(self.commit))

    def text(self, path: str) -> str:
        """Empty if there is no such file."""
        return self.clone.read(self.commit, path) if path in self.files else ""
