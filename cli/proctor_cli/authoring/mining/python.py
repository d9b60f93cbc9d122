"""A Python project's image, set-up and test command."""

import configparser
import re
import shlex
import tomllib
from contextlib import suppress

from proctor_api.reading.loose_json import Json, object_at, text_at, value_at
from proctor_cli.authoring import file_kinds
from proctor_cli.authoring.mining.toolchain import Toolchain, Tree

_USUAL_MINOR, _OLDEST_MINOR = 12, 8
_TEST_GROUPS = ("tests", "test", "testing")
_REQUIREMENTS = re.compile(
    r"((dev|tests?|testing)[-_]|tests?/)?requirements([-_./](dev|tests?|testing|base|common))?\.txt"
)
_TEST_FILES_READ = 20


def toolchain(tree: Tree) -> Toolchain | None:
    project, settings = _toml(tree.text("pyproject.toml")), configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        settings.read_string(tree.text("setup.cfg"))
    files = sorted(filter(_REQUIREMENTS.fullmatch, tree.files))
    if any("test" in file for file in files):
        files = [file for file in files if "dev" not in file]  # linters and the like, whose pins may conflict
    targets = [word for file in files for word in ("-r", file)] + _groups(project)
    extras = object_at(project, "project", "optional-dependencies") or _section(settings, "options.extras_require")
    in_script = re.findall(r"""["'](\w+)["']\s*:\s*[\[(\w]""", tree.text("setup.py").partition("extras_require")[2])
    extra = _for_tests([*extras, *in_script])
    installs = [[*own, *targets, "pytest"] for own in _ways_to_install(tree, project, extra)]
    image = f"python:3.{_minor(tree)}"
    if installs == [["pytest"]] and _uses_only_unittest(tree):
        is_loose = "tests/__init__.py" not in tree.files and any(path.startswith("tests/") for path in tree.files)
        return Toolchain(image, "", "python3 -m unittest" + " discover -s tests" * is_loose)
    dependencies = [
        value_at(project, "project", "dependencies") or _section(settings, "options").get("install_requires"),
        extras.get(extra or ""),
        object_at(project, "tool", "poetry", "dependencies"),
        [tree.text(file) for file in files],
        re.findall(r"(?:install_requires|extras_require)\s*=\s*[^)]*", tree.text("setup.py")),
        # These decide what an editable install points at, and which files it generates.
        [value_at(project, "build-system", "build-backend"), value_at(project, "tool", "hatch", "build")],
        [value_at(project, "tool", "setuptools_scm"), sorted(filter(_is_package, tree.files))],
    ]
    # Benchmarks would each run for a second, and a project's own -x would hide all tests after a failure.
    options = " --benchmark-disable" * ("pytest-benchmark" in str([targets, dependencies])) + " --maxfail=0"
    is_for_django = "manage.py" in tree.files and "pytest" not in str([targets, dependencies])
    test = "python manage.py test" if is_for_django else f"python -m pytest{options}"
    return Toolchain(image, " || ".join(f"pip install {shlex.join(each)}" for each in installs), test, dependencies)


def _ways_to_install(tree: Tree, project: Json, extra: str | None) -> list[list[str]]:
    """To be tried in turn. An application runs from its folder, and pip may refuse to make a package of it."""
    package = ["-e", f".[{extra}]" if extra else "."]
    needs = [
        *_texts(value_at(project, "project", "dependencies")),
        *_texts(value_at(project, "project", "optional-dependencies", extra or "")),
        *_of_poetry(object_at(project, "tool", "poetry", "dependencies")),
    ]
    if value_at(project, "tool", "poetry", "package-mode") is False:
        return [needs]
    if "setup.py" in tree.files or "build-system" in project:
        return [package]
    return [package, needs] if "project" in project else [needs]


def _texts(entries: object) -> list[str]:
    return [each for each in entries if isinstance(each, str)] if isinstance(entries, list) else []


