import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from proctor_cli import commands
from proctor_cli.main import COMMANDS, app
from proctor_cli.runs.attempt_logs import as_text, readable
from proctor_cli.runs.options import seconds_of
from proctor_cli.ui.exit_codes import ExitCode
from proctor_cli.ui.terminal import plain
from tests.support.paths import ROOT

MANUAL = ROOT / "docs/cli.md"


def loaded_by(*arguments):
    script = "import atexit, sys, proctor_cli.main as m; atexit.register(lambda: print(*sys.modules)); m.main()"
    return set(subprocess.check_output([sys.executable, "-c", script, *arguments], text=True).split())


def test_help_loads_nothing_heavy_and_a_command_loads_no_other():
    assert {"boto3", "harbor", "kubernetes", "numpy", "pydantic", "rich", "yaml"}.isdisjoint(loaded_by("--help"))
    ours = {name for name in loaded_by("watch", "--help") if name.startswith("proctor_cli.commands.")}
    assert ours == {"proctor_cli.commands.watch"}


def test_every_command_is_registered_and_in_the_manual():
    modules = {file.stem.strip("_").replace("_", "-") for file in Path(commands.__file__).parent.glob("[a-z]*.py")}
    assert modules == set(COMMANDS)
    manual = MANUAL.read_text()
    assert [name for name in COMMANDS if not re.search(rf"`(proctor )?{name}\b", manual)] == []
    assert [code for code in ExitCode if f"\n| {code.value} |" not in manual] == []


@pytest.mark.parametrize("name", [*COMMANDS, "tasks push"])
def test_what_a_command_says_of_itself_fits_80_columns(name):
    text = CliRunner().invoke(app, [*name.split(), "--help"], terminal_width=78).stdout
    description = re.split(r"\n(?:Arguments|Options):", text)[0].partition("\n\n")[2]
    assert description
    assert [line for line in description.splitlines() if len(line) > 80 or "\b" in line] == []


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    command = [Path(sys.executable).with_name("proctor"), "--help"]
    assert subprocess.run(command, stdout=writer, stderr=subprocess.PIPE).stderr == b""
    os.close(writer)


@pytest.mark.parametrize(
    "arguments",
    [
        ["watch", ""],
        ["cancel", ""],
        ["cancel"],
        ["watch", "--timeout", "10"],
        ["run", "--budget", "nan"],
        ["run", "--attempts", "0"],
        ["run", "--pilot", "x"],
        ["logs", "a", "b", "--review", "--regrade"],
    ],
)
def test_a_wrong_option_is_refused_before_any_cluster_is_asked(arguments):
    assert CliRunner().invoke(app, [*arguments, "--kubeconfig", "absent"]).exit_code == ExitCode.USAGE


def test_durations_are_kubectls():
    assert [seconds_of(text) for text in ("0", "90s", "1h30m", "0.5m")] == [0, 90, 5400, 30]


def test_colours_are_dropped_and_other_codes_spelled_out():
    text = "\x1b[1;31mred\x1b[0m\r\n\x1b]52;c;x\x07\x9b2J\rover\u202e [bold]é\t"
    assert plain(text) == "red\n\\x1b]52;c;x\\x07\\x9b2J\\rover\\u202e [bold]é\t"


@given(st.lists(st.sampled_from([b"\x1b", b"[", b"0", b"m", b"\r", b"\n", b"\xc2", b"\x9b", b"\xff", b"a"])))
def test_a_log_is_harmless_and_the_same_however_it_is_cut(chunks):
    text = "".join(as_text(chunks))
    assert text == "".join(as_text([b"".join(chunks)]))
    assert not re.search("[\x1b\r\x9b]", text)


def test_a_live_log_is_put_in_words_and_an_agent_cannot_speak_as_the_runner():
    said = '{"level": "info", "message": "Begun \\u001b[2J"}\n'
    log = f'{{"level": "debug", "message": "Noise"}}\n{said}agent| {said}{{broken}}\n'
    assert readable(log) == f"proctor| Begun \\x1b[2J\nagent| {said}{{broken}}\n"
