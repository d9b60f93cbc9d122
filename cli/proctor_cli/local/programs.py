"""Fetches the programs that the cluster is made of."""

import asyncio
import hashlib
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from proctor_api.errors import ProctorError
from proctor_cli.local import shell
from proctor_cli.local.instance import CACHE, DEFAULT_KUBERNETES

CONDA_PACKAGES = (
    "coredns",
    "etcd",
    f"kubernetes-client {DEFAULT_KUBERNETES}.*",
    "kubernetes-helm 4.*",
    f"kubernetes-node {DEFAULT_KUBERNETES}.*",
    f"kubernetes-server {DEFAULT_KUBERNETES}.*",
    "seaweedfs 4.*",
)
# Only unpacked into the cache. Installed, they would start services and displace Docker's containerd and runc.
UNPACKED_PACKAGES = ("busybox-static", "containerd", "containernetworking-plugins", "docker-registry", "runc")
# Installed when the program on the left is missing. None brings a service.
INSTALLED_PACKAGES = {
    "buildah": ("buildah",),
    "ip": ("iproute2",),
    "iptables": ("iptables",),
    "mmdebstrap": ("mmdebstrap", "debian-archive-keyring"),
}
_APT_REMEDY = "Check that `apt-get update` works on this machine, then try again."


def _folder(kind: str, packages: tuple[str, ...]) -> Path:
    return CACHE / f"{kind}-{hashlib.sha256(repr(packages).encode()).hexdigest()[:8]}"


CONDA = _folder("conda", CONDA_PACKAGES)
DEBIAN = _folder("debian", UNPACKED_PACKAGES)
BUSYBOX_PLACES = (DEBIAN / "bin/busybox", DEBIAN / "usr/bin/busybox")
PATH = f"{CONDA}/bin:{DEBIAN}/usr/bin:{DEBIAN}/usr/sbin:{shell.SYSTEM_PATH}"


def _kubernetes_packages(version: str) -> tuple[str, ...]:
    return tuple(f"kubernetes-{part} {version}.*" for part in ("client", "node", "server"))


def kubernetes_folder(version: str) -> Path:
    return CONDA if version == DEFAULT_KUBERNETES else _folder("conda", _kubernetes_packages(version))


def path_with(kubernetes: str) -> str:
    return f"{kubernetes_folder(kubernetes)}/bin:{PATH}"


def fetch_from_debian(report: shell.Report) -> None:
    with shell.locked("debian-packages"):
        missing = [
            name for program, names in INSTALLED_PACKAGES.items() if not shell.is_installed(program) for name in names
        ]
        if not missing and _complete(DEBIAN):
            return
        report("Fetching containerd, the registry and the image tools from Debian")
        # One broken source among the user's own fails the update, and does not matter to these packages.
        shell.run("apt-get", "update", check=False)
        if missing:
            _install(missing)
        _fill(DEBIAN, lambda: _unpack(UNPACKED_PACKAGES, DEBIAN))


def install_if_missing(package: str) -> Path:
    """The program of a Debian package that is named after it."""
    with shell.locked("debian-packages"):
        if not shutil.which(package):
            shell.run("apt-get", "update", check=False)
            _install([package])
    return Path(shutil.which(package) or package)


def debian_program(program: str, package: str) -> Path:
    """Like `conda_program`. The package is only unpacked, so that it starts no service."""
    folder = _folder("debian", (package,))
    if not _complete(folder):
        with shell.locked("debian-packages"):
            shell.run("apt-get", "update", check=False)
            _fill(folder, lambda: _unpack((package,), folder))
    return folder / "usr/bin" / program


def fetch_from_conda(report: shell.Report, kubernetes: str = DEFAULT_KUBERNETES) -> None:
    with shell.locked("conda-packages"):
        if not _complete(CONDA):
            report("Fetching Kubernetes, Helm and SeaweedFS from conda-forge")
            _fill(CONDA, lambda: _install_from_conda(CONDA_PACKAGES, CONDA))
        if not _complete(folder := kubernetes_folder(kubernetes)):
            report(f"Fetching Kubernetes {kubernetes} from conda-forge")
            _fill(folder, lambda: _install_from_conda(_kubernetes_packages(kubernetes), folder))


def conda_program(program: str, package: str | None = None) -> Path:
    """A program that the cluster itself does not need, fetched into the cache when it is first asked for."""
    packages = (package or program,)
    folder = _folder("conda", packages)
    if not _complete(folder):
        with shell.locked("conda-packages"):
            _fill(folder, lambda: _install_from_conda(packages, folder))
    if not (folder / "bin" / program).exists():
        raise ProctorError(f"conda-forge's {packages[0]} has no program {program}.")
    return folder / "bin" / program


def _complete(folder: Path) -> bool:
    return (folder / ".complete").exists()


def _fill(folder: Path, fetch: Callable[[], None]) -> None:
    if not _complete(folder):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        fetch()
        (folder / ".complete").touch()


def _install(packages: list[str]) -> None:
    # Not through shell.run, and out of Ctrl-C's reach: a dpkg that is stopped halfway needs repair by hand.
    log = CACHE / "apt-install.log"
    CACHE.mkdir(parents=True, exist_ok=True)
    options = ["--yes", "--no-install-recommends", "--no-remove", "--option", "DPkg::Lock::Timeout=120"]
    with log.open("w") as output:
        status = subprocess.Popen(
            ["apt-get", "install", *options, *packages],
            env={**os.environ, "PATH": shell.SYSTEM_PATH, "DEBIAN_FRONTEND": "noninteractive"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ).wait()
    if status:
        raise ProctorError(f"Cannot install {', '.join(packages)}. {_APT_REMEDY}\n{shell.tail(log.read_text())}")


def _unpack(packages: tuple[str, ...], folder: Path) -> None:
    failure = f"Cannot download {', '.join(packages)}. {_APT_REMEDY}"
    shell.run("apt-get", "download", *packages, cwd=folder, failure=failure)
    for package in folder.glob("*.deb"):
        shell.run("dpkg-deb", "--extract", package, folder)
        package.unlink()


def _install_from_conda(packages: tuple[str, ...], folder: Path) -> None:
    # In a thread of its own, because the caller may be inside an event loop.
    shell.in_background(lambda: asyncio.run(_solve_and_install(packages, folder))).result()


async def _solve_and_install(packages: tuple[str, ...], folder: Path) -> None:
    import rattler

    channel = os.environ.get("PROCTOR_CONDA_CHANNEL", "conda-forge")
    downloads = CACHE / "conda-downloads"
    try:
        records = await rattler.solve(
            [channel],
            packages,
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, folder, cache_dir=downloads / "packages", show_progress=False)
    except Exception as error:  # rattler's errors have no base class of their own
        raise ProctorError(
            f"Cannot fetch {', '.join(packages)} from {channel}: {error}\n"
            "Check the network, or set PROCTOR_CONDA_CHANNEL to a mirror of conda-forge."
        ) from error
