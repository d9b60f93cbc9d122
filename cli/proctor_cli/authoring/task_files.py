"""The files of a task that is graded by a repository's own tests, in a fresh copy."""

import json
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from proctor_api.reading import loose_json
from proctor_cli.authoring import file_kinds, runners
from proctor_cli.authoring.repository import Clone
from proctor_cli.authoring.scripts import script

WORKDIR = "/app"
VERIFIER_SECONDS = 600
# In environment/, from where Harbor copies it into a sandbox whose image is named. sandbox/unpack.sh looks for it.
OWN_COMMIT_FILE = "task-repository.tar.gz"

type Metadata = Mapping[str, str | int | bool]

_TASK_TOML = """\
schema_version = "1.4"

[metadata]
{metadata}
[environment]
{image}workdir = {workdir}
cpus = 1
memory_mb = {memory_mb}

[agent]
timeout_sec = 1800
# The solution may be public. The agent's model stays in reach.
network_mode = "no-network"

[verifier]
timeout_sec = {seconds}
environment_mode = "separate"
{verifier_network}
# Before the agent starts, this notes how the files are.
[environment.healthcheck]
retries = 1
timeout_sec = 300
command = '''
{start}'''

# After the agent, this keeps what it changed, for the verifier.
[[verifier.collect]]
timeout_sec = 300
command = '''
{collect}'''
"""


@dataclass(frozen=True)
class Change:
    """What a solution changes. Without one, `solution` is `base`."""

    base: str
    solution: str
    tests: list[str]
    sources: list[str]  # all other files


def write_config(
    task: Path,
    metadata: Metadata,
    *,
    image: str | None = None,
    workdir: str = WORKDIR,
    verifier_seconds: int = VERIFIER_SECONDS,
    closed_verifier: bool = False,
    memory_mb: int = 2048,
) -> None:
    """Without `image`, the task needs a Dockerfile."""
    text = _TASK_TOML.format(
        metadata="".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in metadata.items()),
        image=f"docker_image = {json.dumps(image)}\n" if image else "",
        workdir=json.dumps(workdir),
        memory_mb=memory_mb,
        seconds=verifier_seconds,
        verifier_network='network_mode = "no-network"\n' * closed_verifier,
        start=script("sandbox/tools.sh", "sandbox/unpack.sh", "sandbox/checksums.sh", "sandbox/start.sh"),
        collect=script("sandbox/tools.sh", "sandbox/checksums.sh", "sandbox/keep.sh", "sandbox/collect.sh"),
    )
    write(task / "task.toml", text)


def write_grader(
    task: Path, reporting: runners.Reporting, left_behind: Sequence[str], let_through: Sequence[str]
) -> None:
    """All of tests/ but for test-changes/, and must-pass.txt or reference/."""
    tests = task / "tests"
    write(tests / "test.sh", script("verifier/test.sh"))
    write(tests / "steps.sh", script("sandbox/tools.sh", "sandbox/unpack.sh", "sandbox/keep.sh", "verifier/steps.sh"))
    write(tests / "command.sh", reporting.script)
    for reader in runners.READERS:
        write(tests / f"readers/{reader}.awk", script(f"verifier/{reader}.awk"))
    write_lines(tests / "readers.txt", reporting.readers)
    write_lines(tests / "left-behind.txt", left_behind)
    write_lines(tests / "let-through.txt", let_through)


def write_tests(
    task: Path, clone: Clone, change: Change, command: str, test_patterns: Sequence[str]
) -> tuple[runners.Reporting, list[str]]:
    """Returns how the tests report, and the runner's files that come along because the solution changes them."""
    files = {*clone.files(change.base), *clone.files(change.solution)}
    scripts = (
        package_scripts(clone.read(change.base, "package.json")) if "package.json" in clone.files(change.base) else {}
    )
    whole_command = " && ".join([command, *runners.steps_of(command, scripts)])
    left_behind = [*test_patterns, *file_kinds.runner_patterns(whole_command, files)]
    reporting, let_through = runners.reporting(command, scripts), file_kinds.matching(left_behind, change.sources)
    write_grader(task, reporting, left_behind, let_through)
    write_changes(task / "tests/test-changes", clone, change.solution, change.tests)
    return reporting, let_through


def package_scripts(package_json: str) -> dict[str, str]:
    scripts = loose_json.object_at(loose_json.parse_object(package_json.encode()), "scripts")
    return {name: text for name, text in scripts.items() if isinstance(text, str)}


def write_changes(folder: Path, clone: Clone, commit: str, paths: Sequence[str]) -> None:
    """As the verifier applies them: a path that is listed, and is not in files/, is deleted."""
    write_lines(folder / "paths", paths)
    clone.export(commit, paths, folder / "files")


def write_solution(task: Path, clone: Clone, change: Change) -> None:
    """Without the tests, so that a reference run shows that the verifier brings its own."""
    clone.export(change.solution, change.sources, task / "solution/files")
    deleted = sorted(set(change.sources) - set(clone.files(change.solution)))
    commands = ["#!/bin/sh", "set -e", f"cd {WORKDIR}", *(f"rm -rf -- {shlex.quote(path)}" for path in deleted)]
    if len(deleted) < len(change.sources):
        commands.append("cp -RPf /solution/files/. .")
    write_lines(task / "solution/solve.sh", commands)


def dockerfile(image: str, setup_command: str | None) -> str:
    # By number, since an image need not have /etc/passwd.
    lines = [f"FROM {image}", "USER 0", f"ADD repository.tar.gz {WORKDIR}/", f"WORKDIR {WORKDIR}"]
    if setup_command:
        lines.append(f"RUN {json.dumps(['sh', '-ec', setup_command], ensure_ascii=False)}")
    return "\n".join(lines) + "\n"


def write_lines(file: Path, lines: Iterable[str]) -> None:
    write(file, "".join(f"{line}\n" for line in lines))


def write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode(errors="surrogateescape"))
    file.chmod(0o755 if text.startswith("#!") else 0o644)
