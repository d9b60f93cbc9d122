"""A kit for an agent that is published on PyPI.

It holds this image's Python together with its C library and loader, and so runs whichever a task's image has.
"""

import importlib.metadata
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from proctor_api.errors import RefusedError
from proctor_runner.kits.installers import Installers
from proctor_runner.kits.launchers import in_sandbox, write_launchers
from proctor_runner.kits.recipes import Recipe

_NOT_NEEDED = shutil.ignore_patterns("config-*", "dist-packages", "site-packages", "sitecustomize*", "test")


def build(recipe: Recipe, version: str, installers: Installers, kit: Path) -> list[str]:
    """Returns the packages that the kit holds."""
    site = kit / "packages"
    installers.pip("install", "--no-compile", f"--target={site}", f"{recipe.package}=={version}", *recipe.companions)
    # The kit is read-only, so each attempt would compile anew, on the agent's clock. A file that does not compile
    # here is one that is never imported, as pip too assumes.
    subprocess.run([sys.executable, "-m", "compileall", "-qq", "-j2", "-x/tests/", site], check=False)
    distributions = list(importlib.metadata.distributions(path=[str(site)]))
    scripts = [script for found in distributions for script in found.entry_points.select(group="console_scripts")]
    entry = next((script for script in scripts if script.name == recipe.program), None)
    if entry is None:
        raise RefusedError(f"{recipe.package} {version} has no {recipe.program} program. Name another version.")
    start = kit / "start.py"
    start.write_text(
        f"import pkgutil, site, sys\nsite.addsitedir({in_sandbox(site, kit)!r})\n"
        f"sys.exit(pkgutil.resolve_name({f'{entry.module}:{entry.attr}'!r})())\n"
    )

    python = _copy_python(kit / "python")
    loader = _copy_libraries([python, *kit.rglob("*.so")], kit)
    # Options and not variables, which the agent's commands would inherit. -I keeps the task's PYTHONPATH out.
    interpreter = [in_sandbox(loader, kit), "--library-path", in_sandbox(loader.parent, kit)]
    interpreter += [in_sandbox(python, kit), "-I", "-B", "-X", "utf8"]
    write_launchers(kit, recipe, [*interpreter, in_sandbox(start, kit)], [*interpreter, "-c", "import ssl"])
    python_version = ".".join(map(str, sys.version_info[:3]))
    return [f"python@{python_version}", *(f"{found.name.lower()}@{found.version}" for found in distributions)]


def _copy_python(prefix: Path) -> Path:
    library = Path(sysconfig.get_path("stdlib"))
    shutil.copytree(library, prefix / "lib" / library.name, ignore=_NOT_NEEDED, ignore_dangling_symlinks=True)
    (prefix / "bin").mkdir()
    return Path(shutil.copy2(Path(sys.executable).resolve(), prefix / "bin" / library.name))


def _copy_libraries(binaries: list[Path], kit: Path) -> Path:
    """Copies the system's libraries that these need, and returns the loader."""
    # ldd fails if any one file is no library, and still lists the others.
    listing = subprocess.run(["ldd", *binaries], capture_output=True, text=True, check=False).stdout
    folder = kit / "lib"
    folder.mkdir()
    for library in map(Path, set(re.findall(r"(/\S+) \(0x", listing))):
        if not library.is_relative_to(kit):
            shutil.copy(library, folder)
    return next(folder.glob("ld-linux*"))
