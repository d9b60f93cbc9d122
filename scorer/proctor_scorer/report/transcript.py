"""Turns an ATIF trajectory, which may hold anything, into a transcript of limited size."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from proctor_api.errors import shorten
from proctor_api.reading.loose_json import Json, objects_at, parse_object, text_at, value_at
from proctor_scorer.report.outline import Entry, outline_of
from proctor_scorer.report.texts import Excerpt, excerpt

CHARACTER_LIMIT = 400_000
# The first with which all fits is used, so that long outputs are shortened before any step is left out.
TEXT_LIMITS = (20_000, 4_000, 1_000, 250)
_MARKUP_OF_A_TEXT = 100
_TITLE_LIMIT = 100
_SPEAKERS = {"user": "User", "system": "System", "agent": "Agent"}

type Kind = Literal["message", "reasoning", "call", "result"]


class Part(NamedTuple):
    kind: Kind
    title: str
    text: Excerpt


class Step(NamedTuple):
    number: int
    speaker: str
    anchor: str
    parts: list[Part]


class Transcript(NamedTuple):
    start: list[Step]
    left_out: int  # messages, calls and results between the start and the end
    end: list[Step]
    notes: list[str]
    outline: list[Entry]  # of the steps that are shown


class _Said(NamedTuple):
    step: tuple[int, str, str]
    kind: Kind
    title: str
    text: str


def transcript_of(trajectory: Json, limit: int = CHARACTER_LIMIT) -> Transcript:
    said = [*said_in(trajectory)]
    notes = [shorten(note, TEXT_LIMITS[2]) for note in _notes(trajectory)]
    for text_limit in TEXT_LIMITS:
        if sum(min(len(item.text), text_limit) + _MARKUP_OF_A_TEXT for item in said) <= limit:
            return Transcript(_steps(said, text_limit), 0, [], notes, [*outline_of(trajectory)])
    kept = max(1, limit // (text_limit + _MARKUP_OF_A_TEXT) // 2)
    start, end = _steps(said[:kept], text_limit), _steps(said[-kept:], text_limit)
    if end[0].anchor == start[-1].anchor:
        end[0] = end[0]._replace(anchor=f"{end[0].anchor}-end")
    shown = {step.anchor for step in (*start, *end)}
    outline = [entry for entry in outline_of(trajectory) if f"step-{entry.step}" in shown][: 2 * kept]
    return Transcript(start, len(said) - 2 * kept, end, notes, outline)


def said_in(trajectory: Json) -> Iterator[_Said]:
    """Every text, uncut."""
    yield from _said_in(trajectory, "", "")
    for number, subagent in enumerate(objects_at(trajectory, "subagent_trajectories"), 1):
        yield from _said_in(subagent, f"Subagent {number}: ", f"subagent-{number}-")


def _notes(trajectory: Json) -> Iterator[str]:
    if notes := text_at(trajectory, "notes"):
        yield f"The trajectory notes: {notes}"
    if rest := text_at(trajectory, "continued_trajectory_ref"):
        yield f"It goes on in {rest}, which only the raw evidence has."


def _steps(said: Sequence[_Said], limit: int) -> list[Step]:
    return [
        Step(
            number,
            speaker,
            anchor,
            [Part(item.kind, shorten(item.title, _TITLE_LIMIT), excerpt(item.text, limit)) for item in items],
        )
        for (number, speaker, anchor), items in groupby(said, lambda item: item.step)
    ]


def _said_in(trajectory: Json, prefix: str, anchor: str) -> Iterator[_Said]:
    for number, step in enumerate(objects_at(trajectory, "steps"), 1):
        speaker = prefix + _SPEAKERS.get(text_at(step, "source"), "Unknown")
        if value_at(step, "extra", "is_sidechain") is True:
            speaker += " (subagent)"
        if step.get("is_copied_context"):
            speaker += " (copied from an earlier session)"
        yield from (_Said((number, speaker, f"{anchor}step-{number}"), *part) for part in _parts(step))


def _parts(step: Json) -> Iterator[tuple[Kind, str, str]]:
    message, reasoning = _content(step.get("message")), text_at(step, "reasoning_content")
    if reasoning.strip() and reasoning != message:
        yield "reasoning", "Reasoning", reasoning
    if message.strip():
        yield "message", "", message
    results: dict[str, list[Json]] = {}
    for result in objects_at(step, "observation", "results"):
        results.setdefault(text_at(result, "source_call_id"), []).append(result)
    for call in objects_at(step, "tool_calls"):
        yield "call", text_at(call, "function_name") or "A tool", _fields(call.get("arguments"))
        if call_id := text_at(call, "tool_call_id"):
            yield from map(_result, results.pop(call_id, ()))
    yield from (_result(result) for rest in results.values() for result in rest)


def _result(result: Json) -> tuple[Kind, str, str]:
    text = _content(result.get("content"))
    # Some agents wrap a command's output in JSON, where its lines would run together.
    wrapped = parse_object(text.encode(errors="replace")) if text.startswith("{") else {}
    return "result", "Result", _fields(wrapped) if isinstance(wrapped.get("output"), str) else text


def _content(content: object) -> str:
    if not isinstance(content, list):
        return _spelled(content)
    return "\n".join(
        f"[{text_at(part, 'type')}: {path}]"
        if (path := text_at(part, "source", "path"))
        else _spelled(value_at(part, "text") or part)
        for part in content
    )


def _fields(fields: object) -> str:
    if not isinstance(fields, dict):
        return _spelled(fields)
    texts = {name: _spelled(value).rstrip("\n") for name, value in fields.items()}
    if len(texts) == 1 and texts.keys() & {"command", "cmd"}:
        return next(iter(texts.values()))
    return "\n".join(f"{name}:{'\n' if '\n' in text else ' '}{text}" for name, text in texts.items())


def _spelled(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
