"""Writes small Harbor tasks for tests."""

import textwrap

from tests.support.paths import ROOT

BASE_DOCKERFILE = "ARG BASE_IMAGE\nFROM ${BASE_IMAGE}\nWORKDIR /app\n"
PASS_IF_DONE = "[ -f /app/done ] && echo 1 >/logs/verifier/reward.txt || echo 0 >/logs/verifier/reward.txt"


def write_task(
    folder,
    image,
    *,
    instruction="Create /app/done.",
    solution="touch /app/done",
    test=PASS_IF_DONE,
    top="",
    environment="",
    agent="timeout_sec = 120",
    verifier="",
    files=None,
    shell="/bin/bash",
):
    """`top`, `environment`, `agent` and `verifier` are lines of task.toml."""
    sections = [top, f'[environment]\ndocker_image = "{image}"', environment, "[agent]", agent, "[verifier]", verifier]
    contents = {
        "task.toml": "\n".join(sections) + "\n",
        "instruction.md": instruction,
        "solution/solve.sh": f"#!{shell}\n{textwrap.dedent(solution)}\n",
        "tests/test.sh": f"#!{shell}\n{textwrap.dedent(test)}\n",
    }
    for name, text in (contents | (files or {})).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def build_image(cluster, folder, name, dockerfile=BASE_DOCKERFILE, files=None):
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in ({"Dockerfile": dockerfile} | (files or {})).items():
        (folder / file).write_text(text)
    return cluster.build_image(folder, name)


def demo_image(cluster):
    """Debian with bash and git, and no Python."""
    return cluster.build_image(ROOT / "examples/demo/image", "demo", tag="1")
