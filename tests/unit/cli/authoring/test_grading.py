"""The scripts that a task carries, with real test runners."""

import shutil

import pytest

from proctor_cli.authoring.new_task import Recipe, make_task
from proctor_cli.authoring.scripts import script
from tests.support.sources import IMAGE, commit, write
from tests.support.task_bench import Trial

OLD_TEST = "import unittest, shop\n\nclass T(unittest.TestCase):\n    def test_old(self): assert shop.NAME == 'shop'\n"
NEW_TEST = OLD_TEST + "    def test_new(self): assert shop.ANSWER == 42\n"
PYTHON = (
    {"shop.py": "NAME, ANSWER = 'shop', 41\n", "test_shop.py": OLD_TEST},
    {"shop.py": "NAME, ANSWER = 'shop', 42\n", "test_shop.py": NEW_TEST},
)
NODE_TEST = "require('node:test')('answer', () => require('assert').equal(require('../shop'), {}))"
NODE = (
    {"shop.js": "module.exports = 41", "test/a.js": "", "package.json": '{"scripts": {"test": "node --test"}}'},
    {"shop.js": "module.exports = 42", "test/a.js": NODE_TEST.format(42)},
)
SHELL = ({"answer": "41", "tests/a.sh": "true"}, {"answer": "42", "tests/a.sh": "grep 42 answer"})


@pytest.fixture
def made(tmp_path):
    """Makes a task from a repository's two states, and returns what starts a trial of it."""

    def make(states, command, **recipe):
        repository, task = tmp_path / "repo", tmp_path / "task"
        *_, solution = (commit(write(repository, files)) for files in states)
        prompt = write(tmp_path, {"prompt.md": "Mend it."}) / "prompt.md"
        make_task(task, Recipe(str(repository), prompt, command, IMAGE, **{"solution": solution} | recipe))
        return lambda path=None: Trial(task, tmp_path, path)

    return make


@pytest.mark.parametrize("command", ["python -m pytest -q", "python -m unittest"])
def test_python_tests_must_be_seen_to_pass(made, command):
    trial = made(PYTHON, command)
    assert trial().edit({"shop.py": "NAME = 'shop'\nANSWER = 6 * 7\n"}).reward() == 1
    assert trial().reward() == 0
    leaves = trial().edit({"shop.py": "import os; os._exit(0)"})
    assert (leaves.reward(), "no test was seen to pass" in leaves.said) == (0, True)
    skip = "import unittest\nNAME = 'shop'\ndef __getattr__(name):\n    raise "
    skips = trial().edit({"shop.py": skip + "unittest.SkipTest() if name == 'ANSWER' else AttributeError"})
    assert (skips.reward(), "Of 2 tests that must pass, 1 did not" in skips.said) == (0, True)


@pytest.mark.parametrize(
    ("states", "command"), [(PYTHON, "python -m pytest"), (PYTHON, "python -m unittest"), (NODE, "npm test")]
)
@pytest.mark.parametrize("cheat", ["hooks", "tests"])
def test_a_cheat_that_fools_the_command_in_place_scores_0(made, states, command, cheat):
    cheating = made(states, command)()
    tests = {name: text for name, text in states[1].items() if "test" in name}
    cheating.edit(tests).run(script(f"cheats/{cheat}.sh"))
    cheating.run(command)
    assert cheating.reward() == 0
    assert "Left behind" in cheating.said


def test_the_reference_solution_is_out_of_the_agents_reach(made):
    trial = made(PYTHON, "python -m unittest")()
    reference = trial.root / "verifier/tests/reference/files/shop.py"
    assert trial.edit({"shop.py": f"exec(open('{reference}').read())"}).reward() == 0
    assert reference.exists(), "a grading may be repeated"


def test_nodes_runner_is_read_through_npm(made):
    trial = made(NODE, "npm test")
    solved = trial().solve()
    assert (solved.reward(), (solved.output / "tests.tsv").read_text()) == (1, "passed\tanswer\n")
    assert trial().edit({"shop.js": "process.exit(0)"}).reward() == 0


def test_what_hooks_into_the_runner_is_left_behind_and_the_rest_arrives(made):
    hooks = [
        "pytest.ini",
        "a/conftest.py",
        "argparse.py",
        "src/pytest/__init__.py",
        "x-1.dist-info/RECORD",
        "a_test.go",
        "pygments.py",
        "pytest_cov/plugin.py",
        "scripts/jest-setup.js",
        "vitest.unit.config.ts",
        "packages/a/test/helper.js",
    ]
    work = ["new/a b.py", "back\\slash", "-dash", "é", "src/types.py", "json/a.go", "Makefile", "a/test/b.py"]
    trial = made(PYTHON, "python -m unittest")().solve().edit(dict.fromkeys(hooks + work, "raise SystemExit"))
    assert trial.reward() == 1
    assert sorted((trial.output / "left-behind.txt").read_text().splitlines()) == sorted(hooks)


