"""Finds Proctor's own Dockerfile, packages and chart, in a checkout or in an installed wheel."""

import shutil
from pathlib import Path

_PACKAGE_PARENT = Path(__file__).resolve().parents[2]
_BUNDLE = _PACKAGE_PARENT / "proctor_bundle"
_FROM_WHEEL = _BUNDLE.is_dir()
_PARTS = ("api", "cli", "operator", "runner", "scorer")
_FILES = ("Dockerfile", "pyproject.toml", "requirements/build.txt", "requirements/image.txt")

ROOT = _BUNDLE if _FROM_WHEEL else _PACKAGE_PARENT.parent
CHART = ROOT / "charts/proctor"


def copy_build_context(context: Path) -> None:
    """Lay out what .dockerignore lets through. As a copy, it cannot change between being hashed and being built."""
    for part in _PARTS:
        package = (_PACKAGE_PARENT if _FROM_WHEEL else ROOT / part) / f"proctor_{part}"
        shutil.copytree(package, context / part / package.name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in _FILES:
        (context / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(ROOT / name, context / name)
    # A strict umask would otherwise hide the code from the image's user.
    for path in context.rglob("*"):
        path.chmod(0o755 if path.is_dir() else 0o644)
