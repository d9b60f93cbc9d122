"""A verifier's Dockerfile of FROM, COPY and chmod, as steps that need no builder."""

import json
import posixpath
import re
import shlex
from fnmatch import fnmatchcase
from pathlib import Path

from proctor_api.errors import RefusedError
from proctor_api.plans.prepared import ChmodStep, CopyStep
from proctor_api.reading.files import read_text
from proctor_runner.images import dockerfile

type Step = CopyStep | ChmodStep

_FROM = re.compile(r"(?P<image>[^\s$-][^\s$]*)(\s+as\s+\S+)?", re.IGNORECASE)
# Words with nothing in them that a shell would run, substitute or redirect.
_WORD = r"""(?:[\w@%+=:,./*?\[\]-]|"[\w@%+=:,./ -]*"|'[\w@%+=:,./ -]*')+"""
_CHMOD = rf"chmod(?:[ \t]+{_WORD}){{2,}}"
_CHMODS = re.compile(rf"{_CHMOD}(?:[ \t]*(?:&&|;)[ \t]*{_CHMOD})*")
_WILDCARD = re.compile(r"[*?\[]")


class _NeedsBuildError(Exception):
    """The Dockerfile may be sound, but only a builder can carry it out."""


def read_steps(task: Path, context: str) -> tuple[str, list[Step]] | None:
    """The base image and the steps, or None if it takes a build. A relative target is left so: the image decides."""
    name = f"{context}/Dockerfile"
    base, steps = None, list[Step]()
    for keyword, value, lines in dockerfile.instructions(read_text(task, name)):
        try:
            if base is not None:
                steps += _steps(task / context, keyword, value)
            elif keyword == "FROM" and (match := _FROM.fullmatch(value)) and match["image"] != "scratch":
                base = match["image"]
            else:
                return None
        except _NeedsBuildError:
            return None
        except RefusedError as error:
            error.args = (f"{name} line {lines.start + 1}: {error}",)
            raise
    if base is None:
        raise RefusedError(f"{name} has no FROM. Add one.")
    return base, steps


def _steps(context: Path, keyword: str, value: str) -> list[Step]:
    if keyword == "COPY":
        return list(_copies(context, value))
    if keyword == "RUN":
        words = _json_words(value)
        command = shlex.join(words) if words else value
        if _CHMODS.fullmatch(command):
            return [ChmodStep(command=command)]
    raise _NeedsBuildError


def _json_words(value: str) -> list[str] | None:
    try:
        words = json.loads(value)
    except ValueError:
        return None
    return words if isinstance(words, list) and all(isinstance(word, str) for word in words) else None


def _copies(context: Path, value: str) -> list[CopyStep]:
    mode = None
    while flag := re.match(r"(--\S+)\s+", value):
        octal = re.fullmatch(r"--chmod=([0-7]{3,4})", flag[1])
        if not octal:
            raise _NeedsBuildError
        mode, value = octal[1].zfill(4), value[flag.end() :]
    words = _json_words(value) or value.split()
    if any(re.search(r"""[$\\"']|<<""", word) for word in words):
        raise _NeedsBuildError
    if len(words) < 2:
        raise RefusedError("COPY needs a source and a target. Give both.")
    *patterns, target = words
    sources = [source for pattern in patterns for source in _matches(context, pattern)]
    into_folder = target.endswith(("/", "/.")) or target == "."
    if len(sources) > 1 and not into_folder:
        raise RefusedError(f"COPY has several sources, so {target} must be a folder. End it with /.")
    ignoring = any((context / name).exists() for name in (".dockerignore", "Dockerfile.dockerignore"))
    if ignoring and any(_WILDCARD.search(pattern) or (context / _within(pattern)).is_dir() for pattern in patterns):
        raise _NeedsBuildError
    target = posixpath.normpath(target).rstrip("/")
    return [
        CopyStep(source=source, target=target + ("/" if into_folder or (context / source).is_dir() else ""), mode=mode)
        for source in sources
    ]


def _within(pattern: str) -> str:
    """As Docker reads a source: from the context's root, which .. cannot leave."""
    return posixpath.normpath("/" + pattern.lstrip("/")).lstrip("/")


def _matches(context: Path, pattern: str) -> list[str]:
    """A wildcard matches within one part of a path, hidden files included."""
    paths = [context]
    for part in filter(None, _within(pattern).split("/")):
        wanted = part.replace("[!", "[\\!").replace("[^", "[!")
        paths = [
            child
            for path in paths
            if path.is_dir()
            for child in sorted(path.iterdir())
            if fnmatchcase(child.name, wanted)
        ]
        if any(path.is_symlink() for path in paths):
            raise _NeedsBuildError
    if not paths:
        raise RefusedError(f"COPY finds no {pattern} in {context.name}/. Add the file, or correct the name.")
    return [path.relative_to(context).as_posix() for path in paths]
