import json

import pytest

from proctor_cli.authoring.mining.candidates import Search, find_candidates
from proctor_cli.authoring.mining.detection import Overrides, toolchain_of
from proctor_cli.authoring.mining.prompts import Interface, description_of, interface_of
from proctor_cli.authoring.repository import cloned
from tests.support.histories import record

PYTHON, NODE, GO = ("a.py", "tests/test_a.py"), ("a.ts", "a.test.ts"), ("a.go", "a_test.go")
BINARIES = 'PATH="$PWD/node_modules/.bin:$PATH"; '


def package(**fields):
    return {"package.json": json.dumps(fields)}


def chosen(folder, states, changed, given=None):
    """For a commit that starts from each state, oldest first."""
    for number, files in enumerate(states):
        record(folder, files, "Set up")
        record(folder, dict.fromkeys(changed, str(number)), "Change")
    with cloned(str(folder)) as clone:
        return [toolchain_of(clone, each, given or Overrides()) for each in find_candidates(clone, Search())[0][::-1]]


@pytest.mark.parametrize(
    ("files", "changed", "image", "setup", "test"),
    [
        (
            {
                "pyproject.toml": '[project]\nrequires-python = ">=3.13"\n'
                'optional-dependencies.tests = ["pytest-benchmark"]'
            },
            PYTHON,
            "python:3.13",
            "pip install -e '.[tests]' pytest || pip install pytest-benchmark pytest",
            "python -m pytest --benchmark-disable --maxfail=0",
        ),
        (
            {"pyproject.toml": '[dependency-groups]\nt = ["a>1"]\ndev = [{include-group = "t"}, "b"]'},
            PYTHON,
            "python:3.12",
            "pip install b 'a>1' pytest",
            "python -m pytest --maxfail=0",
        ),
        (
            {
                "setup.py": "['Python :: 3.9'], extras_require={'test': ['a']}",
                "requirements-dev.txt": "",
                "setup.cfg": "?",
            },
            PYTHON,
            "python:3.9",
            "pip install -e '.[test]' -r requirements-dev.txt pytest",
            "python -m pytest --maxfail=0",
        ),
        (
            package(scripts={"test": "npm run lint && npm run unit", "lint": "eslint", "unit": "tsc && jest --bail"})
            | {"package-lock.json": "{}", ".nvmrc": "v20.1\r\n"},
            NODE,
            "node:20",
            "npm ci --no-audit --no-fund",
            f"{BINARIES}tsc || true; jest",
        ),
        (
            package(scripts={"test": "ours"}, devDependencies={"vitest": "3"}, packageManager="pnpm@9.1.0+sha")
            | {"pnpm-lock.yaml": ""},
            NODE,
            "node:22",
            "npm install --global pnpm@9 && pnpm install --frozen-lockfile",
            f"{BINARIES}vitest run",
        ),
        (
            {
                "pyproject.toml": "[tool.poetry]\npackage-mode = false\n"
                'dependencies = {python = "^3.9", a = "^0.3.1", b = {version = "~1.2", extras = ["x"]}, c.path = "c"}\n'
                'group.test.dependencies = {pytest = "^5.2", d = "2.0", e = "1 || 2"}\n'
                '[build-system]\nbuild-backend = "poetry.core.masonry.api"'
            },
            PYTHON,
            "python:3.12",
            "pip install 'a>=0.3.1,==0.3.*' 'b[x]>=1.2,==1.2.*' d==2.0 e pytest",
            "python -m pytest --maxfail=0",
        ),
        (
            {
                "pyproject.toml": '[build-system]\n[tool]\nuv.dev-dependencies = ["b"]\n'
                'hatch.envs.default.dependencies = ["a", "x @ {root:uri}/x"]'
            },
            PYTHON,
            "python:3.12",
            "pip install -e . a b pytest",
            "python -m pytest --maxfail=0",
        ),
        (
            {"manage.py": "", "requirements/dev.txt": "", "requirements/test.txt": "Django"},
            PYTHON,
            "python:3.12",
            "pip install -r requirements/test.txt pytest",
            "python manage.py test",
        ),
        (
            package(scripts={"test": "export TZ=UTC && xo && cd web && mocha"}),
            NODE,
            "node:22",
            'npm install --no-package-lock --before="$(git log -1 --format=%cI)" --no-audit --no-fund',
            f"{BINARIES}export TZ=UTC || true; cd web || true; mocha",
        ),
        (
            {"go.mod": "module a\ngo 1.25.1\n"},
            GO,
            "golang:1.25",
            "go mod download && (go test -vet=off -run NONE ./... || true)",
            "go test -vet=off ./...",
        ),
    ],
)
def test_the_repositorys_files_decide(tmp_path, files, changed, image, setup, test):
    (found,) = chosen(tmp_path, [files], changed)
    assert (found.image, found.setup, found.test) == (image, setup, test)


