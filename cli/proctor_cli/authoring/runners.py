"""Recognises the test runners in a command, and asks each for its report."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

READERS = ("junit", "jest", "go", "tap", "unittest")
# For a command that is not recognised: whatever it turns out to print or write.
_ANY_REPORT = ("junit", "go", "tap", "unittest")
_PYTEST = (
    'export PYTEST_ADDOPTS="${PYTEST_ADDOPTS:-} --continue-on-collection-errors --junitxml=$TEST_REPORTS/pytest.xml"'
)
_NODE = 'export NODE_OPTIONS="${NODE_OPTIONS:-} --test-reporter=tap"'
_WORD_END = r"(?=$|[\s;&|)\"'])"
_PACKAGE_SCRIPT = re.compile(
    rf"\b(npm|pnpm|yarn)(?: run(?:-script)?)?(?: -s| --silent)? ([\w:.-]+)( --(?= ))?{_WORD_END}"
)
_INSTALLING = re.compile(r"\s(install|add|i)\s[^;&|\n]*$")
_OWN_REPORTER = re.compile(r" (--reporter|-R)[ =]\S+")


@dataclass(frozen=True)
class Runner:
    name: str
    pattern: str
    reader: str | None = None  # None if the report is a file in $TEST_REPORTS
    options: str = ""
    setting: str = ""

    def found_in(self, command: str) -> list[re.Match[str]]:
        found = re.finditer(rf"(?<![\w.@=-])(?:{self.pattern}){_WORD_END}", command)
        return [match for match in found if not _INSTALLING.search(command[: match.start()])]


RUNNERS = (
    Runner("pytest", r"pytest|py\.test", setting=_PYTEST),
    Runner("unittest", r"-m unittest(?: discover)?", "unittest", "-v"),
    Runner("unittest", r"manage\.py test|-m django test|django-admin test", "unittest", "-v 2"),
    Runner("Go", r"go test", "go", "-json -count=1"),
    Runner("Jest", r"jest(?:\.js)?|react-scripts test", None, "--ci --json --outputFile=$TEST_REPORTS/jest.json"),
    Runner(
        "Vitest",
        r"vitest(?: run)?",
        None,
        "--run --reporter=default --reporter=junit --outputFile.junit=$TEST_REPORTS/vitest.xml",
    ),
    Runner("Node's runner", r"(?:node|tsx)(?: [^\s;&|]+)*? --test", "tap", setting=_NODE),
    Runner("Mocha", r"_?mocha", "tap", "--reporter=tap"),
    Runner("AVA", r"ava", "tap", "--tap"),
    Runner("Bats", r"bats", "tap", "--tap"),
    Runner("tape", r"tape", "tap"),
    Runner("tap", r"tap(?<!reporter tap)(?<!-R tap)", "tap"),
    Runner("JUnit XML", r"mvnw?|gradlew?|--junit[\w-]*(?:=\S+)?|\S*TEST_REPORTS\S*", "junit"),
)


@dataclass(frozen=True)
class Reporting:
    script: str  # the command, asking for reports
    runners: list[str]  # none if only an exit code can be counted on
    readers: list[str]


def runners_in(command: str) -> list[Runner]:
    return [runner for runner in RUNNERS if runner.found_in(command)]


def steps_of(command: str, scripts: Mapping[str, str]) -> list[str]:
    """A command's parts, with each of package.json's scripts replaced by its own."""
    steps = []
    for step in map(str.strip, command.split("&&")):
        call = _PACKAGE_SCRIPT.match(step)
        if call and call[2] in scripts:
            others = {name: text for name, text in scripts.items() if name != call[2]}
            steps += steps_of(scripts[call[2]] + step[call.end() :], others)
        else:
            steps.append(step)
    return steps


def reporting(command: str, scripts: Mapping[str, str]) -> Reporting:
    """`scripts` are those of package.json."""
    command = command.strip()
    used = runners_in(command)
    if any(runner.name == "Mocha" for runner in used):
        command = _OWN_REPORTER.sub("", command)
    for runner in (runner for runner in used if runner.options):
        for number, match in enumerate(reversed(runner.found_in(command))):
            options = runner.options.replace("$TEST_REPORTS/", f"$TEST_REPORTS/{number or ''}")
            command = f"{command[: match.end()]} {options}{command[match.end() :]}"

    def through_script(call: re.Match[str]) -> str:
        if call[2] not in scripts:
            return call[0]
        used.extend(runner for step in steps_of(call[0], scripts) for runner in runners_in(step) if not runner.options)
        # The package manager adds arguments to a script's end, so they reach only its last program.
        last = runners_in(re.split(r"&&|[;|]", scripts[call[2]])[-1])
        if not (asked := next((runner for runner in last if runner.options), None)):
            return call[0]
        used.append(asked)
        return f"{call[0].removesuffix(' --')}{' --' * (call[1] == 'npm')} {asked.options}"

    command = _PACKAGE_SCRIPT.sub(through_script, command)
    settings = [runner.setting for runner in used if runner.setting] if used else [_PYTEST]
    if "--test-reporter" in " ".join([command, *scripts.values()]):
        settings = [setting for setting in settings if setting != _NODE]  # Node refuses a second one
    readers = [runner.reader for runner in used if runner.reader] if used else _ANY_REPORT
    return Reporting(
        "\n".join([*dict.fromkeys(settings), command, ""]),
        list(dict.fromkeys(runner.name for runner in used)),
        list(dict.fromkeys(readers)),
    )
