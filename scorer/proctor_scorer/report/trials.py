"""Reads what a page shows of a trial's folder. A file that is missing or damaged gives a sentence that says so."""

import json
import re
import threading
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from proctor_api.clients.store import StoreError
from proctor_api.errors import ProctorError, shorten
from proctor_api.evidence.trajectories import TRAJECTORY
from proctor_api.reading.loose_json import Json, object_at, objects_at, parse, parse_object, text_at, value_at
from proctor_scorer.attempts import Variant
from proctor_scorer.report.texts import Excerpt, excerpt
from proctor_scorer.report.transcript import CHARACTER_LIMIT, Transcript, transcript_of
from proctor_scorer.scoring.same_task import DIFFS

FILE_LIMIT_MIB = 32
DIFF_LIMIT = 200_000
OUTPUT_LIMIT = 60_000
STEP_LIMIT = 20
_VERIFIER_OUTPUT = "verifier/test-stdout.txt"
_RUBRIC_FILES = (("Answer", "agent/answer.txt"), ("Rubric", "verifier/evaluation_results.json"))
_PLAIN_NAME = re.compile(r"[^/\\\x00]{1,200}")
# Parsed or decoded, a file takes many times its size. Threads wait for the store side by side, and do that in turn.
PARSING = threading.Lock()


class File(NamedTuple):
    title: str
    path: str
    text: Excerpt | None
    trouble: str  # why there is no text


class Stage(NamedTuple):
    """A trial's work, or that of one of its steps."""

    name: str
    reward: str
    transcript: Transcript | None
    trouble: str  # why there is no transcript
    log: File | None  # stands in for it
    verifier: File


class Trial(NamedTuple):
    stages: list[Stage]
    stages_left_out: int
    diff: File
    others: list[File]


class Folder:
    def __init__(self, variant: Variant, location: str) -> None:
        self._variant = variant
        self._location = location
        self._kept: dict[str, bytes] = {}
        self._is_path = any(source.kind == "HarborJob" for source in variant.sources)

    @property
    def address(self) -> str:
        """A report is passed on, so it does not tell where on its maker's machine a job lies."""
        if self._is_path:
            return "/".join(PurePosixPath(self._location).parts[-2:])
        address = self._variant.locate(self._location) if self._location else ""
        return address if address.startswith("s3://") else self._location

    def reread(self, location: str) -> bytes | None:
        """The trajectory or the diff that `read_trial` found, with no further request."""
        return self._kept.get(location.removeprefix(f"{self._location}/"))

    def data(self, path: str) -> tuple[bytes | None, str]:
        """The file, or why it cannot be had. A store that is down says nothing of the file, so that is raised."""
        try:
            # An agent can leave a link to any file of the machine that ran it.
            if self._is_path and not Path(self._location, path).resolve().is_relative_to(
                Path(self._location).resolve()
            ):
                return None, f"{path} is a link that leads out of the trial's folder, and was not followed."
            data = self._variant.read(f"{self._location}/{path}") if self._location else None
        except StoreError:
            raise
        except (ProctorError, OSError, RuntimeError):
            return None, f"{path} cannot be read."
        if data is None:
            return None, absent(path)
        if len(data) > FILE_LIMIT_MIB << 20:
            return None, f"{path} is larger than {FILE_LIMIT_MIB} MiB. Read it in the raw evidence."
        if path in (TRAJECTORY, *DIFFS):
            self._kept[path] = data
        return data, ""

    def file(self, title: str, path: str, limit: int) -> File:
        data, trouble = self.data(path)
        with PARSING:
            return File(title, path, None if data is None else excerpt(data.decode(errors="replace"), limit), trouble)


def read_trial(folder: Folder, agent: str, has_rubric: bool) -> Trial:
    result = parse_object(folder.data("result.json")[0])
    steps = _steps_in(result)
    shown = steps[:STEP_LIMIT] or [{}]
    others = [folder.file(title, path, OUTPUT_LIMIT) for title, path in _RUBRIC_FILES if has_rubric]
    if error := text_at(result, "exception_info", "exception_message"):
        others.append(File("Error", "result.json", excerpt(error, OUTPUT_LIMIT), ""))
    return Trial(
        [_stage(folder, agent, step, len(shown)) for step in shown],
        len(steps[STEP_LIMIT:]),
        _diff(folder),
        [file for file in others if file.text],
    )


def absent(path: str) -> str:
    return f"The evidence has no {path}."


def stage_prefixes(folder: Folder) -> list[str]:
    """Where in the folder the agent's and the verifier's files lie."""
    steps = objects_at(parse_object(folder.data("result.json")[0]), "step_results")
    return [f"steps/{name}/" for step in steps if _is_plain(name := text_at(step, "step_name"))] or [""]


def read_verifier_output(folder: Folder, limit: int) -> File:
    return folder.file("Verifier output", _VERIFIER_OUTPUT, limit)


def read_verifier_outputs(folder: Folder) -> list[File]:
    """The trial's own, or else those of its steps."""
    if (own := read_verifier_output(folder, OUTPUT_LIMIT)).text:
        return [own]
    steps = _steps_in(parse_object(folder.data("result.json")[0]))[:STEP_LIMIT]
    paths = [f"steps/{text_at(step, 'step_name')}/{_VERIFIER_OUTPUT}" for step in steps]
    return [folder.file(own.title, path, OUTPUT_LIMIT // len(paths)) for path in paths]


def _steps_in(result: Json) -> list[Json]:
    return [step for step in objects_at(result, "step_results") if _is_plain(text_at(step, "step_name"))]


def _diff(folder: Folder) -> File:
    first = folder.file("Diff", DIFFS[0], DIFF_LIMIT)
    others = (folder.file("Diff", path, DIFF_LIMIT) for path in DIFFS[1:])
    return first if first.text else next((diff for diff in others if diff.text), first)


def _stage(folder: Folder, agent: str, step: Json, stages: int) -> Stage:
    name = text_at(step, "step_name")
    prefix = f"steps/{name}/" if name else ""
    transcript, trouble = _transcript(folder, prefix + TRAJECTORY, CHARACTER_LIMIT // stages)
    log = None
    if transcript is None and _is_plain(agent):
        # Harbor's adapters save the program's output under its name.
        log = folder.file("The agent's output", f"{prefix}agent/{agent}.txt", OUTPUT_LIMIT // stages)
    rewards = value_at(step, "verifier_result", "rewards")
    return Stage(
        name,
        shorten(json.dumps(rewards), 200) if rewards else "",
        transcript,
        trouble,
        log if log and log.text else None,
        folder.file("Verifier output", prefix + _VERIFIER_OUTPUT, OUTPUT_LIMIT // stages),
    )


def _transcript(folder: Folder, path: str, limit: int) -> tuple[Transcript | None, str]:
    data, trouble = folder.data(path)
    if data is None:
        return None, trouble
    try:
        with PARSING:
            trajectory = parse(data)
            transcript = None if trajectory is None else transcript_of(object_at(trajectory), limit)
            del trajectory
    except (ValueError, RecursionError):
        transcript = None
    if transcript is None:
        return None, f"{path} is damaged: it cannot be read as JSON."
    return (transcript, "") if transcript.start else (None, f"{path} holds no steps.")


def _is_plain(name: str) -> bool:
    return bool(_PLAIN_NAME.fullmatch(name)) and name not in (".", "..")
