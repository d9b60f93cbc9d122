"""A transcript at a glance: each command and edit, whether it failed, and what had been spent by then."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from proctor_api.errors import shorten
from proctor_api.evidence.atif import Totals
from proctor_api.evidence.behaviours.calls import kind_of_tool, patched_files
from proctor_api.evidence.trajectories import TrajectoryReader
from proctor_api.reading.loose_json import Json, object_at, objects_at, text_at, value_at
from proctor_api.wording import dollars

_GIST_LIMIT = 140
_ENDS_READ = 300
_GISTS = ("command", "cmd", "keystrokes", "file_path", "filePath", "absolute_path", "path", "pattern", "query", "url")
# As the agents' tools report a failure. Words such as "error" in a command's output prove nothing.
_FAILED = re.compile(
    r"""(?:^Exit [Cc]ode:?|\b(?:Process|Command) exited with code|"(?:exit_code|returncode)":|<returncode>) ?-?[1-9]"""
    r"""|<tool_use_error>|^\[error\] tool reported failure|\A\{\s*"status": "error\"""",
    re.MULTILINE,
)


class Entry(NamedTuple):
    step: int
    kind: str  # Command, Edit, or the tool's name
    gist: str
    failed: bool
    spent: str  # up to and with this step, as the agent reported it


def outline_of(trajectory: Json) -> Iterator[Entry]:
    usd = tokens = 0.0
    repeats = set(map(id, TrajectoryReader(lambda path: None).read_alone(trajectory).repeats))
    for number, step in enumerate(objects_at(trajectory, "steps"), 1):
        metrics = {} if id(step) in repeats else object_at(step, "metrics")
        used = Totals.of(*map(metrics.get, ("prompt_tokens", "cached_tokens", "completion_tokens", "cost_usd")))
        usd, tokens = usd + (used.cost_usd or 0), tokens + (used.prompt or 0) + (used.completion or 0)
        spent = dollars(usd) if usd else f"{tokens:,.0f} tokens" if tokens else ""
        calls, results = objects_at(step, "tool_calls"), objects_at(step, "observation", "results")
        failed = {text_at(result, "source_call_id") for result in results if _has_failed(result)}
        for call in calls:
            name = text_at(call, "function_name")
            is_failed = text_at(call, "tool_call_id") in failed or (
                len(calls) == 1 and ("" in failed or _is_marked(step))
            )
            yield Entry(number, kind_of_tool(name) or shorten(name, 30) or "A tool", _gist(call), is_failed, spent)


def _gist(call: Json) -> str:
    arguments = object_at(call, "arguments")
    given = next((arguments[key] for key in _GISTS if arguments.get(key)), None)
    if given is None:
        texts = [text for text in arguments.values() if isinstance(text, str)]
        given = [path for text in texts for path in patched_files(text)] or texts[:1]
    text = " ".join(map(str, given)) if isinstance(given, list) else str(given)
    return shorten(" ".join(text[: 2 * _GIST_LIMIT].split()), _GIST_LIMIT)


def _is_marked(item: Json) -> bool:
    return any(value_at(item, "extra", name) is True for name in ("is_error", "tool_result_is_error"))


def _has_failed(result: Json) -> bool:
    text = text_at(result, "content")
    return _is_marked(result) or bool(_FAILED.search(f"{text[:_ENDS_READ]}\n{text[-_ENDS_READ:]}"))
