"""Builds images with buildah, in a storage of our own, on a Debian base made here because none can be pulled."""

import hashlib
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from proctor_cli.local import programs, shell
from proctor_cli.local.images import host_settings
from proctor_cli.local.instance import CACHE, Instance

_SUITE = "trixie"
_ROOT = CACHE / "images"
# The habits of Debian's slim image, on which Dockerfiles rely.
_BASE_OPTIONS = (
    "--variant=apt",
    "--include=tzdata",
    "--dpkgopt=force-unsafe-io",
    *(f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("doc", "info", "locale", "man")),
    "--dpkgopt=path-include=/usr/share/doc/*/copyright",
    "--dpkgopt=path-include=/usr/share/man/man[0-9]",
    '--customize-hook=cd "$1/etc" && : >resolv.conf && : >hostname',
    """--customize-hook=printf '%s\\n' 'Acquire::Languages "none";' """
    """'DPkg::Post-Invoke {"rm -f /var/cache/apt/archives/*.deb";};' """
    """'Dir::Cache::pkgcache "";' 'Dir::Cache::srcpkgcache "";' >"$1/etc/apt/apt.conf.d/slim" """,
)
BASE_IMAGE = f"localhost/debian:{_SUITE}-{hashlib.sha256(repr(_BASE_OPTIONS).encode()).hexdigest()[:8]}"


def content_tag(context: Path) -> str:
    """A tag that changes with the base image, and with the names, modes and contents of a build's files."""
    digest = hashlib.sha256(BASE_IMAGE.encode())
    for path in sorted(context.rglob("*")):
        mode = path.lstat().st_mode
        digest.update(os.fsencode(f"\0{path.relative_to(context)}\0{mode}\0"))
        if stat.S_ISLNK(mode):
            digest.update(os.fsencode(path.readlink()))
        elif stat.S_ISREG(mode):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def build(instance: Instance, context: Path, image: str, report: shell.Report, trusted: bool = False) -> None:
    """Build `localhost/<image>`, unless it is there."""
    # Steps in containers would all share one cgroup, so only those in a mere chroot can run side by side.
    isolation = ("--isolation=chroot", "--jobs=2") if trusted else (f"--cgroup-parent=/{instance.label}/builds",)
    with _turn() as scratch:
        if _exists(f"localhost/{image}"):
            return
        _buildah("rm", "--all")  # the working containers of builds that were killed
        if not _exists(BASE_IMAGE):
            report("Making the Debian base image")
            _make_base(scratch)
        report(f"Building {image}")
        (scratch / "host").mkdir()
        _buildah(
            "build",
            "--layers",
            *isolation,
            "--format=docker",  # the OCI format drops SHELL
            "--network=host",
            f"--runtime={shutil.which('runc', path=programs.PATH)}",
            f"--build-arg=BASE_IMAGE={BASE_IMAGE}",
            *host_settings.build_options(context / "Dockerfile", scratch / "host"),
            f"--tag=localhost/{image}",
            context,
            failure=f"Cannot build {image}. Mend the step of its Dockerfile that failed:",
        )


def push(instance: Instance, image: str, published: str) -> None:
    with _turn():
        _buildah(
            "push",
            "--tls-verify=false",
            "--compression-format=gzip",
            "--compression-level=1",  # it travels no further than this machine
            f"localhost/{image}",
            f"docker://{instance.registry}/{published}",
            env=dict.fromkeys(("NO_PROXY", "no_proxy"), instance.address),
            failure=f"Cannot push {image} to the local registry. Run `proctor up` to restart it.",
        )


@contextmanager
def _turn() -> Iterator[Path]:
    """One at a time, because the storage counts mounts that each contained buildah alone can see."""
    with shell.locked("images"):
        _ROOT.mkdir(mode=0o700, parents=True, exist_ok=True)
        scratch = _ROOT / "scratch"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _buildah(*argv: shell.Argument, env: dict[str, str] | None = None, failure: str = "") -> str:
    storage = (f"--root={_ROOT}/storage", f"--runroot={_ROOT}/run", "--storage-driver=overlay")
    return shell.run(
        *shell.CONTAINED,
        "buildah",
        *storage,
        "--cgroup-manager=cgroupfs",
        *argv,
        env={"PATH": programs.PATH, "TMPDIR": str(_ROOT / "scratch"), **(env or {})},
        failure=failure,
    ).strip()


def _exists(image: str) -> bool:
    return image in _buildah("images", "--format={{.Name}}:{{.Tag}}").split()


def _make_base(scratch: Path) -> None:
    archive = scratch / "base.tar"
    mirror = os.environ.get("PROCTOR_DEBIAN_MIRROR")
    shell.run(
        *shell.CONTAINED,
        "mmdebstrap",
        *_BASE_OPTIONS,
        *(f"--aptopt={setting}" for setting in host_settings.apt_settings()),
        '--customize-hook=rm -f "$1/etc/apt/apt.conf.d/99mmdebstrap"',  # this machine's settings
        _SUITE,
        archive,
        *([mirror] if mirror else []),
        env={"TMPDIR": str(scratch)},
        failure="Cannot make the Debian base image. Check the network, or set PROCTOR_DEBIAN_MIRROR.",
    )
    container = _buildah("from", "scratch")
    _buildah("add", container, archive, "/")
    _buildah("config", f"--env=PATH={shell.SYSTEM_PATH}", "--cmd=bash", container)
    _buildah("commit", "--rm", "--format=docker", container, BASE_IMAGE)
