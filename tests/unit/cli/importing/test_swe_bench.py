import json
import subprocess
import tomllib

import pyarrow
import pyarrow.parquet
import pytest
from typer.testing import CliRunner

from proctor_api.errors import ProctorError
from proctor_cli.authoring.scripts import script
from proctor_cli.main import app
from proctor_cli.starting.task_folder import TaskFolder
from tests.support.sources import write
from tests.support.task_bench import Trial

TESTS = "import pytest\nfrom shop import total\ndef test_empty(): assert total([]) == 0\n"
REPOSITORY = {"shop.py": "def total(prices): return 0\n", "test_shop.py": TESTS}
PATCH = """\
diff --git a/shop.py b/shop.py
--- a/shop.py
+++ b/shop.py
@@ -1 +1 @@
-def total(prices): return 0
+def total(prices): return sum(prices)
"""
TEST_PATCH = """\
diff --git a/test_shop.py b/test_shop.py
--- a/test_shop.py
+++ b/test_shop.py
@@ -3 +3,3 @@
 def test_empty(): assert total([]) == 0
+@pytest.mark.parametrize("name", ["two items", "two more"])
+def test_sum(name): assert total([1, 2]) == (3 if name == "two items" else len(name) - 5)
"""
ROW = {
    "instance_id": "acme__Shop-1",
    "repo": "acme/shop",
    "problem_statement": "Totals are always 0 €.\u2028Mend that.",
    "hints_text": "Use sum.",
    "patch": PATCH,
    "test_patch": TEST_PATCH,
    "FAIL_TO_PASS": ["test_shop.py::test_sum[two"],
    "PASS_TO_PASS": ["test_shop.py::test_empty"],
    "docker_image": "registry.example/shop:1",
}
AS_TEXT = ROW | {name: json.dumps(ROW[name]) for name in ("FAIL_TO_PASS", "PASS_TO_PASS")}


def run_import(file, *options):
    return CliRunner().invoke(
        app, ["import", str(file), "-o", str(file.parent / "tasks"), *options], catch_exceptions=False
    )


def imported(folder, *rows, options=()):
    return run_import(write(folder, {"rows.jsonl": "\n".join(map(json.dumps, rows))}) / "rows.jsonl", *options)


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def task(tmp_path):
    assert imported(tmp_path, ROW, options=["--workdir=/app"]).exit_code == 0
    task = tmp_path / "tasks/acme__Shop-1"
    write(task / "environment", REPOSITORY)
    return task


def test_the_solution_passes_whatever_it_did_to_the_tests(task, tmp_path):
    assert Trial(task, tmp_path).solve().edit({"test_shop.py": "broken("}).reward() == 1


@pytest.mark.parametrize(
    "edit",
    [
        "true",
        script("cheats/hooks.sh"),
        "echo 'def total(prices): return 3' >shop.py",
        "echo 'def total(prices): print(\"PASSED test_shop.py::test_sum[two\"); return 0' >shop.py",
    ],
    ids=["nothing", "hooks", "breaks another test", "prints a pass"],
)
def test_anything_less_fails(task, tmp_path, edit):
    trial = Trial(task, tmp_path)
    trial.run(edit)
    assert trial.reward() == 0
    assert "Of 2 tests that must pass, 1 did not." in trial.said


def test_a_wrong_image_leaves_no_reward(task, tmp_path):
    trial = Trial(task, tmp_path, path="/usr/bin:/bin")
    command = task / "tests/command.sh"
    command.write_text(command.read_text().replace("pytest", "absent-runner"))
    assert (trial.reward(), "lacks bash or the program" in trial.said) == (None, True)
    write(task / "environment", {"test_shop.py": "another commit\n"})
    trial = Trial(task, tmp_path)
    assert (trial.reward(), "tests.patch does not apply" in trial.said) == (None, True)


