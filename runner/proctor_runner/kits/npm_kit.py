"""A kit for an agent that is published on npm."""

import json
import shutil
from pathlib import Path

from proctor_api.errors import RefusedError
from proctor_runner.kits.installers import Installers
from proctor_runner.kits.launchers import TOOLS_FOLDER, in_sandbox, write_launchers
from proctor_runner.kits.recipes import NODE_WHEEL, NpmRecipe


def build(recipe: NpmRecipe, version: str, installers: Installers, kit: Path) -> list[str]:
    """Returns the packages that the kit holds."""
    installers.npm("install", f"--prefix={kit}", f"{recipe.package}@{version}", *recipe.companions)
    modules = kit / "node_modules"
    installed = json.loads((modules / ".package-lock.json").read_bytes())["packages"]
    packages = [f"{path.rpartition('node_modules/')[2]}@{entry.get('version')}" for path, entry in installed.items()]
    # These hold the registry's address, perhaps with a password.
    for record in (modules / ".package-lock.json", kit / "package-lock.json"):
        record.unlink(missing_ok=True)
    for ripgrep in modules.glob("@vscode/ripgrep-linux-*/bin/rg"):
        (kit / TOOLS_FOLDER).mkdir()
        ripgrep.rename(kit / TOOLS_FOLDER / "rg").chmod(0o755)

    if native := next((path for pattern in recipe.native for path in sorted(modules.glob(pattern))), None):
        program = in_sandbox(_keep_only_package_of(native, modules), kit)
        write_launchers(kit, recipe, [program], [program, "--version"])
        return packages
    script = in_sandbox(_script(recipe, version, modules), kit)
    node = in_sandbox(Path(shutil.copy(installers.node, kit)), kit)
    write_launchers(kit, recipe, [node, script], [node, "--version"])
    return [*packages, NODE_WHEEL.replace("==", "@")]


def _keep_only_package_of(program: Path, modules: Path) -> Path:
    """npm may fetch several builds for a platform, of hundreds of megabytes each."""
    parts = program.relative_to(modules).parts
    package = modules.joinpath(*parts[: 2 if parts[0].startswith("@") else 1])
    kept = package.rename(modules.with_name("agent")) / program.relative_to(package)
    kept.chmod(0o755)
    shutil.rmtree(modules)
    return kept


def _script(recipe: NpmRecipe, version: str, modules: Path) -> Path:
    folder = modules / recipe.package
    script = str(json.loads((folder / "package.json").read_bytes()).get("bin", {}).get(recipe.program, ""))
    if not script.endswith((".js", ".mjs", ".cjs")):
        # npm passes over a platform's package that it cannot download, as an optional one.
        raise RefusedError(
            f"{recipe.package}@{version} came with no {recipe.program} program for this platform. "
            "Check that the registry serves its optional packages, or name another version."
        )
    return folder / script
