"""Runs a task's Dockerfile with buildah, on base images that were fetched for it."""

import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from proctor_api.errors import ProctorError
from proctor_api.plans.builds import TRANSFER_SECONDS, Build, BuildOrder
from proctor_api.pods import pod_layout
from proctor_api.reading.files import read_text
from proctor_runner import programs
from proctor_runner.images import dockerfile
from proctor_runner.jobs.builds import fitness
from proctor_runner.jobs.builds.handover import Work

LOG_TAIL_BYTES = 1500
_LENT = "/run/proctor-build"
_CA_VARIABLES = (
    *("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "PIP_CERT"),
)
_INDEX_VARIABLES = {
    "PIP_INDEX_URL": "PIP_INDEX_URL",
    "UV_DEFAULT_INDEX": "PIP_INDEX_URL",
    "NPM_CONFIG_REGISTRY": "NPM_CONFIG_REGISTRY",
}
# buildah would raise these beyond what the container may have.
_LIMITS = {"nofile": resource.RLIMIT_NOFILE, "nproc": resource.RLIMIT_NPROC}
# Docker's, without MKNOD and NET_RAW, which the container does not have.
_RUN_CAPABILITIES = (
    "AUDIT_WRITE,CHOWN,DAC_OVERRIDE,FOWNER,FSETID,KILL,NET_BIND_SERVICE,SETFCAP,SETGID,SETPCAP,SETUID,SYS_CHROOT"
)


def build(order: BuildOrder, work: Work) -> None:
    if not work.task.exists():
        return
    fitness.refuse_lent_identity(os.environ)
    recipe, scratch = order.build, Path(tempfile.mkdtemp())
    buildah = _start_buildah(scratch)
    local_names = {name: _load(buildah, name, work.base(index)) for index, name in enumerate(recipe.bases)}
    variables = lend_settings(scratch / "lent", os.environ, Path(pod_layout.CA_BUNDLE))
    text = read_text(work.task, recipe.dockerfile)
    text = dockerfile.for_builder(text, recipe.arguments, local_names, list(variables))
    (scratch / "Dockerfile").write_text(text, encoding="utf-8")
    options = build_options(recipe, work, scratch, variables)
    code, tail = run_shown([*buildah, "build", *options], recipe.timeout_seconds)
    if code is None:
        raise ProctorError(
            f"It took more than {recipe.timeout_seconds:g} s. Raise build_timeout_sec in task.toml. "
            f"Its log ends:\n{tail}"
        )
    if code:
        raise ProctorError(f"Mend the step that failed. Its log ends:\n{tail}")


def build_options(recipe: Build, work: Work, scratch: Path, variables: Mapping[str, str]) -> list[str]:
    context = work.task / recipe.context
    # Left to itself, buildah would look beside the rewritten Dockerfile, and prefer .containerignore.
    ignore_files = [work.task / f"{recipe.dockerfile}.dockerignore", context / ".dockerignore", Path(os.devnull)]
    return [
        *_usual_options(),
        f"--file={scratch / 'Dockerfile'}",
        f"--ignorefile={next(file for file in ignore_files if file.exists())}",
        *([f"--volume={scratch / 'lent'}:{_LENT}:ro"] if (scratch / "lent").exists() else []),
        *(f"--build-arg={name}={value}" for name, value in {**variables, **recipe.arguments}.items()),
        *([f"--target={recipe.target}"] if recipe.target else []),
        f"--tag=dir:{work.image}",
        str(context),
    ]


def _usual_options() -> list[str]:
    return [
        "--isolation=chroot",
        "--network=host",
        "--pull=never",
        "--format=docker",  # the OCI format drops SHELL and HEALTHCHECK
        "--omit-history",  # which would list the variables, and an index's address may hold a password
        "--identity-label=false",
        f"--cap-add={_RUN_CAPABILITIES}",
        *(f"--ulimit={name}={resource.getrlimit(limit)[1]}" for name, limit in _LIMITS.items()),
    ]


def lend_settings(folder: Path, env: Mapping[str, str], ca_bundle: Path) -> dict[str, str]:
    """The chart's CA and indexes, as variables for RUN that the image does not keep. buildah passes proxies itself."""
    variables = {name: env[source] for name, source in _INDEX_VARIABLES.items() if source in env}
    variables |= programs.trust_for_pip(env)
    if ca_bundle.exists():
        folder.mkdir()
        shutil.copyfile(ca_bundle, folder / "ca.crt")
        (folder / "apt.conf").write_text(f'Acquire::https::CaInfo "{_LENT}/ca.crt";\n')
        variables |= dict.fromkeys(_CA_VARIABLES, f"{_LENT}/ca.crt") | {"APT_CONFIG": f"{_LENT}/apt.conf"}
    return variables


def _start_buildah(scratch: Path) -> list[str]:
    """Where the node cannot mount overlays, layers are copied, which is slower."""
    # buildah insists on finding its network helper, though steps that use the Pod's network never call it.
    (scratch / "netavark").symlink_to("/bin/false")
    os.environ["CONTAINERS_HELPER_BINARY_DIR"] = str(scratch)
    os.environ["BUILDAH_NOPIVOT"] = "1"  # in a user namespace, pivot_root cannot let go of a read-only root
    fitness.write_probe(scratch / "probe")
    for driver in ("overlay", "vfs"):
        storage = scratch / driver
        command = ["buildah", f"--root={storage}/root", f"--runroot={storage}/run", f"--storage-driver={driver}"]
        try:
            programs.run([*command, "build", *_usual_options(), str(scratch / "probe")], timeout=300)
        except programs.ProgramError as error:
            complaint = str(error)
            print(f"buildah cannot use {driver}: {complaint}", flush=True)
        else:
            return command
    raise fitness.cannot_start(complaint)


def _load(buildah: Sequence[str], name: str, folder: Path) -> str:
    try:
        image_id = programs.run([*buildah, "pull", "--quiet", f"dir:{folder}"], timeout=TRANSFER_SECONDS)
    except programs.ProgramError as error:
        raise ProctorError(f"The base image {name} cannot be unpacked: {str(error)[-500:]}") from None
    shutil.rmtree(folder)
    return image_id.decode().split()[-1]


def run_shown(command: Sequence[str], timeout: float) -> tuple[int | None, str]:
    """The exit code, or None after the timeout, and the end of the output. All of it goes to the container's log."""
    process = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True
    )
    kept = bytearray()

    def copy() -> None:
        assert process.stdout
        with process.stdout as output:
            while chunk := os.read(output.fileno(), 1 << 16):
                sys.stdout.buffer.write(chunk)
                sys.stdout.flush()
                kept[:] = (kept + chunk)[-4 * LOG_TAIL_BYTES :]

    copier = threading.Thread(target=copy, daemon=True)
    copier.start()
    try:
        code = process.wait(timeout)
    except subprocess.TimeoutExpired:
        code = None
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    # A daemon that a step started may hold the pipe open for ever.
    copier.join(2)
    return code, _readable_end(bytes(kept))


def _readable_end(output: bytes) -> str:
    """For a status, which more people can read than the chart's values: no colours, and no passwords in addresses."""
    output = re.sub(rb"(?<=://)[^/\s]+@", b"", re.sub(rb"\x1b\[[0-9;?]*[A-Za-z]", b"", output))
    text = output[-LOG_TAIL_BYTES:].decode(errors="ignore").replace("\r\n", "\n").replace("\r", "\n")
    return "".join(character for character in text if character.isprintable() or character in "\n\t").strip()
