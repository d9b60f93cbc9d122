"""Which files are tests, and which steer the test runner. The patterns mean the same to Python and to `grep -Ex`."""

import re
import sys
from collections.abc import Collection, Iterable

# Narrow, since the verifier would install a part of the solution that is taken for a test, such as django/test/.
TEST_FOLDERS = (
    r"(test|specs?|e2e)/.*",
    r"(.*/)?(tests|__(tests?|mocks|snapshots|fixtures)__|test[-_]?(data|fixtures)|src/test)/.*",
    r".*/test/.*([^y]|[^p]y|[^.]py)",  # all but Python's modules
)
TEST_NAMES = (
    r"(.*/)?(test_[^/]*|(conftest|tests?)\.py|[^/]*(_test\.[A-Za-z0-9]+|_spec\.rb|\.(test|spec)\.[cm]?[jt]sx?(\.snap)?))",
)
_ROOT_TEST = r"tests?\.[cm]?[jt]s"
_RUNNER_FILES = (
    r"\.git",
    r"conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|setup\.cfg|pyproject\.toml|\.coveragerc",
    r"(site|user)customize(\.[^/]*)?|[^/]*\.(pth|pyc|dist-info|egg-info)|__pycache__|\.venv",
    r"package\.json|node_modules|\.npmrc|\.yarnrc[^/]*|\.pnp\.[^/]*|\.pnpmfile\.cjs|tsconfig[^/]*\.json",
    r"(jest|vitest|vite|babel|ava)\.(config|setup|workspace)\.[^/]*|\.(mocha|babel|swc|tap|nyc|c8)rc[^/]*",
    r"(jest|vitest|mocha|tests?)([._-][^/]*)?[._-]?([Ss]etup|[Cc]onfig|[Pp]reset|[Ee]nvironment)[^/]*\.[cm]?[jt]sx?",
    r"setup[._-]?([Tt]ests?|[Jj]est|[Vv]itest)\.[^/]*|__mocks__|__snapshots__",
    r"go\.(mod|sum|work)|\.cargo|\.mvn|mvnw|gradlew|\.rspec|phpunit\.xml[^/]*",
)
# These also say how the project is built, so they are left behind only where the test command reads them.
_BUILD_FILES = {
    "make": r"(GNUm|[Mm])akefile",
    "just": r"\.?[Jj]ustfile",
    "rake": r"Rakefile",
    "mvnw?": r"pom\.xml",
    "gradlew?": r"(build|settings)\.gradle(\.kts)?",
    "cargo": r"Cargo\.toml|build\.rs",
    "go": r"vendor",
}
_PYTHON_RUNNERS = {"pytest", "_pytest", "pluggy", "iniconfig", "py", "unittest", "nose2", "coverage", "tox"}
# What pytest and its usual plug-ins import before any test.
_PYTEST_IMPORTS = {
    "pygments",
    "packaging",
    "tomli",
    "exceptiongroup",
    "typing_extensions",
    "anyio",
    "hypothesis",
    "xdist",
}
_PYTEST_PLUGINS = "pytest_[^/]*"
_RUNS_TESTS = re.compile(r"test|check|spec|verify|manage\.py|(^|/)ci\b", re.IGNORECASE)
_USUAL_TESTS = (*TEST_FOLDERS, *TEST_NAMES, _ROOT_TEST)


def matching(patterns: Iterable[str], paths: Iterable[str]) -> list[str]:
    pattern = re.compile("|".join(f"(?:{each})" for each in patterns))
    return [path for path in paths if pattern.fullmatch(path)]


def usual_tests(paths: Iterable[str]) -> list[str]:
    return matching(_USUAL_TESTS, paths)


def literal(path: str) -> str:
    return re.sub(r"[.\[\\()*+?{|^$]", r"\\\g<0>", path)


def test_patterns(pathspecs: Collection[str], tests: Collection[str]) -> list[str]:
    """For the tests that exist, and for those that an agent may add. `pathspecs` are the user's, if any."""
    if not pathspecs:
        return list(_USUAL_TESTS)
    globs = (literal(each.removeprefix("./").rstrip("/")) for each in pathspecs if not each.startswith(":"))
    patterns = [*TEST_NAMES, *(glob.replace(r"\*", ".*").replace(r"\?", ".") + "(/.*)?" for glob in globs)]
    return patterns + [literal(path) for path in sorted(set(tests) - set(matching(patterns, tests)))]


def runner_patterns(command: str, files: Collection[str]) -> list[str]:
    """For what configures the test runner, hooks into it or takes its place. `files` are the repository's."""
    read = (names for program, names in _BUILD_FILES.items() if re.search(rf"(?<![\w.-]){program}(?![\w./-])", command))
    patterns = [rf"(.*/)?({names})(/.*)?" for names in (*_RUNNER_FILES, *read)]
    words = {word.removeprefix("./") for word in re.findall(r"[\w./-]+", command)}
    patterns += [literal(path) + "(/.*)?" for path in sorted(words.intersection(files)) if _RUNS_TESTS.search(path)]
    # `python -m` looks in the working directory first, for the runner and for all that the runner imports.
    at_root = {*_PYTHON_RUNNERS, *_PYTEST_IMPORTS, _PYTEST_PLUGINS, *sys.stdlib_module_names, "__init__"}
    for folder, names in (("", at_root), ("src/", _PYTHON_RUNNERS)):
        own = {re.split("[./]", path.removeprefix(folder))[0] for path in files if path.startswith(folder)}
        own |= {_PYTEST_PLUGINS for name in own if re.fullmatch(_PYTEST_PLUGINS, name)}
        if any(path.endswith(".py") for path in files):
            patterns.append(rf"{folder}({'|'.join(sorted(names - own))})((/.*)?\.(py|([^/]*\.)?so))?")
    return patterns
