"""Decides whether a try's saved work is what its verifier saw. A regrade of anything else would be a wrong number."""

import re
from pathlib import Path

from proctor_api.ledger.records import COLLECTION_FAILED, Outcome, Record
from proctor_api.wording import some_of
from proctor_runner.evidence import graded_files
from proctor_runner.evidence.graded_files import ANSWER
from proctor_runner.evidence.named_files import NamedFiles, words_of_tests
from proctor_runner.evidence.repository_watch import DIFF_FILE, says_diff_is_partial
from proctor_runner.harbor.regrade import RegradeError, read_artifact_manifest
from proctor_runner.scrub import REDACTED

# No verifier runs these, so their lost modes cannot matter.
_DATA_SUFFIXES = (".diff", ".json", ".md", ".patch", ".txt")
_NEXT_FILE = re.compile(rb"^(?=diff --git )", re.MULTILINE)
_BINARY = re.compile(rb"^Binary files (.*) and (.*) differ$", re.MULTILINE)


def record_problem(record: Record) -> str | None:
    if record.outcome not in (Outcome.GRADED, Outcome.VERIFIER_ERROR):
        return f"The try ended as {record.outcome}, so no work reached its verifier."
    if record.cause == COLLECTION_FAILED:
        return "The agent's work was never collected."
    return None if record.evidence_complete else "The try's evidence was not uploaded whole."


def answer_problem(task_folder: Path, trial_folder: Path) -> str | None:
    """For a shared verifier, whose sandbox is gone."""
    if not graded_files.tests_name_answer(task_folder):
        return f"The task's tests do not name /logs/{ANSWER}, so they need the sandbox as the agent left it."
    answer = trial_folder / ANSWER
    return None if answer.is_file() and not answer.is_symlink() else f"The agent left no /logs/{ANSWER}."


def diff_problem(record: Record, task_folder: Path, trial_folder: Path) -> str | None:
    """For a shared verifier, which may read the repository as well as the answer."""
    diff = _diff_in(trial_folder)
    if says_diff_is_partial(record.warnings) or (record.tracked_files_changed and not diff):
        return "The agent's changes to the repository were not saved whole."
    if any({"git", ".git"} & set(word.split("/")) for word in words_of_tests(task_folder)):
        return "The tests use git, and what the agent staged or committed was not saved."
    binaries = {name.strip(b'"').rpartition(b"/")[2] for pair in _BINARY.findall(diff) for name in pair} - {b"null"}
    if needed := graded_files.named_by_tests(task_folder, binaries):
        names = some_of(sorted(name.decode(errors="replace") for name in needed))
        return f"The tests name a binary file that the agent changed, whose contents were not saved: {names}."
    return _not_as_graded([DIFF_FILE] if REDACTED in diff else [])


def sandbox_problem(then: NamedFiles, now: NamedFiles) -> str | None:
    """For a shared verifier, once all that was saved has been put back."""
    graded, restored = then["found"], now["found"]
    if graded is None or restored is None:
        return "The files that the tests name could not be compared with those that the agent left."
    paths = sorted({path for path, _ in graded.items() ^ restored.items()})
    return f"The tests name what the agent left, but was not saved: {some_of(paths)}." if paths else None


def text_changes(trial_folder: Path) -> bytes:
    """The diff only names a binary file, and most are caches that no test reads."""
    return b"".join(part for part in _NEXT_FILE.split(_diff_in(trial_folder)) if not _BINARY.search(part))


def _diff_in(trial_folder: Path) -> bytes:
    diff = trial_folder / DIFF_FILE
    return diff.read_bytes() if diff.is_file() else b""


def restore(trial_folder: Path, *, with_answer: bool) -> str | None:
    """Returns why it cannot be done, if it cannot."""
    try:
        if not (trial_folder / graded_files.INVENTORY_FILE).exists():
            return _restore_unlisted(trial_folder, with_answer=with_answer)
        spoilt = graded_files.restore(trial_folder)
    except (RegradeError, ValueError, KeyError):
        return "The list of the try's artifacts is missing or damaged."
    return _not_as_graded(spoilt)


def _not_as_graded(names: list[str]) -> str | None:
    return f"Missing from the evidence, or changed by the scrubbing of keys: {some_of(names)}." if names else None


def _restore_unlisted(trial_folder: Path, *, with_answer: bool) -> str | None:
    """Earlier runners kept no inventory."""
    missing = []
    for entry in read_artifact_manifest(trial_folder):
        path = trial_folder / entry.destination
        if entry.status in ("ok", "empty") and entry.type == "directory":
            path.mkdir(parents=True, exist_ok=True)
        elif entry.status == "ok" and not path.is_file():
            missing.append(entry.destination)
    paths = graded_files.paths_in(trial_folder, with_answer=with_answer)
    files = {path.relative_to(trial_folder).as_posix(): path for path in paths if path.is_file()}
    if others := sorted(name for name in files if not name.endswith(_DATA_SUFFIXES)):
        return f"The runner of this try kept no file modes, which may matter for {some_of(others)}."
    # Harbor's own mark differs only in case.
    return _not_as_graded(missing + [name for name, path in files.items() if REDACTED in path.read_bytes().lower()])
