from dataclasses import replace

import pytest
from typer.testing import CliRunner

from proctor_api.errors import ProctorError
from proctor_cli.authoring.new_task import Recipe, make_task
from proctor_cli.main import app as proctor
from proctor_runner.tasks import check_tasks, find_tasks
from tests.support.sources import IMAGE, commit, git, write
from tests.support.task_bench import Trial


@pytest.fixture
def recipe(tmp_path):
    """A repository whose second commit of three mends a bug, adds a test for it and deletes an old test."""
    repository = tmp_path / "repo"
    commit(write(repository, {"answer": "41", "old": "", "tests/a.sh": "true", "tests/old one.sh": "false"}))
    git(repository, "tag", "v1")
    changes = {
        "answer": "42",
        "old": None,
        "tests/b.sh": "grep -q 42 answer && test ! -e old",
        "tests/old one.sh": None,
    }
    solution = commit(write(repository, changes))
    git(repository, "tag", "--annotate", "v2", "--message=Mended")
    commit(write(repository, {"later": "x"}))
    write(tmp_path, {"prompt.txt": "\ufeffMend it.\r\n"})
    command = 'for test in tests/*; do sh "$test"; done'
    return Recipe(str(repository), tmp_path / "prompt.txt", command, IMAGE, solution=solution)


def test_only_the_solution_passes(recipe, tmp_path):
    task = tmp_path / "task"
    assert make_task(task, recipe).test_files == ["tests/a.sh", "tests/b.sh", "tests/old one.sh"]
    untouched = Trial(task, tmp_path)
    assert not (untouched.app / "tests/b.sh").exists()
    assert untouched.reward() == 0
    assert Trial(task, tmp_path).edit({"tests/b.sh": "true"}).reward() == 0
    assert Trial(task, tmp_path).solve().reward() == 1
    assert (task / "instruction.md").read_bytes() == b"Mend it.\n"


def test_the_agent_is_offline_and_graded_elsewhere_and_the_same_commit_gives_the_same_task(recipe, tmp_path):
    for name in ("task", "again"):
        make_task(tmp_path / name, recipe)
    first, second = (checked.task for name in ("task", "again") for checked in check_tasks(find_tasks(tmp_path / name)))
    assert (first.needs_wall, first.closed_setup, first.verifier.image) == (True, False, first.main.image)
    assert first.digest == second.digest


def test_no_later_object_reaches_the_sandbox(recipe, tmp_path):
    base = make_task(tmp_path / "task", recipe).base
    app = Trial(tmp_path / "task", tmp_path).app
    held = git(app, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split()
    reachable = git(recipe.repository, "rev-list", "--objects", "--no-object-names", base).split()
    assert sorted(held) == sorted(reachable)
    assert (git(app, "rev-parse", "HEAD"), git(app, "status", "--porcelain"), git(app, "remote")) == (base, "", "")
    assert not any(str(tmp_path).encode() in path.read_bytes() for path in app.rglob("*") if path.is_file())


def test_with_its_image_named_the_task_is_supported(recipe, tmp_path):
    made = make_task(tmp_path / "task", replace(recipe, solution=None, test_files=["tests/a*"]))
    config = tmp_path / "task/task.toml"
    config.write_text(config.read_text().replace("[environment]", f'[environment]\ndocker_image = "{IMAGE}"'))
    (checked,) = check_tasks(find_tasks(tmp_path / "task"))
    assert (checked.problems, checked.task.has_solution) == ([], False)
    assert (made.base, made.test_files) == (git(recipe.repository, "rev-parse", "HEAD"), ["tests/a.sh"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"solution": "gone"}, "has no commit 'gone'. Give one with --solution"),
        ({"solution": "--all"}, "has no commit '--all'"),
        ({"solution": "v1"}, "Give one with --base"),
        ({"base": "main"}, "part of --base's history"),
        ({"repository": "no-such-folder"}, "git clone failed"),
        ({"test_command": " "}, "--test is empty"),
        ({"test_files": ["gone"]}, "matches no tracked file"),
        ({"test_files": ["."]}, "changes nothing but tests"),
        ({"image": "a\nRUN b"}, "not an image reference"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(recipe, tmp_path, change, message):
    with pytest.raises(ProctorError, match=message):
        make_task(tmp_path / "task", replace(recipe, **change))
    assert not (tmp_path / "task").exists()


def test_files_that_git_does_not_hold_are_not_left_out_in_silence(recipe, tmp_path):
    commit(write(tmp_path / "repo", {".gitattributes": "later filter=lfs\n"}))
    with pytest.raises(ProctorError, match="later: submodules and Git LFS files"):
        make_task(tmp_path / "task", replace(recipe, solution=None))


def test_a_folder_in_use_is_not_overwritten(recipe, tmp_path):
    with pytest.raises(ProctorError, match="exists already"):
        make_task(tmp_path / "repo", recipe)


def test_code_is_not_taken_for_tests_and_changed_tests_are_all_listed(recipe, tmp_path):
    code = ["src/spec/parser.py", "django/test/client.py", "openapi/specs/a.yaml", "api_spec.py", "api.spec.yaml"]
    tests = ["a/a_test.go", "a/b.spec.ts", "a/c_spec.rb", "a/src/test/D.java", "a/tests/e.py", "spec/f.rb", "test/g.js"]
    solution = commit(write(tmp_path / "repo", dict.fromkeys(code + tests, "x")))
    options = [f"--repo={recipe.repository}", f"--prompt={recipe.prompt}", f"--image={IMAGE}", f"--solution={solution}"]
    result = CliRunner().invoke(proctor, ["tasks", "init", str(tmp_path / "task"), "--test=true", *options])
    assert [line.strip() for line in result.stdout.splitlines() if line.startswith("  ")] == tests
    assert all((tmp_path / "task/solution/files" / path).exists() for path in code)
    assert "only its exit code counts" in result.stdout
