import pytest

from proctor_runner.images.registries import Resolved
from proctor_runner.tasks.pinning import pin
from tests.support.sources import IMAGE, SEPARATE

FILES = {"tests/a.py": "", "tests/.b.py": "", "tests/data/c.py": "", "tests/my file": ""}


@pytest.fixture
def checked(check):
    return lambda text, **files: check(SEPARATE, FILES | {"tests/Dockerfile": text} | files)


@pytest.mark.parametrize(
    ("line", "steps"),
    [
        ("COPY test.sh /tests/test.sh", [("test.sh", "/tests/test.sh", None)]),
        ("copy . /tests", [(".", "/tests/", None)]),
        ("COPY ./data/ /d", [("data", "/d/", None)]),
        ("COPY *.py /t/", [(".b.py", "/t/", None), ("a.py", "/t/", None)]),
        ("COPY [^.]*.py /t/", [("a.py", "/t/", None)]),
        ("COPY */*.py \\\n  # why\n  /t/", [("data/c.py", "/t/", None)]),
        ("COPY a.py .", [("a.py", "/app/", None)]),
        ("COPY a.py ../x", [("a.py", "/x", None)]),
        ("COPY a.py /", [("a.py", "/", None)]),
        ("COPY ../../a.py /x", [("a.py", "/x", None)]),
        ('COPY --chmod=755 ["my file", "/t/x y"]', [("my file", "/t/x y", "0755")]),
    ],
)
def test_copy_is_read_as_docker_reads_it(checked, line, steps):
    result = checked(f"# syntax=docker/dockerfile:1\nFROM {IMAGE} AS grader\n{line}\n")
    assert result.problems == []
    task = pin(result.task, {IMAGE: Resolved("pinned", {"WorkingDir": "/app"})})
    assert [(step.source, step.target, step.mode) for step in task.verifier_steps] == steps


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("RUN chmod +x /tests/*.sh && chmod -R a+rX '/t/x y'", "chmod +x /tests/*.sh && chmod -R a+rX '/t/x y'"),
        ('RUN ["chmod", "755", "/t/x y"]', "chmod 755 '/t/x y'"),
    ],
)
def test_chmod_is_kept_in_order(checked, line, command):
    steps = checked(f"FROM {IMAGE}\r\nCOPY a.py /a\r\n{line}\r\n").task.verifier_steps
    assert [step.step for step in steps] == ["copy", "chmod"]
    assert steps[1].command == command


@pytest.mark.parametrize(
    "line",
    [
        "RUN pip install x",
        "RUN chmod +x a && make",
        "RUN chmod +x $(make)",
        "RUN chmod +x a | sh",
        "RUN chmod +x a > b",
        "ENV A=b",
        "USER dev",
        "FROM other",
        "ADD a.py /a",
        "COPY --from=x a.py /a",
        "COPY --chown=dev a.py /a",
        "COPY a.py $HOME/",
        "COPY <<END /a",
    ],
)
def test_anything_else_needs_a_build(checked, line):
    result = checked(f"FROM {IMAGE}\nCOPY a.py /first\n{line}\n")
    assert (result.problems, result.task.verifier_steps) == ([], [])
    assert result.task.verifier.image.build.dockerfile == "tests/Dockerfile"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("FROM a\nCOPY gone /a", "line 2: COPY finds no gone in tests/."),
        ("FROM a\nCOPY a.py test.sh /t", "line 2: COPY has several sources"),
        ("FROM ${BASE}", "line 1: ${BASE} comes to ''"),
        ("# nothing", "has no FROM"),
    ],
)
def test_a_broken_dockerfile_is_refused(checked, text, cause):
    (problem,) = checked(text).problems
    assert problem.startswith(f"tests/Dockerfile {cause}")


def test_dockerignore_is_not_overlooked(checked):
    assert checked("FROM a\nCOPY . /tests", **{"tests/.dockerignore": "a.py"}).task.verifier.image.build
