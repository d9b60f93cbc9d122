"""What comes out of a sandbox is untrusted."""

import io
import tarfile

import pytest

from proctor_runner.evidence import uploads
from proctor_runner.sandbox.transfers import Allowance, OversizedError, unpack


def archive(*members):
    """Each member is (name, bytes), or (name, type, link)."""
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as writer:
        for name, content, *link in members:
            member = tarfile.TarInfo(name)
            member.mode = 0o4755
            if link:
                member.type, member.linkname = content, link[0]
                writer.addfile(member)
            else:
                member.size = len(content)
                writer.addfile(member, io.BytesIO(content))
    file.seek(0)
    return file


def link(name, to):
    return (name, tarfile.SYMTYPE, to)


@pytest.mark.parametrize(
    "members",
    [
        [("../secret", b"overwritten")],
        [link("up", ".."), ("up/secret", b"overwritten")],
        [link("up", ".."), link("up/planted", "x")],
        [link("leak", "../secret")],
        [link("leak", "here/../secret"), link("here", ".")],
        [("pipe", tarfile.FIFOTYPE, "")],
    ],
)
def test_nothing_is_written_or_left_pointing_outside(tmp_path, members):
    (tmp_path / "secret").write_text("kept")
    assert unpack(archive(*members), tmp_path / "out", Allowance(1000, 10))
    assert (tmp_path / "secret").read_text() == "kept"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "secret"]
    assert all(path.resolve().is_relative_to(tmp_path / "out") for path in (tmp_path / "out").iterdir())


def test_inner_links_and_the_executable_bit_survive_and_setuid_does_not(tmp_path):
    members = [("./bin/tool", b"x"), link("./alias", "bin/tool"), ("./copy", tarfile.LNKTYPE, "./bin/tool")]
    assert unpack(archive(*members), tmp_path, Allowance(1000, 10)) == []
    assert [(tmp_path / name).read_text() for name in ("alias", "copy")] == ["x", "x"]
    assert (tmp_path / "bin/tool").stat().st_mode & 0o7777 == 0o755


@pytest.mark.parametrize(
    "members",
    [
        [(f"file-{n}", b"") for n in range(11)],
        [("big", b"x" * 600), ("again", tarfile.LNKTYPE, "big")],
    ],
)
def test_too_many_files_or_bytes_are_refused_before_any_is_written(tmp_path, members):
    with pytest.raises(OversizedError):
        unpack(archive(*members), tmp_path, Allowance(1000, 10))
    assert not list(tmp_path.iterdir())


def test_what_cannot_be_an_object_goes_into_the_remainder_and_nothing_is_lost(tmp_path):
    trial = tmp_path / "trial"
    names = [f"agent/{n:03}.txt" for n in range(600)] + ["agent/trajectory.json", "agent/new\nline", "result.json"]
    (trial / "agent").mkdir(parents=True)
    for name in names:
        (trial / name).touch()
    (trial / "link").symlink_to("/etc/hostname")
    objects = uploads.split(trial, "key", tmp_path / "rest.tar.gz")
    with tarfile.open(tmp_path / "rest.tar.gz") as rest:
        assert rest.getmember("link").issym()
        assert sorted([*rest.getnames(), *(key.removeprefix("key/") for key in objects)]) == sorted([*names, "link"])
    assert len(objects) == uploads.OBJECTS_PER_TRIAL
    assert {"key/result.json", "key/agent/trajectory.json"} <= objects.keys()