def test_only_a_change_of_dependencies_needs_another_image(tmp_path):
    states = [package(version=version, dependencies={"a": needs}) for version, needs in ("11", "21", "22")]
    first, released, upgraded = (each.image_key for each in chosen(tmp_path, states, NODE))
    assert first == released != upgraded


@pytest.mark.parametrize("given", [Overrides(), Overrides(image="maven", test="mvn test")])
def test_another_language_needs_the_options(tmp_path, given):
    (found,) = chosen(tmp_path, [{"pom.xml": ""}], ("A.java", "src/test/B.java"), given)
    assert (found and found.test) == given.test


def test_the_prompt_names_what_the_tests_need_and_no_more(tmp_path):
    old = "def price(cents):\n    return cents\n"
    record(tmp_path, {"shop.py": old, "test_shop.py": ""}, "Begin")
    new = """\
LARGEST = 9
def price(
    cents, currency=None
) -> str:
    amount = _helper(cents)
    raise ValueError(f"unknown currency: {currency}", "never tested")
def _helper(cents): ...
"""
    tests = "import rates\namount = price(LARGEST, currency='x')\nraises(ValueError, match='unknown currency: x')\n"
    record(tmp_path, {"shop.py": new, "rates.py": "", "inner.py": "", "test_shop.py": tests}, "Change")
    with cloned(str(tmp_path)) as clone:
        found = interface_of(clone, find_candidates(clone, Search())[0][0])
    signature = "def price(cents, currency=None) -> str"
    places = {signature: "shop.py", "LARGEST": "shop.py"}
    assert found == Interface(["rates.py"], [signature], ["LARGEST"], ["unknown currency:"], places)
    assert f"- `{signature}` in `shop.py`" in found.text()


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"tax/rate.go": "func Rate() int {", "tax/rate_test.go": "Rate()"}, "- `tax/rate.go`"),
        ({"shop/tax/__init__.py": "", "test_a.py": "import shop.tax"}, "- `shop/tax/__init__.py`"),
        ({"a.py": "", "b.py": "def price(): ...", "test_a.py": "b.price()"}, "- `def price()` in `b.py`"),
        ({"a.js": "throw Error('The host is not valid.')", "a.test.js": "throws(f, /not valid/)"}, "- `not valid`"),
        ({"b.py": "raise E('out of stock')", "test_a.py": "assert said == 'out of stock'"}, "- `out of stock`"),
        (
            {name: "\n".join(f"print(code_{n})" for n in range(120)) for name in ("b.py", "test_a.py")},
            "- `code_99`",
        ),
    ],
)
def test_the_prompt_leaves_no_place_or_text_to_be_guessed(tmp_path, change, expected):
    record(tmp_path, {"a.py": "def price(): ...\nSOLD = 'out of stock'", "a.go": "", "test_a.py": ""}, "Begin")
    record(tmp_path, change, "Change")
    with cloned(str(tmp_path)) as clone:
        assert expected in interface_of(clone, find_candidates(clone, Search())[0][0]).text().split("\n")


def test_a_message_keeps_what_is_wanted_and_loses_chores_and_pointers():
    message = (
        "Round `price` up (#12)\n\n* Round price up\n\n* fix typo\n\nIt broke in 4f2a9c1e, as "
        "[a user](https://a.test/1) saw."
        "\n\nFixes https://a.test/2\nCo-authored-by: Test <test@example.test>"
    )
    assert description_of(message, ()) == "Round `price` up\n\nIt broke in , as [a user] saw."
