"""Lends this machine's CA certificates and package settings to a build, as mounted files that no layer keeps."""

import configparser
import itertools
import os
import re
import shutil
import ssl
from collections.abc import Mapping
from pathlib import Path

from proctor_cli.local import shell

_MOUNT = "/run/proctor-host"
_CA = f"{_MOUNT}/ca.crt"
_CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS")
_APT_SETTING = re.compile(r"Acquire::(https?::Proxy\S*|Check-Valid-Until|Check-Date) ", re.IGNORECASE)
_STAGE = re.compile(r"(?<!\\\n)^[ \t]*FROM([ \t]+--\S+)*[ \t]+\S+([ \t]+AS[ \t]+\S+)?[ \t]*$", re.I | re.MULTILINE)
_PIP_FILES = ("/etc/xdg/pip/pip.conf", "/etc/pip.conf", "~/.pip/pip.conf", "~/.config/pip/pip.conf")


def apt_settings() -> list[str]:
    return [line for line in shell.run("apt-config", "dump").splitlines() if _APT_SETTING.match(line)]


def pip_index() -> str:
    config = configparser.RawConfigParser()
    config.read([*(Path(name).expanduser() for name in _PIP_FILES), os.environ.get("PIP_CONFIG_FILE", "")])
    return os.environ.get("PIP_INDEX_URL") or config.get("global", "index-url", fallback="")


def build_options(dockerfile: Path, folder: Path) -> list[str]:
    """Fill an empty folder, and return the options that make buildah use it. buildah passes proxies on by itself."""
    variables = _write_settings(folder)
    text = with_arguments(dockerfile.read_text(errors="surrogateescape"), variables)
    (folder / "Dockerfile").write_text(text, errors="surrogateescape")
    for path in (folder, *folder.iterdir()):
        path.chmod(0o755)  # a build's steps may run as any user
    return [f"--volume={folder}:{_MOUNT}:ro", f"--file={folder}/Dockerfile"]


def with_arguments(dockerfile: str, variables: Mapping[str, str]) -> str:
    """Declare variables in every stage. As ARGs they reach each RUN step, and not the image's environment."""
    declaration = "ARG " + " ".join(f"{name}={value}" for name, value in variables.items())
    # Stages that run side by side must differ at once. Twin steps in buildah's cache make the next build miss it.
    numbers = itertools.count()
    return _STAGE.sub(lambda stage: f"{stage[0]}\n{declaration} PROCTOR_STAGE_{next(numbers)}=", dockerfile)


def _write_settings(folder: Path) -> dict[str, str]:
    # Variables show in an image's history, so they hold only paths: an index's address may hold a password.
    variables = {"APT_CONFIG": f"{_MOUNT}/apt.conf"}
    apt = apt_settings()
    if bundle := ssl.get_default_verify_paths().cafile or _debian_bundle():
        shutil.copyfile(bundle, folder / "ca.crt")
        variables |= dict.fromkeys(_CA_VARIABLES, _CA)
        apt.append(f'Acquire::https::CaInfo "{_CA}";')
    (folder / "apt.conf").write_text("\n".join(apt) + "\n")
    if index := pip_index():
        (folder / "pip.conf").write_text(f"[global]\nindex-url = {index}\n")
        (folder / "uv.toml").write_text(f'index-url = "{index}"\n')
        variables |= {"PIP_CONFIG_FILE": f"{_MOUNT}/pip.conf", "UV_CONFIG_FILE": f"{_MOUNT}/uv.toml"}
    return variables


def _debian_bundle() -> str:
    path = "/etc/ssl/certs/ca-certificates.crt"
    return path if Path(path).exists() else ""
