"""`proctor shell`, typed into through a pseudo-terminal."""

import os
import pty
import select
import subprocess
import termios
from contextlib import contextmanager

from proctor_api.ledger.catalog import SHELL_PREFIX
from tests.e2e.support.commands import Shell
from tests.e2e.support.lab import PATIENCE_SECONDS, until
from tests.e2e.support.tasks import build_image
from tests.support.sources import write_task

CONFIG = """\
[environment]
docker_image = "{image}"
workdir = "/tmp"
env = {{ COLOUR = "teal" }}
[agent]
user = "nobody"
network_mode = "no-network"
[solution]
env = {{ ANSWER = "42" }}
"""
FILES = {
    "solution/solve.sh": "#!/bin/sh\necho $ANSWER >answer\n",
    "tests/test.sh": "#!/bin/sh\necho graded $(cat answer)\ngrep -cx 42 answer >/logs/verifier/reward.txt\n",
}


@contextmanager
def shell_in(proctor, task):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (31, 101))
    with subprocess.Popen(
        proctor.command("shell", task), env=proctor.env, stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        os.close(theirs)

        def answer(typed, expected):
            os.write(ours, typed.encode())
            shown = ""
            while expected not in shown:
                assert select.select([ours], [], [], PATIENCE_SECONDS)[0], shown
                shown += (more := os.read(ours, 4096).decode(errors="replace"))
                print(more, end="", flush=True)
            return shown

        try:
            yield process, answer
        finally:
            process.kill()
            os.close(ours)


def left_by_shells(lab):
    objects = lab.kubectl("get", "evalruns,agentvariants,benchmarksuites,pods,jobs", "-o", "name").split()
    keys = [
        key for folder in (f"runs/{lab.namespace}/", "sources/") for key, _ in lab.store.sizes(folder + SHELL_PREFIX)
    ]
    return [name for name in objects if SHELL_PREFIX in name] + keys


def test_a_shell_is_the_agents_and_leaves_nothing_even_when_killed(lab, cluster, tmp_path):
    proctor, image = Shell(lab), build_image(cluster, tmp_path / "image", "base")
    task = write_task(tmp_path / "task", CONFIG.format(image=image), FILES)
    with shell_in(proctor, task) as (process, answer), shell_in(proctor, task) as (doomed, doomed_answer):
        answer("", "$ ")
        answer(
            "echo $(id -un) $PWD $COLOUR $(stty size) $(cat $PROCTOR_INSTRUCTION_FILE)\r",
            "nobody /tmp teal 31 101 Do it.",
        )
        answer("sh -c 'echo $((6 * 6)); exec sleep 999'\r", "36")
        answer("\x03", "$ ")
        doomed_answer("", "$ ")
        assert left_by_shells(lab)
        doomed.kill()
        said = answer("solve; verify\r", "Removing the sandbox")
        assert "graded 42" in said
        assert "reward 1" in said.lower()
        assert process.wait(PATIENCE_SECONDS) == 0
    until(lambda: not left_by_shells(lab), "the shells' runs to go")
    assert SHELL_PREFIX not in proctor("runs").stdout
