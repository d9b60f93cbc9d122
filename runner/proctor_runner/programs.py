"""Running git, skopeo and the like."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from proctor_api.errors import ProctorError


class ProgramError(Exception):
    """A program failed. The text is what it said."""


def run(
    arguments: Sequence[str], *, timeout: float, env: Mapping[str, str] | None = None, given: bytes | None = None
) -> bytes:
    try:
        process = subprocess.Popen(
            arguments,
            stdin=subprocess.DEVNULL if given is None else subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=env,
            start_new_session=True,  # so that it cannot ask at a terminal, and its helpers can be ended with it
        )
    except FileNotFoundError:
        raise ProctorError(f"{arguments[0]} is not on the PATH. Install it.") from None
    with process:
        try:
            output, complaint = process.communicate(given, timeout=timeout)
        except subprocess.TimeoutExpired:
            raise ProgramError(f"no answer in {timeout:g} s") from None
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        raise ProgramError(" ".join(complaint.decode(errors="replace").split()) or f"exit code {process.returncode}")
    return output


def trust_for_pip(env: Mapping[str, str]) -> dict[str, str]:
    """Without this variable, pip passes over an index that speaks plain HTTP."""
    index = urlsplit(env.get("PIP_INDEX_URL", ""))
    return {"PIP_TRUSTED_HOST": index.netloc.rpartition("@")[2]} if index.scheme == "http" else {}
