import os
import sys

import pytest

from proctor_api.errors import ProctorError
from proctor_cli import main
from proctor_cli.local import LocalCluster


def error_of(monkeypatch, capsys, *argv):
    monkeypatch.setattr(sys, "argv", ["proctor", *argv])
    with pytest.raises(SystemExit) as ended:
        main.main()
    assert ended.value.code == 1
    return capsys.readouterr().err


@pytest.fixture(autouse=True)
def no_real_cluster(monkeypatch):
    monkeypatch.setenv("PROCTOR_CLUSTER", "absent")


@pytest.mark.parametrize("command", ["up", "down"])
def test_without_root(monkeypatch, capsys, command):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    assert error_of(monkeypatch, capsys, command) == (
        "The local cluster needs root, for its namespaces and cgroups. Run the command with sudo.\n"
    )


def test_without_linux(monkeypatch, capsys):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "needs Linux" in error_of(monkeypatch, capsys, "up")


@pytest.mark.parametrize("name", ["../etc", "toolong8", "Big"])
def test_a_bad_cluster_name(name):
    with pytest.raises(ProctorError, match="Set PROCTOR_CLUSTER to 1 to 7"):
        LocalCluster(name)


@pytest.mark.parametrize("name", ["My Task", "task:", "task:a:b", "-task"])
def test_a_bad_image_name(monkeypatch, capsys, tmp_path, name):
    assert f"{name!r} cannot name an image" in error_of(monkeypatch, capsys, "build-image", "--", str(tmp_path), name)


@pytest.mark.parametrize(
    ("option", "remedy"),
    [("--nodes=0", "Give --nodes 1 to 4."), ("--nodes=5", "Give --nodes 1 to 4."), ("--kubernetes=1.30", "of 1.31, ")],
)
def test_a_shape_that_cannot_be_had(monkeypatch, capsys, option, remedy):
    assert remedy in error_of(monkeypatch, capsys, "up", option)


def test_a_folder_without_a_dockerfile(monkeypatch, capsys, tmp_path):
    assert f"{tmp_path} holds no Dockerfile" in error_of(monkeypatch, capsys, "build-image", str(tmp_path), "task")
