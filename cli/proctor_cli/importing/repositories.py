"""How SWE-bench runs each repository's tests. Its lists of tests hold only for those commands."""

import shlex
from dataclasses import dataclass, replace

from proctor_api.errors import ProctorError
from proctor_cli.importing.rows import Row

_PIP = "python -m pip install"
_UTF8 = "export LANG=en_US.UTF-8 LANGUAGE=en_US:en LC_ALL=en_US.UTF-8"
_DATA = (".json", ".png", "csv", ".txt", ".md", ".jpg", ".jpeg", ".pkl", ".yml", ".yaml", ".toml")


@dataclass(frozen=True)
class Harness:
    command: str = "pytest -rA"
    reader: str = "pytest"
    setup: tuple[str, ...] = (f"{_PIP} -e .",)  # again, since a change may need compiling
    runner_files: tuple[str, ...] = ()  # patterns


_PLAIN = (
    "matplotlib/matplotlib",
    "pallets/flask",
    "pydata/xarray",
    "pydicom/pydicom",
    "pylint-dev/astroid",
    "pylint-dev/pylint",
    "pytest-dev/pytest",
    "pyvista/pyvista",
    "sqlfluff/sqlfluff",
)
_KNOWN = dict.fromkeys(_PLAIN, Harness()) | {
    "astropy/astropy": Harness(setup=(f"{_PIP} -e '.[test]'",)),
    "django/django": Harness("./tests/runtests.py --verbosity 2 --settings=test_sqlite --parallel 1", "django"),
    "marshmallow-code/marshmallow": Harness(setup=(f"{_PIP} -e '.[dev]'",)),
    "mwaskom/seaborn": Harness("pytest --no-header -rA", setup=(f"{_PIP} -e '.[dev]'",)),
    "psf/requests": Harness(setup=(f"{_PIP} .",)),
    "pvlib/pvlib-python": Harness(setup=(f"{_PIP} -e '.[all]'",)),
    "scikit-learn/scikit-learn": Harness(setup=(f"{_PIP} --no-use-pep517 --no-build-isolation -e .",)),
    # Its tox.ini asks for the summary only in SWE-bench's image, and an agent's copy of that file may come along.
    "sphinx-doc/sphinx": Harness("tox --current-env -epy39 -v -- -rA", setup=(f"{_PIP} -e '.[test]'",)),
    "sympy/sympy": Harness(
        "bin/test -C --verbose",
        "sympy",
        ("export PYTHONWARNINGS=ignore::UserWarning,ignore::SyntaxWarning", f"{_PIP} -e ."),
        (r"bin/.*", r"sympy/(testing|utilities)/runtests\.py"),
    ),
}


def published_image(row: Row) -> str | None:
    name = row.instance_id.replace("__", "_1776_").lower()
    return f"swebench/sweb.eval.x86_64.{name}:latest" if row.repo in _KNOWN else None


def harness_of(row: Row, test_files: list[str]) -> Harness:
    """`test_files` are those that the row's test_patch changes."""
    if row.repo in _KNOWN:
        harness = _for_version(_KNOWN[row.repo], row)
        targets = [path for path in test_files if not path.endswith(_DATA)]
        if harness.reader == "django":
            targets = [path.removesuffix(".py").removeprefix("tests/").replace("/", ".") for path in targets]
    elif all(".py::" in test for test in row.fail_to_pass):
        harness = Harness("pytest -rA --continue-on-collection-errors", setup=())
        targets = sorted({test.partition("::")[0] for test in row.fail_to_pass + row.pass_to_pass if "::" in test})
    else:
        raise ProctorError(f"{row.repo} is not one of SWE-bench's Python repositories, and its tests are not pytest's.")
    return replace(harness, command=f"{harness.command} {shlex.join(targets)}".strip())


def _for_version(harness: Harness, row: Row) -> Harness:
    if row.repo == "astropy/astropy" and row.version.startswith(("0.", "1.")):
        return replace(harness, command="pytest -rA -vv -o console_output_style=classic --tb=no")
    if row.repo == "django/django" and row.version.startswith(("1.", "2.")):
        command = "./tests/runtests.py --verbosity 2" if row.version == "1.9" else harness.command
        return replace(harness, command=command, setup=(f"{_UTF8} PYTHONIOENCODING=utf8", "python setup.py install"))
    if row.repo == "django/django" and row.version.startswith("3."):
        return replace(harness, setup=("locale-gen en_US.UTF-8", _UTF8, *harness.setup))
    return harness
