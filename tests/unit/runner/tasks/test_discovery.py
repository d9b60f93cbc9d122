import pytest

from proctor_runner.tasks.discovery import find_tasks
from tests.support.sources import write, write_task


def found(folder):
    return {task.name: task.problem for task in find_tasks(folder)}


def test_stray_files_and_other_folders_are_passed_over(tmp_path):
    write_task(tmp_path / "b", files={"environment/inner/task.toml": ""})
    write_task(tmp_path / "a")
    write(tmp_path, {"dataset.toml": "", "docs/index.md": "", "__MACOSX/a/._task.toml": "", ".github/t/task.toml": ""})
    (tmp_path / "README.md").symlink_to("../README.md")
    assert list(found(tmp_path).items()) == [("a", None), ("b", None)]


def test_wrapping_folders_are_entered(tmp_path):
    write_task(tmp_path / "download/tasks/a")
    assert found(tmp_path) == {"a": None}


def test_a_folder_may_be_the_one_task(tmp_path):
    assert found(write_task(tmp_path / "only")) == {"only": None}


@pytest.mark.parametrize("sign", ["Task.toml", "task.toml.txt", "task.yaml", "instruction.md", "tests/test.sh"])
def test_half_a_task_is_found(tmp_path, sign):
    write_task(tmp_path / "whole")
    write(tmp_path / "half", {sign: ""})
    assert list(found(tmp_path)) == ["half", "whole"]


def test_tasks_further_down_are_neither_taken_nor_dropped(tmp_path):
    write_task(tmp_path / "a")
    write_task(tmp_path / "old/b")
    assert found(tmp_path)["old"].startswith("is a folder of tasks (old/b)")


def test_several_folders_of_tasks_are_not_merged(tmp_path):
    write_task(tmp_path / "qa/a")
    write_task(tmp_path / "rf/b")
    assert {name: bool(problem) for name, problem in found(tmp_path).items()} == {"qa": True, "rf": True}


def test_a_link_in_place_of_a_task_is_a_problem(tmp_path):
    write_task(tmp_path / "a")
    (tmp_path / "b").symlink_to("../elsewhere/b")
    assert found(tmp_path)["b"].startswith("is a link")
