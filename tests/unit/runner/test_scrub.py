import base64
import json
import os
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from proctor_runner import scrub
from proctor_runner.scrub import Scrubber

SECRET = 'sk-a/b+c"d é>>>???0123456789'
SCRUBBER = Scrubber([SECRET])


@pytest.mark.parametrize(
    "form",
    [
        SECRET,
        json.dumps(SECRET)[1:-1],
        json.dumps(SECRET, ensure_ascii=False)[1:-1],
        json.dumps(json.dumps(SECRET)[1:-1])[1:-1],
        quote(SECRET, safe=""),
        quote_plus(SECRET),
        base64.b64encode(SECRET.encode()).decode(),
    ],
)
def test_forms(form):
    assert SCRUBBER.text(f"<{form}>") == "<[redacted]>"


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
@pytest.mark.parametrize("before", ["", "u", "u:", "KEY="])
def test_base64_at_any_offset(encode, before):
    left, _, right = SCRUBBER.data(encode(f"{before}{SECRET}!".encode())).partition(b"[redacted]")

    assert len(left) <= 6
    assert len(right) <= 5


def test_short_values_are_left_and_a_token_is_found_without_its_scheme():
    scrubber = Scrubber(["", "EMPTY", "Bearer token-12345678", "token-12345678-and-more"])

    assert scrubber.text("EMPTY token-12345678 token-12345678-and-more \ud800") == "EMPTY [redacted] [redacted] \ud800"


@given(pieces=st.lists(st.sampled_from([b"abcdabcd", b"abcd", b"ab", b"cd", b"\n"]), max_size=12))
def test_no_split_of_a_stream_lets_a_secret_through(pieces):
    scrubber, passed, held = Scrubber(["abcdabcd"]), b"", b""
    for piece in pieces:
        ready, held = scrubber.split(held + piece)
        passed += ready

    assert passed + scrubber.data(held) == b"".join(pieces).replace(b"abcdabcd", b"[redacted]")


def test_a_whole_event_is_not_held_back():
    assert SCRUBBER.split(b"data: sk-a\n\n") == (b"data: sk-a\n\n", b"")


def test_a_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(scrub, "_BLOCK_BYTES", 7)
    root, outside = tmp_path / "trial", tmp_path / "outside"
    (root / "deep").mkdir(parents=True)
    outside.mkdir()
    (outside / "key").write_text(SECRET)
    (root / "deep/core").write_bytes(b"\0\xff" * 50 + SECRET.encode() + b"\0sk-")
    (root / "deep/core").chmod(0o750)
    (root / "clean").write_text("nothing here")
    (root / "link").symlink_to(outside / "key")
    (root / "linked-folder").symlink_to(outside)
    (root / "hard").hardlink_to(outside / "key")
    os.mkfifo(root / "pipe")

    assert SCRUBBER.folder(root) == [root / "deep/core", root / "hard"]

    assert (root / "deep/core").read_bytes() == b"\0\xff" * 50 + b"[redacted]\0sk-"
    assert (root / "deep/core").stat().st_mode & 0o777 == 0o750
    assert (outside / "key").read_text() == SECRET
    assert [path.name for path in (root / "deep").iterdir()] == ["core"]
