"""Makes .venv from the lock files. It needs nothing but Python 3.11 and pip."""

from __future__ import annotations  # macOS has Python 3.9

import configparser
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
LOCK = ROOT / "requirements/dev.txt"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "proctor"
# 3.13 comes first because the image runs it.
PYTHON_NAMES = ("python3.13", "python3.12", "python3", "python3.14")
OLDEST_TO_FETCH = (3, 10)  # py-rattler's
FETCH_PYTHON = """
import asyncio, sys, rattler
async def fetch(channel, prefix):
    records = await rattler.solve([channel], ["python 3.13.*"], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)
asyncio.run(fetch(*sys.argv[1:]))
"""


def run(*argv: str | Path, remedy: str, env: dict[str, str] | None = None) -> None:
    if subprocess.run(argv, env={**os.environ, **(env or {})}, cwd=ROOT).returncode:
        sys.exit(f"Set-up failed, for the reason above. {remedy}")


def is_recent_python(program: str | Path) -> bool:
    # Run and not only found, because a version manager puts names on PATH that do not work.
    check = [program, "-c", "import sys; sys.exit(sys.version_info < (3, 12))"]
    return bool(shutil.which(program)) and subprocess.run(check, capture_output=True).returncode == 0


def pip_install(package: str) -> Path:
    """Install one locked package in a folder of its own, since Debian's Python may lack venv."""
    pin = next(line for line in LOCK.read_text().splitlines() if line.startswith(f"{package}=="))
    folder = CACHE / pin.replace("==", "-")
    if not folder.exists():
        draft = CACHE / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        pip = (sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", draft, pin)
        run(*pip, env={"PIP_ROOT_USER_ACTION": "ignore"}, remedy="Check that `python3 -m pip` can install packages.")
        draft.rename(folder)
    return folder


def find_python() -> str:
    prefix = CACHE / "python-3.13"
    if found := next(filter(is_recent_python, PYTHON_NAMES), None):
        return str(shutil.which(found))
    if not (prefix / ".complete").exists():
        if sys.version_info[:2] < OLDEST_TO_FETCH:
            sys.exit("Put Python 3.12 or newer on PATH, and try again. On a Mac: brew install python@3.13")
        print("Fetching Python 3.13 from conda-forge", flush=True)
        shutil.rmtree(prefix, ignore_errors=True)
        run(
            *(sys.executable, "-c", FETCH_PYTHON, os.environ.get("PROCTOR_CONDA_CHANNEL", "conda-forge"), prefix),
            env={"PYTHONPATH": str(pip_install("py-rattler"))},
            remedy="Put Python 3.12 or newer on PATH, or set PROCTOR_CONDA_CHANNEL to a mirror of conda-forge.",
        )
        (prefix / ".complete").touch()
    return str(prefix / "bin/python3")


def uv_settings() -> dict[str, str]:
    """uv reads none of pip's configuration, so hand it the index and the certificates."""
    listing = subprocess.run([sys.executable, "-m", "pip", "config", "list"], capture_output=True, text=True).stdout
    pip = configparser.RawConfigParser(delimiters="=", strict=False)
    pip.read_string(f"[pip]\n{listing}")
    settings = {}
    for variable, key in (("UV_DEFAULT_INDEX", "index-url"), ("SSL_CERT_FILE", "cert")):
        value = pip["pip"].get(f":env:.{key}") or pip["pip"].get(f"global.{key}")
        if value and variable not in os.environ:
            settings[variable] = value.strip("'")
    return settings


def install() -> None:
    uv, env = pip_install("uv") / "bin/uv", uv_settings()
    python = VENV / "bin/python"
    home = VENV / "proctor-home"
    # The scripts of a venv that was moved or copied still point at its old place.
    if not is_recent_python(python) or (home.exists() and home.read_text() != str(ROOT)):
        run(uv, "venv", "--quiet", "--clear", "--python", find_python(), VENV, remedy="Delete .venv and try again.")
    home.write_text(str(ROOT))
    print("Installing the locked packages in .venv", flush=True)
    pip = (uv, "pip", "install", "--quiet", "--python", python)
    run(*pip, "--no-deps", "--requirements", LOCK, env=env, remedy="Check the network and pip's index, and try again.")
    # Offline, so that a dependency which the lock files lack is an error and not a silent download.
    project = ("--offline", "--no-index", "--no-build-isolation", "--editable", ROOT)
    run(*pip, *project, remedy="If pyproject.toml's dependencies have changed, run `make lock`.")


def main() -> None:
    stamp = VENV / "proctor-installed"
    wanted = hashlib.sha256(bytes(ROOT) + LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted and (VENV / "bin/python").exists():
        return
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "setup.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        install()
    stamp.write_text(wanted)


if __name__ == "__main__":
    main()
