"""Makes a task of each row in SWE-bench's format."""

import os
import re
import shlex
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import ValidationError

from proctor_api.errors import ProctorError, describe_invalid
from proctor_api.reading.loose_json import label, text_at
from proctor_api.wording import some_of
from proctor_cli.authoring import file_kinds, task_files
from proctor_cli.authoring.runners import Reporting
from proctor_cli.authoring.scripts import script
from proctor_cli.importing.repositories import Harness, harness_of, published_image
from proctor_cli.importing.rows import Row
from proctor_runner import programs
from proctor_runner.images import references

_VERIFIER_SECONDS = 1800  # as in SWE-bench's harness
_MEMORY_MB = 4096
_COMMAND = """\
[ -n "${{BASH_VERSION:-}}" ] || exec bash "$0" "$@"
set +e
conda=/opt/miniconda3
if [ -d $conda/envs/testbed ]; then . $conda/bin/activate testbed; fi
if [ "${{1:-}}" = --look ]; then command -v {program} >/dev/null; exit; fi
{steps}
"""


@dataclass(frozen=True)
class Choices:
    workdir: str
    image: str | None = None  # in which {instance_id} stands for the row's
    names: Sequence[str] = ()  # patterns


@dataclass
class Imported:
    made: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # were there already
    refused: list[str] = field(default_factory=list)  # each with its reason


def import_rows(rows: Sequence[object], folder: Path, choices: Choices) -> Imported:
    if not choices.workdir.startswith("/"):
        raise ProctorError("--workdir is not an absolute path. Write it as /testbed.")
    names = [text_at(row, "instance_id") for row in rows]
    if not any(names):
        raise ProctorError("No row has an instance_id. Give rows in SWE-bench's format, or a Harbor job's config.json.")
    if unmatched := [each for each in choices.names if not any(fnmatchcase(name, each) for name in names)]:
        raise ProctorError(f"--task {unmatched[0]} matches no instance_id. They are {some_of(names, 3)}.")
    imported, seen = Imported(), set()
    for number, (name, written) in enumerate(zip(names, rows, strict=True), 1):
        if choices.names and not any(fnmatchcase(name, each) for each in choices.names):
            continue
        try:
            row = _checked(written)
            if name in seen:
                raise ProctorError("An earlier row has the same instance_id.")
            seen.add(name)
            (imported.made if _add(row, folder, choices) else imported.kept).append(name)
        except ProctorError as error:
            imported.refused.append(f"row {number} ({label(name) or 'no name'}): {error}")
        except OSError as error:
            raise ProctorError(f"Cannot write {folder}: {error.strerror or error}. Choose another place.") from None
    return imported


def _checked(written: object) -> Row:
    try:
        row = Row.model_validate(written)
    except ValidationError as error:
        raise ProctorError(f"{'; '.join(describe_invalid(error))}.") from None
    if not row.fail_to_pass:
        raise ProctorError("FAIL_TO_PASS is empty, so doing nothing would pass.")
    return row


def _add(row: Row, folder: Path, choices: Choices) -> bool:
    """Whole or not at all, so that an interrupted import can be repeated."""
    if (folder / row.instance_id).exists():
        return False
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".importing-", dir=folder) as scratch:
        task = Path(scratch).resolve() / "task"
        _write_task(task, row, choices)
        task.rename(folder / row.instance_id)
    return True


def _write_task(task: Path, row: Row, choices: Choices) -> None:
    sources = _write_patch(task / "solution/fix.patch", row.patch, "patch")
    tests = _write_patch(task / "tests/tests.patch", row.test_patch, "test_patch")
    harness = harness_of(row, tests)
    sources, tests = sources + _moved(row.patch), tests + _moved(row.test_patch)
    if both := set(sources) & set(tests):
        raise ProctorError(f"patch and test_patch both change {some_of(both)}.")
    _write_grader(task, row, harness, sources, tests)
    apply = "git -c safe.directory='*' apply --whitespace=nowarn /solution/fix.patch"
    task_files.write_lines(
        task / "solution/solve.sh", ["#!/bin/sh", "set -e", f"cd {shlex.quote(choices.workdir)}", apply]
    )

    image = (choices.image or "").replace("{instance_id}", row.instance_id.lower()) or row.image or published_image(row)
    if not image:
        raise ProctorError(f"The row names no image, and SWE-bench has none for {row.repo}. Give --image.")
    references.parse(image)
    request = f"Resolve the issue below by changing the repository in {choices.workdir}."
    if "sweb.eval." in image:
        request += " Its dependencies are in the conda environment `testbed`."
    task_files.write(task / "instruction.md", f"{request}\n\n{row.problem_statement.strip()}\n")
    metadata = {"repo": row.repo, "base_commit": row.base_commit, "version": row.version, "date": row.created_at[:10]}
    task_files.write_config(
        task,
        {key: value for key, value in metadata.items() if value},
        image=image,
        workdir=choices.workdir,
        verifier_seconds=_VERIFIER_SECONDS,
        memory_mb=_MEMORY_MB,
    )
    (task / "environment").mkdir()


def _write_grader(task: Path, row: Row, harness: Harness, sources: list[str], tests: list[str]) -> None:
    # The repository is only in the image. Its package is presumably named like it, and may be pytest itself.
    package = row.repo.rpartition("/")[2]
    files = [*sources, *tests, f"{package}/__init__.py", f"src/{package}/__init__.py", f"src/_{package}/__init__.py"]
    left_behind = [
        *file_kinds.test_patterns((), ()),
        *map(file_kinds.literal, tests),
        *file_kinds.runner_patterns(harness.command, files),
        *harness.runner_files,
        r"setup\.py",  # runs before the tests, and could replace their runner
    ]
    reader = f"swe-bench-{harness.reader}"
    command = _COMMAND.format(program=harness.command.split()[0], steps="\n".join([*harness.setup, harness.command]))
    let_through = file_kinds.matching(left_behind, sources)
    task_files.write_grader(task, Reporting(command, [], [reader]), left_behind, let_through)
    folder = task / "tests"
    task_files.write(folder / f"readers/{reader}.awk", script("verifier/swe-bench.awk", f"verifier/{reader}.awk"))
    task_files.write(folder / "steps.sh", (folder / "steps.sh").read_text() + script("verifier/patched-tests.sh"))
    task_files.write_lines(folder / "test-changes/paths", [])
    task_files.write_lines(folder / "must-pass.txt", dict.fromkeys(row.fail_to_pass + row.pass_to_pass))


def _write_patch(file: Path, patch: str, column: str) -> list[str]:
    """Returns the paths that it changes."""
    task_files.write(file, patch if patch.endswith("\n") else patch + "\n")
    try:
        # Inside a repository, git would list only what is under the current folder.
        listed = programs.run(["git", "-C", "/", "apply", "--numstat", "-z", str(file)], timeout=60)
    except programs.ProgramError as error:
        raise ProctorError(f"{column} is not a patch that git reads: {str(error).rstrip('.')}.") from None
    return [line.split("\t", 2)[2] for line in os.fsdecode(listed).split("\0") if line]


def _moved(patch: str) -> list[str]:
    return re.findall(r"^rename from (.+)$", patch, re.MULTILINE)
