import sys

import pytest

from proctor_api.errors import ProctorError
from proctor_runner.jobs.builds import builder, transfers
from proctor_runner.jobs.builds.handover import Work, check_is_plain
from tests.support.sources import write


def test_the_end_of_a_log_is_short_and_plain_and_holds_no_password(capfd):
    script = r"print('first' + 'x' * 99999); print('\x1b[31mhttps://me:p@ss@index.test/a\x00\x1b[0m'); exit(3)"
    code, tail = builder.run_shown([sys.executable, "-c", script], 60)
    assert (code, tail[-22:]) == (3, "x\nhttps://index.test/a")
    assert len(tail) <= builder.LOG_TAIL_BYTES
    assert capfd.readouterr().out.startswith("first")


def test_a_build_that_does_not_end_is_stopped():
    assert builder.run_shown(["sleep", "600"], 0.05) == (None, "")


def test_the_charts_settings_are_lent_and_no_other_variable(tmp_path):
    env = {"PIP_INDEX_URL": "https://index.test", "OTHER": "x"}
    indexes = {"PIP_INDEX_URL": "https://index.test", "UV_DEFAULT_INDEX": "https://index.test"}
    assert builder.lend_settings(tmp_path / "lent", env, tmp_path / "ca") == indexes
    plain = builder.lend_settings(tmp_path / "lent", {"PIP_INDEX_URL": "http://a:b@index.test:81/"}, tmp_path / "ca")
    assert plain["PIP_TRUSTED_HOST"] == "index.test:81"
    write(tmp_path, {"ca": "certificate"})
    variables = builder.lend_settings(tmp_path / "lent", env, tmp_path / "ca")
    assert (tmp_path / "lent/ca.crt").read_text() == "certificate"
    assert variables["SSL_CERT_FILE"] in (tmp_path / "lent/apt.conf").read_text()


def test_the_dockerfiles_own_ignore_file_comes_first(order, tmp_path):
    work = Work(tmp_path)
    write(work.task, {"environment/.dockerignore": "", "environment/Dockerfile.dockerignore": ""})
    options = builder.build_options(order().build, work, tmp_path, {})
    assert f"--ignorefile={work.task}/environment/Dockerfile.dockerignore" in options


def test_an_image_that_is_there_is_not_fetched_built_or_replaced(order, registry, tmp_path):
    registry.configs["built.test/tasks"] = {}
    for step in (transfers.fetch, builder.build, transfers.push):
        step(order(), Work(tmp_path))
    assert ([method for method, _ in registry.requests], list(tmp_path.iterdir())) == (["HEAD", "HEAD"], [])


def test_a_link_among_an_images_files_is_not_pushed(tmp_path):
    write(tmp_path, {"image/manifest.json": "{}", "elsewhere": ""})
    check_is_plain(tmp_path / "image")
    (tmp_path / "image/layer").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(ProctorError, match="something other than an image"):
        check_is_plain(tmp_path / "image")
