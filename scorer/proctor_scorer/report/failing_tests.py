"""The tests that a verifier's output names as failed, with what it says of each."""

import re
from typing import NamedTuple

from proctor_api.errors import shorten
from proctor_scorer.report.texts import Excerpt

_NAME_LIMIT = 300
_MESSAGE_LIMIT = 600
_MESSAGE_LINES = 6
_LINE_LIMIT = 1000
# Each gives a test's name. The lines after it tell why, unless its own line does.
_FAILURES = [
    re.compile(pattern)
    for pattern in (
        r"(?:FAILED|ERROR) (?P<name>\S+(?:::|\.py\b).*?)(?: - (?P<message>.*))?",  # pytest
        r"(?:FAIL|ERROR): (?P<name>\w+ \([\w.]+\)).*",  # unittest
        r"\s*--- FAIL: (?P<name>\S+).*",  # Go
        r"\s*not ok \d+ (?:- )?(?P<name>(?!.*# (?i:todo|skip)).+)",  # TAP
        r"\s*● (?P<name>(?!Console$).+)",  # Jest
        r"\s*FAIL +(?P<name>\S+ > .+)",  # Vitest
        r"test (?P<name>\S+) \.\.\. FAILED(?P<message>)",  # Cargo
        r"Not seen to pass: (?P<name>.+)(?P<message>)",  # the tasks that Proctor writes
    )
]
_PYTEST_SECTION = re.compile(r"_+ (?:ERROR (?:at \w+ of|collecting) )?(\S.*?) _+")
_END_OF_DETAIL = re.compile(r"={5,}|Ran \d+ test|(FAIL|PASS|ok)\b|\s*(--- |=== |ok \d|1\.\.\d)|Tests?( Suites)?: ")


class FailingTest(NamedTuple):
    name: str
    message: str


def failing_tests(output: Excerpt | None) -> list[FailingTest]:
    lines = [line[:_LINE_LIMIT].rstrip() for line in f"{output.start}\n{output.end}".split("\n")] if output else []
    named = {number: found for number, line in enumerate(lines) if (found := _failure(line))}
    explained = _pytest_errors(lines)
    tests: dict[str, str] = {}
    for number, found in named.items():
        name = found["name"]
        if "message" in found.re.groupindex:
            # pytest cuts its summary's lines to the terminal's width.
            message = explained.get(name.split("::", 1)[-1].replace("::", "."), found["message"] or "")
        else:
            message = _detail(lines, number + 1)
        tests.setdefault(shorten(name, _NAME_LIMIT), message[:_MESSAGE_LIMIT])
    return [FailingTest(*test) for test in tests.items()]


def _failure(line: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(line) for pattern in _FAILURES)), None)


def _pytest_errors(lines: list[str]) -> dict[str, str]:
    errors: dict[str, list[str]] = {}
    title = ""
    for line in lines:
        if (section := _PYTEST_SECTION.fullmatch(line)) and section[1].strip("_ "):
            title = section[1]
        elif line.startswith("E  "):
            errors.setdefault(title, []).append(line[1:].strip())
    return {title: "\n".join(said[:_MESSAGE_LINES]) for title, said in errors.items()}


def _detail(lines: list[str], start: int) -> str:
    said = []
    for line in lines[start : start + 40]:
        if _failure(line) or _END_OF_DETAIL.match(line):
            break
        if line.strip("-. "):
            said.append(line.strip())
    # Python gives the error last, and the others first.
    return "\n".join(said[-_MESSAGE_LINES:] if said and said[0].startswith("Traceback") else said[:_MESSAGE_LINES])
