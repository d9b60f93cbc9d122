import hashlib
import io
import os
import tarfile

import pytest

from proctor_api.errors import ProctorError
from proctor_runner.bundles import digest_of_task, pack, unpack
from tests.support.sources import write, write_task


def test_the_digest_follows_its_stated_formula(tmp_path):
    write(tmp_path, {"a/run": "#!", "a.txt": "x"})
    (tmp_path / "b").symlink_to("a.txt")
    parts = [("file", b"x", "a.txt"), ("executable", b"#!", "a/run"), ("link", b"a.txt", "b")]
    text = "".join(f"{kind} {hashlib.sha256(data).hexdigest()} {path}\0" for kind, data, path in parts)
    assert digest_of_task(tmp_path) == hashlib.sha256(text.encode()).hexdigest()


def test_times_other_modes_and_empty_folders_do_not_count(tmp_path):
    before = digest_of_task(write_task(tmp_path))
    os.utime(tmp_path / "task.toml", (1, 1))
    (tmp_path / "task.toml").chmod(0o600)
    (tmp_path / "empty").mkdir()
    assert digest_of_task(tmp_path) == before


def test_a_bundle_gives_back_the_same_task(tmp_path):
    task = write_task(tmp_path / "task", files={"tests/é " + "x" * 200: b"\0\xff"})
    (task / "tests/all").symlink_to("./../solution")
    pack(task, tmp_path / "one")
    unpack(tmp_path / "one", tmp_path / "copy")
    assert digest_of_task(tmp_path / "copy") == digest_of_task(task)
    assert (tmp_path / "copy/tests/test.sh").stat().st_mode & 0o777 == 0o755
    pack(tmp_path / "copy", tmp_path / "two")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()


def test_a_bundle_cannot_write_outside_its_folder(tmp_path):
    with tarfile.open(tmp_path / "bundle", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("../out"), io.BytesIO())
    with pytest.raises(ProctorError, match="damaged"):
        unpack(tmp_path / "bundle", tmp_path / "copy")
    assert not (tmp_path / "out").exists()


def test_a_bundle_cut_short_is_reported(tmp_path):
    pack(write_task(tmp_path / "task", files={"big": os.urandom(50_000)}), tmp_path / "bundle")
    os.truncate(tmp_path / "bundle", 20_000)
    with pytest.raises(ProctorError, match="damaged"):
        unpack(tmp_path / "bundle", tmp_path / "copy")
