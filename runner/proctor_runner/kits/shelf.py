"""The kits in the store: each is built once, and then found again."""

import platform
import re
from pathlib import Path

from proctor_api.base import digest_of
from proctor_api.clients.store import Store, read, write_once
from proctor_api.errors import RefusedError
from proctor_api.ledger import layout
from proctor_api.plans.variants import Kit
from proctor_api.resources.variant import LATEST
from proctor_runner.kits import archive, npm_kit, python_kit
from proctor_runner.kits.installers import Installers
from proctor_runner.kits.recipes import RECIPES, REVISION, NpmRecipe

SIZE_LIMIT = 2 << 30
# npm would read anything less as a range or a tag, whose meaning changes.
_EXACT_VERSION = re.compile(r"\d+\.\d+\.\d+[-+.0-9A-Za-z]*")


def exact_version(agent: str, version: str, installers: Installers) -> str:
    recipe = RECIPES[agent]
    if version == LATEST:
        latest = installers.latest_on_npm if isinstance(recipe, NpmRecipe) else installers.latest_on_pypi
        version = latest(recipe.package)
    if not _EXACT_VERSION.fullmatch(version):
        raise RefusedError(f"{version!r} is not an exact version. Give one such as 1.2.3, or {LATEST}.")
    return version


def kit_key(agent: str, version: str) -> str:
    return layout.kit(digest_of([agent, version, platform.machine(), REVISION]))


def kit_for(agent: str, version: str, store: Store, installers: Installers, work: Path) -> Kit:
    key = kit_key(agent, version)
    if found := read(store, key, Kit):
        if store.exists(layout.kit_archive(found.digest)):
            return found
        store.delete(key)

    folder, packed = work / "kit", work / "kit.tar.zst"
    folder.mkdir()
    recipe = RECIPES[agent]
    if isinstance(recipe, NpmRecipe):
        packages = npm_kit.build(recipe, version, installers, folder)
    else:
        packages = python_kit.build(recipe, version, installers, folder)
    size = sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())
    if size > SIZE_LIMIT:
        raise RefusedError(f"it takes {size >> 20} MiB, and a kit may take {SIZE_LIMIT >> 20}. Name another version.")
    kit = Kit(
        digest=archive.pack(folder, packed),
        unpacked_bytes=size,
        architecture=platform.machine(),
        revision=REVISION,
        packages=sorted(set(packages)),
    )
    store.upload(layout.kit_archive(kit.digest), packed)
    # If two Jobs built it at once, both go on with the first one's.
    return write_once(store, key, kit)
