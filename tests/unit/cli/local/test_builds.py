import os

import pytest

from proctor_cli.local import source
from proctor_cli.local.images import builder, host_settings

CHANGES = {
    "content": lambda folder: (folder / "a").write_text("two"),
    "name": lambda folder: (folder / "a").rename(folder / "b"),
    "mode": lambda folder: (folder / "a").chmod(0o755),
    "new folder": lambda folder: (folder / "empty").mkdir(),
    "dangling link": lambda folder: (folder / "link").symlink_to("nowhere"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_tag_follows_the_content_and_not_the_time(tmp_path, change):
    (tmp_path / "a").write_text("one")
    before = builder.content_tag(tmp_path)
    os.utime(tmp_path / "a", (0, 0))
    assert builder.content_tag(tmp_path) == before
    CHANGES[change](tmp_path)
    assert builder.content_tag(tmp_path) != before


def test_the_hosts_settings_are_declared_in_each_stage_and_nowhere_else():
    dockerfile = "ARG B\nFROM --platform=x ${B} AS a\nRUN sql SELECT 1 \\\n FROM t\nfrom a\nRUN true\n"
    assert host_settings.with_arguments(dockerfile, {"X": "/x", "Y": "/y"}) == (
        "ARG B\nFROM --platform=x ${B} AS a\nARG X=/x Y=/y PROCTOR_STAGE_0=\nRUN sql SELECT 1 \\\n FROM t\n"
        "from a\nARG X=/x Y=/y PROCTOR_STAGE_1=\nRUN true\n"
    )


def test_an_indexs_password_stays_out_of_the_dockerfile(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", "https://me:hunter2@index.example/simple")
    monkeypatch.setattr(host_settings, "apt_settings", list)
    (tmp_path / "Dockerfile").write_text("FROM base\n")
    (lent := tmp_path / "lent").mkdir()
    host_settings.build_options(tmp_path / "Dockerfile", lent)
    assert "PIP_CONFIG_FILE=" in (lent / "Dockerfile").read_text()
    assert sorted(path.name for path in lent.iterdir() if b"hunter2" in path.read_bytes()) == ["pip.conf", "uv.toml"]


def test_up_builds_from_the_same_files_as_docker(tmp_path):
    source.copy_build_context(tmp_path)
    rules = (source.ROOT / ".dockerignore").read_text().splitlines()
    copied = {str(path.relative_to(tmp_path)) for path in [*tmp_path.glob("*/*"), *tmp_path.glob("*.*")]}
    assert copied == {rule[1:] for rule in rules if rule.startswith("!")}
    assert not list(tmp_path.rglob("*.pyc"))
