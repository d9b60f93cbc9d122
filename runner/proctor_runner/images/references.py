"""Image references, and their rewriting to a mirror."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from proctor_api.errors import RefusedError, noted
from proctor_api.plans.prepared import Image
from proctor_api.resources.suite import ImageRewrite

DOCKER_HUB = "docker.io"

_HUB_ALIASES = (DOCKER_HUB, "index.docker.io", "registry-1.docker.io")
_PART = r"[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*"
_REGISTRY = re.compile(r"(?:[a-zA-Z0-9](?:[a-zA-Z0-9.-]*[a-zA-Z0-9])?|\[[0-9a-fA-F:]+\])(?::\d+)?")
_REST = re.compile(
    rf"(?P<path>{_PART}(?:/{_PART})*)(?::(?P<tag>\w[\w.-]{{0,127}}))?(?:@(?P<digest>sha256:[0-9a-f]{{64}}))?", re.ASCII
)


class Reference(NamedTuple):
    registry: str
    path: str
    tag: str | None
    digest: str | None

    @property
    def repository(self) -> str:
        return f"{self.registry}/{self.path}"

    def __str__(self) -> str:
        return self.repository + (f":{self.tag}" if self.tag else "") + (f"@{self.digest}" if self.digest else "")


def _is_registry(part: str) -> bool:
    return bool(_REGISTRY.fullmatch(part)) and ("." in part or ":" in part or part == "localhost")


def registry_named(host: str) -> str:
    return DOCKER_HUB if host.lower() in _HUB_ALIASES else host.lower()


def parse(text: str) -> Reference:
    """In full, as Docker reads it: `ubuntu` is `docker.io/library/ubuntu:latest`."""
    first, slash, rest = text.partition("/")
    registry, rest = (registry_named(first), rest) if slash and _is_registry(first) else (DOCKER_HUB, text)
    match = _REST.fullmatch(rest)
    if not match:
        raise RefusedError(
            f"{text!r} is not an image reference. Write it as registry/name:tag, the name in lower case."
        )
    path = f"library/{match['path']}" if registry == DOCKER_HUB and "/" not in match["path"] else match["path"]
    return Reference(registry, path, match["tag"] or (None if match["digest"] else "latest"), match["digest"])


def unpinned(text: str) -> Image:
    """An image that is only named so far."""
    parse(text)
    return Image(reference=text, pinned="")


def prefixes_meant_by(text: str) -> list[str]:
    """The full names that a rewrite's `from` stands for: `acme` is a repository, or an owner, on Docker Hub."""
    text = text.rstrip("/")
    first, slash, _ = text.partition("/")
    if not slash and _is_registry(first):
        # `mirror:5000` is a registry, but `node:22` is an image.
        return [registry_named(first), *([str(parse(text))] if ":" in first and _REST.fullmatch(text) else [])]
    reference = parse(text)
    if reference.digest or text.endswith(f":{reference.tag}"):
        return [str(reference)]
    owner = reference.repository.replace(f"{DOCKER_HUB}/library/", f"{DOCKER_HUB}/", 1)
    return [reference.repository, *([owner] if "library/" not in text else [])]


def rewrite_problems(rewrites: Iterable[ImageRewrite], field: str) -> list[str]:
    problems: list[str] = []
    for index, rule in enumerate(rewrites):
        for key, text in (("from", rule.from_), ("to", rule.to)):
            with noted(problems, f"{field}[{index}].{key}: "):
                prefixes_meant_by(text)
    return problems


def rewrite(text: str, rewrites: Iterable[ImageRewrite]) -> Reference:
    """The first rewrite that matches whole parts of the name wins."""
    reference = parse(text)
    # With both a tag and a digest, a rewrite may name either.
    spellings = [str(reference), str(reference._replace(tag=None))]
    for rule in rewrites:
        for prefix in prefixes_meant_by(rule.from_):
            for full in spellings:
                rest = full.removeprefix(prefix)
                ends = "/" if "/" not in prefix else "/:@"
                if full.startswith(prefix) and (not rest or rest[0] in ends):
                    return _joined(rule.to.rstrip("/"), rest)
    return reference


def _joined(target: str, rest: str) -> Reference:
    names_a_version = not _is_registry(target) and re.search(r"[:@][^/]*$", target)
    return parse(target if names_a_version and not rest.startswith("/") else target + rest)
