"""An attempt's evidence line by line, uncut, with the steps numbered as on its page. Nothing is kept afterwards."""

import io
from collections.abc import Collection, Generator, Iterator
from itertools import groupby
from typing import NamedTuple, get_args

from proctor_api.evidence.trajectories import TRAJECTORY, TrajectoryReader
from proctor_api.reading.loose_json import Json, objects_at, parse_object
from proctor_scorer.attempts import Attempt, Variant
from proctor_scorer.report.transcript import Kind, said_in
from proctor_scorer.report.trials import Folder, absent, stage_prefixes
from proctor_scorer.scoring.same_task import DIFFS

_OF_THE_AGENT = {"output", *get_args(Kind.__value__)}
_VERIFIER_FILES = ("verifier/test-stdout.txt", "verifier/test-stderr.txt")


class Line(NamedTuple):
    place: str  # a step or a file
    number: int
    text: str


class Unread(NamedTuple):
    reason: str


def lines_of(variant: Variant, attempt: Attempt, parts: Collection[str]) -> Iterator[Line | Unread]:
    """Of the try that was scored, and of its regrades."""
    folder = Folder(variant, attempt.deciding.location)
    prefixes = stage_prefixes(folder)
    for prefix in prefixes if _OF_THE_AGENT.intersection(parts) else ():
        has_steps = yield from _transcript(folder, prefix, parts)
        if "output" in parts and not has_steps:
            yield from _file(folder, f"{prefix}agent/{variant.agent.replace('/', '-')}.txt")
    for path in DIFFS if "diff" in parts else ():
        if (yield from _file(folder, path)):
            break
    for number, grading in enumerate([attempt.deciding, *attempt.regrades] if "verifier" in parts else ()):
        for path in (prefix + name for prefix in prefixes for name in _VERIFIER_FILES):
            yield from _file(Folder(variant, grading.location), path, f"regrade/{number}/" if number else "")


def _file(folder: Folder, path: str, label: str = "") -> Generator[Line | Unread, None, bool]:
    """Returns whether it is there."""
    data, trouble = folder.data(path)
    if data is None and trouble != absent(path):
        yield Unread(trouble)
    for number, text in enumerate(io.BytesIO(data or b""), 1):
        yield Line(label + path, number, text.decode(errors="replace").rstrip("\r\n"))
    return data is not None


def _transcript(folder: Folder, prefix: str, parts: Collection[str]) -> Generator[Line | Unread, None, bool]:
    """With its continuations and its subagents' files. Returns whether it has steps."""
    files: dict[str, tuple[bytes | None, str]] = {}
    TrajectoryReader(lambda path: files.setdefault(path, folder.data(path))[0]).read(prefix)
    has_steps = False
    for path, (data, trouble) in files.items():
        trajectory = parse_object(data)
        if not trajectory and trouble != absent(path):
            yield Unread(trouble or f"{path} is damaged: it cannot be read as JSON.")
        has_steps |= bool(objects_at(trajectory, "steps"))
        yield from _steps(trajectory, prefix if path == prefix + TRAJECTORY else f"{path}/", parts)
    return has_steps


def _steps(trajectory: Json, prefix: str, parts: Collection[str]) -> Iterator[Line]:
    for (_, _, anchor), said in groupby(said_in(trajectory), lambda item: item.step):
        texts = ((item, text) for item in said for text in io.StringIO(item.text))
        for number, (item, text) in enumerate(texts, 1):
            if item.kind in parts:
                yield Line(prefix + anchor, number, text.rstrip("\r\n"))
