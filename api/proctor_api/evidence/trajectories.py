"""An ATIF trajectory as a whole: its continuations and subagents, with the steps that only repeat others set apart."""

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from proctor_api.reading.loose_json import Json, object_at, objects_at, parse, text_at, value_at

TRAJECTORY = "agent/trajectory.json"  # within a trial's folder
_DOCUMENT_LIMIT = 200

# Gives a file of a trial's folder, or None if it is not there.
type ReadFile = Callable[[str], bytes | None]


@dataclass
class Trajectory:
    """The last document of a trajectory. Those before it, and its subagents', hang from it."""

    document: Json
    steps: list[Json] = field(default_factory=list)
    repeats: list[Json] = field(default_factory=list)  # steps whose usage another step has too
    subagents: list["Trajectory"] = field(default_factory=list)
    earlier: "Trajectory | None" = None
    lacks_end: bool = False  # it names a continuation that is not there
    lacks_subagent: bool = False

    @property
    def agent(self) -> str:
        return text_at(self.document, "agent", "name")

    def parts(self) -> Iterator["Trajectory"]:
        """Itself, and all that hangs from it."""
        yield self
        for part in filter(None, (self.earlier, *self.subagents)):
            yield from part.parts()


def has_agent_step(document: object) -> bool:
    return any(step.get("source") == "agent" for step in objects_at(document, "steps"))


class TrajectoryReader:
    """Reads those of one trial, in order. An agent that resumes its session in a task's next step repeats the last."""

    def __init__(self, read_file: ReadFile) -> None:
        self._read_file = read_file
        self._opened: set[str] = set()
        self._seen: set[tuple[str, str]] = set()
        self._documents = 0

    def read(self, folder: str = "") -> Trajectory:
        """`folder` is that of a task's step, within the trial's."""
        path, self._documents = posixpath.join(folder, TRAJECTORY), 0
        return self._chain(self._open(path), posixpath.dirname(path))

    def read_alone(self, document: Json) -> Trajectory:
        """One that is parsed already, without the files that it names."""
        return self._one(document, "")

    def _open(self, path: str) -> Json:
        self._opened.add(path)
        return object_at(parse(self._read_file(path) or b""))

    def _follow(self, folder: str, reference: str) -> Json | None:
        """None if it was read before, and empty if it cannot be. No name leads out of the agent's folder."""
        path = posixpath.normpath(posixpath.join(folder, reference.removeprefix("/logs/agent/")))
        if path in self._opened:
            return None
        is_allowed = path.startswith(f"{folder}/") and path.isprintable() and len(path) < 255
        return self._open(path) if is_allowed and self._documents < _DOCUMENT_LIMIT else {}

    def _chain(self, document: Json, folder: str) -> Trajectory:
        last = self._one(document, folder)
        while reference := text_at(last.document, "continued_trajectory_ref"):
            if not (following := self._follow(folder, reference)):
                last.lacks_end = following is not None
                break
            earlier, last = last, self._one(following, folder)
            last.earlier = earlier
        return last

    def _one(self, document: Json, folder: str) -> Trajectory:
        self._documents += 1
        found, steps = Trajectory(document), objects_at(document, "steps")
        for step, following in zip(steps, [*steps[1:], {}], strict=False):
            is_repeat = step.get("is_copied_context") or _identity(step) in self._seen
            is_repeat = is_repeat or (found.agent == "claude-code" and _are_one_reply(step, following))
            (found.repeats if is_repeat else found.steps).append(step)
        self._seen.update(filter(None, map(_identity, steps)))
        for subagent in self._subagents(found, folder):
            if subagent and self._documents < _DOCUMENT_LIMIT:
                found.subagents.append(self._chain(subagent, folder))
            elif subagent is not None:
                found.lacks_subagent = True
        return found

    def _subagents(self, parent: Trajectory, folder: str) -> Iterator[Json | None]:
        embedded = objects_at(parent.document, "subagent_trajectories")
        yield from embedded
        known = {text_at(document, "trajectory_id") for document in embedded} - {""}
        for step in parent.steps:
            for result in objects_at(step, "observation", "results"):
                for reference in objects_at(result, "subagent_trajectory_ref"):
                    if text_at(reference, "trajectory_id") not in known:
                        yield self._follow(folder, text_at(reference, "trajectory_path"))


def _identity(step: Json) -> tuple[str, str] | None:
    """What a step keeps when it is written to a further document, whose step numbers begin anew."""
    if not (text_at(step, "timestamp") and object_at(step, "metrics")):
        return None
    calls = [text_at(call, "tool_call_id") for call in objects_at(step, "tool_calls")]
    return text_at(step, "timestamp"), repr([text_at(step, "message"), calls, _prompt(step)])


def _are_one_reply(step: Json, following: Json) -> bool:
    """Older Harbors made a step of each block of Claude Code's reply, and gave each the usage so far.

    A further request would have had a longer prompt.
    """
    is_uncounted = step.get("llm_call_count") is None
    return is_uncounted and bool(value_at(step, "metrics", "prompt_tokens")) and _prompt(step) == _prompt(following)


def _prompt(step: Json) -> list[object]:
    paths = (["prompt_tokens"], ["cached_tokens"], ["extra", "cache_creation_input_tokens"])
    return [value_at(step, "metrics", *path) for path in paths]
