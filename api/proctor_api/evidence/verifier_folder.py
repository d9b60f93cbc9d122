"""Reads what a verifier left in a trial's folder, in a run and in a Harbor job alike."""

import os
from pathlib import Path

from proctor_api.errors import RefusedError
from proctor_api.evidence.tests_not_run import VerifierRun
from proctor_api.ledger import rewards
from proctor_api.reading.files import read_text

_OUTPUT_FILE = "test-stdout.txt"
_REWARD_LIMIT_MIB = 16
_END_BYTES = 1 << 19
_SCRIPT_SUFFIXES = ("", ".sh", ".bash", ".py", ".js", ".mjs", ".ts", ".mk")
_FILES_READ = 50
_SCRIPT_LINE_LIMIT, _SCRIPTS_LIMIT = 1000, 1 << 16


def read_reward_files(folder: Path, key: str | None = None) -> rewards.Reading:
    texts: list[str | None] = []
    for name in (rewards.JSON_FILE, rewards.TEXT_FILE):
        try:
            texts.append(read_text(folder, name, _REWARD_LIMIT_MIB))
        except RefusedError:
            texts.append(None)
    return rewards.read_rewards(texts[0], texts[1], key)


def read_verifier_run(folder: Path) -> VerifierRun:
    """A script may send its output to logs of its own."""
    files = sorted(path for path in folder.glob("*") if path.is_file())
    logs = [path for path in files if path.suffix in (".log", ".out") or path.stem.endswith(("output", "stderr"))]
    reports = [path for path in files if path.suffix == ".xml" or "ctrf" in path.name]
    return VerifierRun(_text_of([*logs[:_FILES_READ], folder / _OUTPUT_FILE]), _text_of(reports[:_FILES_READ]))


def read_test_scripts(*folders: Path) -> str | None:
    """Without their comments. None if there is no test.sh, as when the verifier's image holds the tests."""
    paths = (path for folder in folders for path in folder.rglob("*") if path.suffix in _SCRIPT_SUFFIXES)
    files = [path for path in paths if path.is_file() and path.name != "Dockerfile"]
    if not any(file.name == "test.sh" for file in files):
        return None
    files.sort(key=lambda file: (file.suffix != ".sh", len(file.parts), file))
    lines = (line[:_SCRIPT_LINE_LIMIT] for line in _text_of(files[:_FILES_READ]).splitlines())
    return "\n".join(line for line in lines if not line.lstrip().startswith("#"))[:_SCRIPTS_LIMIT]


def _text_of(files: list[Path]) -> str:
    return "\n".join(_both_ends(file).decode(errors="replace") for file in files if file.is_file())


def _both_ends(path: Path) -> bytes:
    with path.open("rb") as file:
        start = file.read(_END_BYTES)
        file.seek(max(file.tell(), os.fstat(file.fileno()).st_size - _END_BYTES))
        return start + file.read()
