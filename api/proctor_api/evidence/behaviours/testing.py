"""Whether an agent ran tests."""

import re
from collections.abc import Sequence
from itertools import pairwise

from proctor_api.evidence.behaviours.calls import Call
from proctor_api.evidence.behaviours.shell import SHELLS, Command, without_options

_RUNNER = re.compile(
    r"pytest(-3)?|py\.test|unittest|doctest|nose2|nosetests|tox|nox|jest|vitest|_?mocha|ava|tap|tape|uvu|jasmine|karma"
    r"|rspec|cucumber|phpunit|pest|ctest|bats|prove|gotestsum|ginkgo|busted"
)
# These run tests when their first word says so.
_TOOLCHAIN = re.compile(
    r"go|cargo|deno|dotnet|swift|mix|zig|dart|flutter|stack|cabal|lein|bazel(isk)?|meson|rails|ng|playwright|hatch"
    r"|react-scripts|forge|pants|buck2?|mage|inv(oke)?|poe|pdm|rye|dune|rebar3|crystal|nimble"
    r"|django(-admin)?|manage\.py|setup\.py|artisan"
)
_SCRIPT_RUNNER = re.compile(r"npm|pnpm|yarn|bun|composer|turbo|nx")
_BUILD_TOOL = re.compile(r"g?make|just|task|rake|ninja|mvnw?|gradlew?|sbt|ant")
_INTERPRETER = re.compile(r"python|node|tsx|ts-node|ruby|perl|php|lua|Rscript|julia|source|\.")
_TEST_WORD = re.compile(r"(^|[-_.:])(run)?((unit|e2e)?tests?|spec|nextest)($|[-_.:])|[a-z]Tests?$")
_TEST_FOLDER = re.compile(r"(^|/)(tests?|spec|__tests__)/")
_NOT_THE_TESTS = re.compile(r"build|compile|lint|format|clean|install|setup|type|data|gen")
_MAY_TEST = re.compile(r"ci|all|check|test[A-Z]\w*|verify|validate|precommit|cov(erage)?|package")
_ONLY_ASKS = re.compile(r"-h|--(help|version|collect-only|co|listTests|list|no-run|dry-run|fixtures|init)|-list")
_RUNS_INSIDE = re.compile(r"docker|podman|ssh|tmux|screen|su|script|watch|find|parallel")
_NAMES_TESTS = re.compile(
    r"\b(pytest|unittest|jest|vitest|mocha|testthat|node:test|(import|from) test\w*"
    r"|(npm|yarn|pnpm|go|cargo|make)\W{1,4}test)\b"
)
_MISSING = r"\b{0}: (command )?not found|No module named '?{0}\b|\b{0}: No such file|Missing script: \"?test"


def ran_tests(calls: Sequence[Call]) -> bool | None:
    """Whether they passed does not matter."""
    answers = {_runs_tests(command) for call in calls for command in call.commands if _was_found(command, call)}
    if True in answers:
        return True
    return None if None in answers or any(call.is_opaque for call in calls) else False


def _was_found(command: Command, call: Call) -> bool:
    if not any(sign in call.output for sign in ("not found", "No module", "No such", "Missing script")):
        return True
    return not re.search(_MISSING.format(re.escape(command.program[:100])), call.output)


def _runs_tests(command: Command) -> bool | None:
    program, arguments = command.program, command.words[1:]
    if not program or any(map(_ONLY_ASKS.fullmatch, arguments)):
        return False
    operands = without_options(program, [word for word in arguments if not word.startswith("+")])
    if not arguments and program.partition(":")[0] == "test" and "/" not in command.words[0]:
        return None  # what is left of `pdm run test`
    if _RUNNER.fullmatch(program):
        return operands[:1] not in (["list"], ["init"])
    if _TOOLCHAIN.fullmatch(program):
        if operands[:1] in (["test"], ["nextest"], ["runtest"]) or [program, *operands[:1]] == ["cargo", "t"]:
            return True
        # It may follow an option's value, or name a script.
        return None if "test" in operands else False
    if _SCRIPT_RUNNER.fullmatch(program):
        return _runs_test_script(program, operands)
    if _BUILD_TOOL.fullmatch(program):
        return _builds_tests(program, arguments, operands)
    if _INTERPRETER.fullmatch(program) or program in SHELLS:
        return _interprets_tests(command, operands)
    if _RUNS_INSIDE.fullmatch(program):
        return None if _NAMES_TESTS.search(" ".join(arguments)) and _passes_on(command) else False
    return _is_test_file(command.words[0]) if "/" in command.words[0] or "$" in program else False


def _passes_on(command: Command) -> bool:
    return command.program != "find" or "-exec" in command.words


def _runs_test_script(program: str, operands: Sequence[str]) -> bool | None:
    if operands[:1] == ["workspace"]:
        operands = operands[2:]
    if operands[:1] in (["run"], ["run-script"], ["exec"]):
        operands = without_options(program, operands[1:])
    elif operands[:1] == ["ci"]:
        return False
    name = operands[0] if operands else ""
    if name == "t" or _names_tests(name):
        return True
    if _RUNNER.fullmatch(name) or _TOOLCHAIN.fullmatch(name):
        return _runs_tests(Command(list(operands)))
    return None if _MAY_TEST.fullmatch(name) else False


def _builds_tests(program: str, arguments: Sequence[str], operands: Sequence[str]) -> bool | None:
    left_out = [name for option, name in pairwise(arguments) if option == "-x"]
    if {"-n", "-DskipTests", "-DskipTests=true"} & set(arguments) or any(map(_names_tests, left_out)):
        return False
    targets = [word for word in operands if not word.startswith("-") and "=" not in word]
    if any(target == "check" or _names_tests(target) for target in targets):
        return True
    # Maven and Gradle test on the way to most goals, and any default target may.
    return None if not targets or program.startswith(("mvn", "gradle")) or any(map(_MAY_TEST.match, targets)) else False


def _interprets_tests(command: Command, operands: Sequence[str]) -> bool | None:
    arguments = command.words[1:]
    if "--test" in arguments and command.program in ("node", "tsx"):
        return True
    if "--run" in arguments:
        return _runs_test_script(command.program, operands)
    if {"--check", "-n", "-l"} & set(arguments[:1]):
        return False
    options = set(arguments[: len(arguments) - len(operands)])
    takes_code = {"-c", "-"} if command.program in SHELLS else {"-c", "-e", "-p", "--eval", "-"}
    if not operands or options & takes_code:
        is_piped_script = not arguments and not command.fed
        return None if is_piped_script or _NAMES_TESTS.search(" ".join([*arguments, command.fed])) else False
    if _RUNNER.fullmatch(name := operands[0].rpartition("/")[2].removesuffix(".js")) or _TOOLCHAIN.fullmatch(name):
        return _runs_tests(Command([name, *operands[1:]]))
    return _is_test_file(operands[0])


def _is_test_file(path: str) -> bool | None:
    name = path.rpartition("/")[2]
    if path.endswith("bin/test"):
        return False
    if _names_tests(name):
        return True
    # What a shell script or a variable holds is not in the trajectory.
    may_test = _MAY_TEST.fullmatch(name.partition(".")[0]) or _TEST_FOLDER.search(path)
    return None if may_test or name.endswith(".sh") or "$" in name else False


def _names_tests(name: str) -> bool:
    return bool(_TEST_WORD.search(name)) and not any(map(_NOT_THE_TESTS.fullmatch, re.split(r"[-_.:]", name)))