def _of_poetry(dependencies: Json) -> list[str]:
    """As pip writes them. A version that it has no words for is left open."""
    found = []
    for name, entry in dependencies.items():
        version = entry if isinstance(entry, str) else text_at(entry, "version")
        extras = ",".join(_texts(value_at(entry, "extras")))
        if fixed := re.fullmatch(r"(?:\^((?:0\.)*\d+)|~(\d+(?:\.\d+)?))[\d.]*", version):
            version = f">={version[1:]},=={fixed[1] or fixed[2]}.*"
        elif re.fullmatch(r"\d[\w.*]*", version):
            version = f"=={version}"
        elif not re.fullmatch(r"[<>=!~][<>=!~\w.*, ]*", version):
            version = ""
        # An index may have a stranger's package under the name of a private one. Old pytest fails on a new Python.
        is_private = any(value_at(entry, key) for key in ("path", "git", "url", "source"))
        if name not in ("python", "pytest") and not is_private:
            found.append(f"{name}{extras and f'[{extras}]'}{version}")
    return found


def _toml(text: str) -> Json:
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(text)
    return {}


def _section(settings: configparser.ConfigParser, name: str) -> Json:
    return dict(settings[name]) if settings.has_section(name) else {}


def _is_package(path: str) -> bool:
    return bool(re.fullmatch(r"(src/)?[^/]+/__init__\.py", path)) and not file_kinds.usual_tests([path])


def _for_tests(names: list[str]) -> str | None:
    return next((name for name in (*_TEST_GROUPS, "dev") if name in names), None)


def _groups(project: Json) -> list[str]:
    """The tests' dependencies that an install of the project leaves out."""
    groups, poetry = object_at(project, "dependency-groups"), object_at(project, "tool", "poetry")

    def expanded(name: object, seen: tuple[object, ...] = ()) -> list[str]:
        entries = groups.get(str(name), []) if name not in seen else []
        nested = (expanded(each.get("include-group"), (*seen, name)) for each in entries if isinstance(each, dict))
        return _texts(entries) + [each for some in nested for each in some]

    group = _for_tests(list(object_at(poetry, "group"))) or ""
    of_poetry = object_at(poetry, "group", group, "dependencies") | object_at(poetry, "dev-dependencies")
    hatch, pdm = object_at(project, "tool", "hatch", "envs"), object_at(project, "tool", "pdm", "dev-dependencies")
    environment = object_at(hatch, "hatch-test" if "hatch-test" in hatch else _for_tests(list(hatch)) or "default")
    lists = (
        *map(environment.get, ("dependencies", "extra-dependencies")),
        pdm.get(_for_tests(list(pdm)) or ""),
        value_at(project, "tool", "uv", "dev-dependencies"),
    )
    # Hatch and PDM fill in their own variables.
    plain = [each for entries in lists for each in _texts(entries) if "{" not in each]
    return expanded(_for_tests(list(groups))) + _of_poetry(of_poetry) + plain


def _minor(tree: Tree) -> int:
    """The usual Python, unless the project pins one, needs a newer one, or knows only older ones."""
    if pinned := re.match(r"3\.(\d+)", tree.text(".python-version")):
        return int(pinned[1])
    text = "".join(map(tree.text, ("pyproject.toml", "setup.cfg", "setup.py")))
    known = max(map(int, re.findall(r"Python :: 3\.(\d+)", text)), default=_USUAL_MINOR)
    least = re.findall(
        r"""(?m)(?:requires-python|python_requires|^python)\s*=\s*["']?(?:>=|[~=]=|\^)\s*3\.(\d+)""", text
    )
    return max(min(known, _USUAL_MINOR), _OLDEST_MINOR, *map(int, least))


def _uses_only_unittest(tree: Tree) -> bool:
    tests = [path for path in file_kinds.usual_tests(sorted(tree.files)) if path.endswith(".py")]
    text = "".join(map(tree.text, tests[:_TEST_FILES_READ]))
    return "unittest" in text and "pytest" not in text
