"""Chooses a commit's language, and lets the user's options override what follows from it."""

import re
from dataclasses import dataclass, replace

from proctor_cli.authoring.mining import go, javascript, python
from proctor_cli.authoring.mining.candidates import Candidate
from proctor_cli.authoring.mining.toolchain import Toolchain, Tree
from proctor_cli.authoring.repository import Clone

_LANGUAGES = {r".*\.py": python.toolchain, r".*\.[cm]?[jt]sx?": javascript.toolchain, r".*\.go": go.toolchain}
_MANIFESTS = re.compile(
    r"(.*/)?(pom\.xml|.*\.gradle(\.kts)?|Cargo\.toml|Gemfile|.*\.gemspec|.*\.lock|composer\.json|.*\.csproj|mix\.exs"
    r"|package(-lock)?\.json|pnpm-lock\.yaml|go\.(mod|sum)|pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt)"
)


@dataclass(frozen=True)
class Overrides:
    image: str | None = None
    setup: str | None = None
    test: str | None = None


def toolchain_of(clone: Clone, candidate: Candidate, given: Overrides) -> Toolchain | None:
    """From the commit that the task starts at, so that the image tells nothing of the solution."""
    tree, changed = Tree(clone, candidate.change.base), [*candidate.change.tests, *candidate.code]
    counts = {suffix: sum(bool(re.fullmatch(suffix, path)) for path in changed) for suffix in _LANGUAGES}
    languages = sorted(filter(counts.get, counts), key=lambda suffix: -counts[suffix])
    found = next(filter(None, (_LANGUAGES[suffix](tree) for suffix in languages)), None)
    if found is None and given.image and given.test:
        found = Toolchain("", "", "", [tree.text(path) for path in sorted(filter(_MANIFESTS.fullmatch, tree.files))])
    return found and replace(found, **{name: value for name, value in vars(given).items() if value is not None})
