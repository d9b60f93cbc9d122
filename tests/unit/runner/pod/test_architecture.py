"""The check's own script, on this machine's shell and on a copy that is marked as another processor's."""

import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from proctor_runner.pod.architecture import architecture_fault
from tests.support.builders import IMAGE

NATIVE = Path("/bin/sh").read_bytes()
FOREIGN = NATIVE[:18] + (22).to_bytes(2, "little") + NATIVE[20:]


async def fault_with(folder, shell, ours=NATIVE):
    async def tool(script, *arguments):
        return subprocess.check_output(["sh", "-c", script, "sh", *arguments], cwd=folder, text=True)  # noqa: ASYNC221

    for name, program in {"ours": ours, "shell": shell}.items():
        if program:
            (folder / name).write_bytes(program)
            (folder / name).chmod(0o755)
    return await architecture_fault(SimpleNamespace(tool=tool, image=IMAGE), "./ours", "./shell")


async def test_an_image_that_the_node_cannot_run_is_the_configurations_fault(tmp_path):
    fault = await fault_with(tmp_path, FOREIGN)
    assert (fault.kind, fault.cause) == ("Misconfigured", "WrongArchitecture")
    assert f"{IMAGE.reference} is for s390x" in fault.message


@pytest.mark.parametrize("shell", [NATIVE, None, b"#!/bin/false\n" * 3], ids=["native", "none", "a script"])
async def test_other_images_pass(tmp_path, shell):
    assert await fault_with(tmp_path, shell) is None


async def test_one_that_differs_and_runs_as_by_emulation_passes(tmp_path):
    assert await fault_with(tmp_path, NATIVE, ours=FOREIGN) is None
