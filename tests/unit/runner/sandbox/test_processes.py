import os
from pathlib import Path

import pytest

from proctor_runner.sandbox.foreground import ProcessEntry, foreground_of, parse_process_table
from proctor_runner.sandbox.output import Capture
from proctor_runner.sandbox.supervisor import Command
from proctor_runner.sandbox.users import UnknownUserError, User, resolve_user

PASSWD = "root:x:0:0:root:/root:/bin/bash\nbroken\nworker:x:1000:100::/home/worker:/bin/sh\n"
GROUP = "users:x:100:\ncrew:x:7:other,worker\n"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("", User(0, 0, (0,), "/root")),
        ("worker", User(1000, 100, (100, 7), "/home/worker")),
        (1000, User(1000, 100, (100, 7), "/home/worker")),
        ("worker:crew", User(1000, 7, (7,), "/home/worker")),
        ("4242", User(4242, 0, (0,), "/")),
        ("4242:9", User(4242, 9, (9,), "/")),
    ],
)
def test_users_resolve_as_under_docker(name, expected):
    assert resolve_user(name, PASSWD, GROUP) == expected


@pytest.mark.parametrize("name", ["nobody", "worker:nogroup"])
def test_an_unknown_name_never_becomes_root(name):
    with pytest.raises(UnknownUserError):
        resolve_user(name, PASSWD, GROUP)


def test_the_kernels_own_line_is_read_whatever_the_process_is_called():
    line = Path("/proc/self/stat").read_text().replace("(", "(a) Z 1 (", 1)
    ignored = int(Path("/proc/self/status").read_text().partition("SigIgn:")[2].split()[0], 16) & 0x7FFFFFFF
    assert parse_process_table(line) == [ProcessEntry(os.getpid(), os.getppid(), os.getsid(0), ignored)]


def test_stopping_a_command_spares_what_it_detached_or_sent_to_the_background():
    table = {
        "shell": ProcessEntry(10, 1, 10, 0),
        "agent": ProcessEntry(11, 10, 10, 1 << 12),
        "its tool": ProcessEntry(12, 11, 10, 0),
        "server &": ProcessEntry(20, 10, 10, 0b110),
        "the server's worker": ProcessEntry(21, 20, 10, 0),
        "nohup": ProcessEntry(22, 11, 10, 0b1),
        "setsid": ProcessEntry(23, 11, 23, 0),
        "orphan": ProcessEntry(24, 1, 10, 0),
    }
    assert foreground_of(10, list(table.values())) == [10, 11, 12]


def test_a_flood_keeps_its_start_and_its_end():
    capture = Capture(limit=8)
    for chunk in (b"abc", b"defghi", b"jkl\xff"):
        capture(chunk)
    assert capture.text == "abcd\n[5 bytes left out]\njkl\ufffd"


def test_a_nul_cannot_smuggle_a_field_into_a_request():
    with pytest.raises(ValueError, match="NUL"):
        Command(["sh", "-c", "true\0root"]).encode()