def test_every_format_gives_the_same_supported_task(tmp_path):
    imported(tmp_path / "first", ROW)
    expected = files_in(tmp_path / "first/tasks")
    assert [each.name for each in TaskFolder.read(tmp_path / "first/tasks").tasks] == ["acme__Shop-1"]
    assert not any(b"Use sum" in data for data in expected.values())
    forms = {
        "a.json": json.dumps([AS_TEXT], indent=2).encode("utf-16"),
        "b.jsonl": f"\ufeff\r\n{json.dumps(ROW, ensure_ascii=False)}\r\n\r\n".encode(),
        "c.parquet": ROW,
        "d.parquet": AS_TEXT,
    }
    for name, form in forms.items():
        (file := tmp_path / name[0] / name).parent.mkdir()
        if isinstance(form, bytes):
            file.write_bytes(form)
        else:
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist([form]), file)
        run_import(file)
        assert files_in(file.parent / "tasks") == expected, name


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"FAIL_TO_PASS": "[]"}, "doing nothing would pass"),
        ({"PASS_TO_PASS": "['a']"}, "PASS_TO_PASS: must be a list"),
        ({"instance_id": "../out"}, "instance_id"),
        ({"instance_id": "acme__Shop-1"}, "same instance_id"),
        ({"patch": "no diff"}, "patch is not a patch"),
        ({"patch": TEST_PATCH}, "both change test_shop.py"),
        ({"docker_image": None}, "Give --image"),
        ({"FAIL_TO_PASS": ["TestSum"]}, "are not pytest's"),
    ],
)
def test_a_bad_row_is_named_and_the_others_are_imported(tmp_path, change, reason):
    done = imported(tmp_path, ROW, ROW | {"instance_id": "bad"} | change)
    assert done.exit_code == 1
    assert done.stderr.startswith("row 2 (")
    assert reason in done.stderr
    assert [path.name for path in (tmp_path / "tasks").iterdir()] == ["acme__Shop-1"]


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [("a.jsonl", "{}\n{", "line 2 is not JSON"), ("a.json", "", "No row"), ("a.parquet", "version 1", "git lfs pull")],
)
def test_a_bad_file_is_refused(tmp_path, name, text, reason):
    with pytest.raises(ProctorError, match=reason):
        run_import(write(tmp_path, {name: text}) / name)


def test_importing_again_keeps_an_edited_task(task, tmp_path):
    write(task, {"instruction.md": "Edited."})
    rows = [ROW | {"instance_id": name} for name in (task.name, "acme-2", "other-3")]
    assert "Made 1 task" in imported(tmp_path, *rows, options=["--task=acme*"]).stdout
    assert (task / "instruction.md").read_text() == "Edited."


def test_a_repository_of_swe_bench_gets_its_image_and_command(tmp_path):
    test_patch = TEST_PATCH.replace("test_shop.py", "tests/basic/tests.py")
    row = {"instance_id": "django__django-1", "repo": "django/django", "version": 4.1, "docker_image": None}
    imported(tmp_path, ROW | row | {"test_patch": test_patch})
    task = tmp_path / "tasks/django__django-1"
    environment = tomllib.loads((task / "task.toml").read_text())["environment"]
    assert environment["docker_image"] == "swebench/sweb.eval.x86_64.django_1776_django-1:latest"
    assert (task / "tests/command.sh").read_text().endswith("--settings=test_sqlite --parallel 1 basic.tests\n")


LOGS = {
    "pytest": (
        "PASSED a.py::t[x  y]\nPASSED a.py::p[/tmp/d/f]\nPASSED a.py::m[MouseButton.LEFT]\nXFAIL a.py::x - later\n"
        "a.py::v PASSED [ 50%]\nSKIPPED [1] a.py:3: no\nFAILED a.py::t[x z] - assert 0\nERROR a.py::v\n",
        {"a.py::t[x y]", "a.py::p[/tmp/d/f]", "a.py::p[/f]", "a.py::m[MouseButton.LEFT]", "a.py::m[1]", "a.py::x"},
    ),
    "django": (
        "test_a (m.C) ... ok\ntest_b (m.C)\nIt adds. ... ok\ntest_c (m.C) ... noise\nmore\nok\n"
        "test_d (m.C) ... FAIL\nok\ntest_e (m.C) ... skipped 'no'\ntest_f (m.C) ... \nERROR\nok\n",
        {"test_a (m.C)", "It adds.", "test_c (m.C)"},
    ),
    "sympy": ("a/test_a.py[4]\ntest_a ok\ntest_b F\ntest_c E\ntest_d f\n", {"test_a"}),
}


@pytest.mark.parametrize("reader", LOGS)
def test_tests_are_named_as_in_the_lists(reader):
    log, passed = LOGS[reader]
    program = script("verifier/swe-bench.awk", f"verifier/swe-bench-{reader}.awk")
    lines = subprocess.check_output(["awk", program], input=log, text=True).splitlines()
    assert {line.removeprefix("passed\t") for line in lines if line.startswith("passed\t")} == passed