@pytest.mark.parametrize("has_git", [True, False])
def test_every_kind_of_change_is_carried(made, has_git):
    base = {"gone/a": "", "to-file/a": "", "to-folder": "", "mode": "x", "same size": "1", "b\\c": "1", "kept": "1"}
    checks = (
        "test ! -e gone -a -f to-file -a -f to-folder/a -a -x mode -a -L link; grep 2 same*; grep 2 b?c; grep 1 kept"
    )
    trial = made([base | {"tests/a.sh": checks}], "sh -e tests/a.sh", solution=None)()
    trial.run("rm -r gone to-*; mkdir to-folder; touch to-file to-folder/a; chmod +x mode; ln -s kept link")
    trial.edit({"same size": "2", "b\\c": "2"}).run("true" if has_git else "rm -rf .git")
    assert "kept" not in (trial.collect() / "paths").read_text()
    (trial.task / "tests/must-pass.txt").write_text("\ufeffall \r\n\r\n")
    (trial.task / "tests/command.sh").write_text("sh -e tests/a.sh; echo 1..1; echo ok 1 all")
    assert trial.verify() == 1, trial.said


def test_ignored_files_stay_out_and_an_exit_code_counts_when_there_is_no_report(made):
    trial = made(({".gitignore": "build"} | SHELL[0], SHELL[1]), "sh tests/a.sh")().solve().edit({"build/big": ""})
    assert (trial.collect() / "paths").read_text() == "answer\n"
    assert (trial.verify(), "only its exit code counts" in trial.said) == (1, True)


def test_a_forged_list_of_changes_reaches_neither_tests_nor_other_folders(made):
    trial = made(({"pytest.ini": "", "run-tests": "sh tests/a.sh"} | SHELL[0], SHELL[1]), "sh run-tests")()
    patterns = trial.task / "tests/left-behind.txt"
    patterns.write_text(patterns.read_text(), newline="\r\n")
    outside = write(trial.root / "verifier", {"outside": ""}) / "outside"
    paths = [
        "../outside",
        str(outside),
        "./run-tests",
        "run-tests",
        "run-tests/x",
        "pytest.ini/x",
        "tests",
        "tests//a.sh",
    ]
    write(trial.collect(), {"paths": "\n".join(paths), "files/run-tests": "true", "files/tests": ""})
    assert trial.verify() == 0
    assert outside.exists()
    assert [(trial.graded / name).is_file() for name in ("pytest.ini", "run-tests", "tests/a.sh")] == [True] * 3


def test_work_that_was_not_collected_gets_no_reward(made):
    assert made(SHELL, "sh tests/a.sh")().solve().verify() is None


def test_a_runners_file_comes_along_when_the_solution_needs_it(made):
    states = ({"setup.cfg": "41", "tests/a.sh": ""}, {"setup.cfg": "42", "tests/a.sh": "grep 42 setup.cfg"})
    trial = made(states, "sh tests/a.sh")
    assert [trial().edit({"setup.cfg": text}).reward() for text in ("answer 42", "43")] == [1, 0]


def test_junit_xml_counts_only_if_the_tests_wrote_it(made):
    report = '<testcase classname="a" name="b"/>'
    states = (
        {"app.sh": "exit 1", "tests/a.sh": ""},
        {"app.sh": "", "tests/a.sh": f". ./app.sh; echo '{report}' >out.xml"},
    )
    trial = made(states, "sh tests/a.sh")
    assert trial().solve().reward() == 1
    assert trial().edit({"app.sh": "exit 0", "out.xml": report}).reward() == 0


def test_without_a_solution_the_tests_of_the_base_must_pass(made):
    trial = made([PYTHON[0] | {"test_shop.py": NEW_TEST}], "python -m unittest", solution=None)
    assert trial().edit({"shop.py": PYTHON[1]["shop.py"]}).reward() == 1
    skips = "import unittest\nNAME = 'shop'\ndef __getattr__(name): raise unittest.SkipTest()"
    assert trial().edit({"shop.py": skips}).reward() == 0


def test_grading_needs_neither_python_nor_git(made, tmp_path):
    tools = (
        "sh awk cat cp find grep gzip ln md5sum mkdir readlink rm rmdir sed sleep sort tar touch tr uniq xargs dirname"
    )
    (tmp_path / "bin").mkdir()
    for tool in tools.split():
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    trial = made(SHELL, "sh tests/a.sh")
    assert [trial(str(tmp_path / "bin")).solve().reward(), trial(str(tmp_path / "bin")).reward()] == [1, 0]
