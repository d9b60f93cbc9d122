"""The kit Job's work: from a variant's spec to a PlannedVariant, or to everything that is wrong with it."""

import importlib.metadata
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from proctor_api.clients.store import Store
from proctor_api.errors import ProctorError, RefusedError, noted
from proctor_api.mount_paths import CONFIG_MAPS_FOLDER, PULL_SECRETS_FOLDER
from proctor_api.plans.prices import PriceTable
from proctor_api.plans.variants import FrozenFile, Kit, PlannedVariant, VariantReply, VariantRequest
from proctor_api.resources.variant import BUILT_IN_AGENTS, IN_HOUSE_AGENTS, LATEST, AgentVariantSpec
from proctor_runner.agents.adapters import adapter_of
from proctor_runner.agents.config import check_agent
from proctor_runner.gateway.price_list import freeze_prices
from proctor_runner.harbor.agents import BaseInstalledAgent
from proctor_runner.images import pull_secrets, references
from proctor_runner.images.registries import Registries, Resolved
from proctor_runner.kits import shelf
from proctor_runner.kits.installers import Installers
from proctor_runner.kits.recipes import RECIPES

# Every attempt reads the whole plan, which holds them.
FILES_LIMIT = 1 << 20


def prepare_variant(
    request: VariantRequest,
    store: Store,
    *,
    config_maps: Path = CONFIG_MAPS_FOLDER,
    pull_folder: Path = PULL_SECRETS_FOLDER,
) -> VariantReply:
    spec, problems = request.spec, list[str]()
    files = _read_files(spec, config_maps, problems)
    # A setting may name one of the files, and would be blamed for its absence.
    if not problems:
        problems += agent_problems(PlannedVariant.of(request.name, spec, files=files, version=spec.agent.version))
    prices = image = kit = None
    with noted(problems):
        prices = _prices(spec)
    version = spec.agent.version
    with tempfile.TemporaryDirectory(prefix="proctor-") as work:
        with noted(problems, "spec.agent.image: "):
            image = _resolved_image(request, pull_folder, store)
        # Last, since it alone takes long.
        if spec.agent.name in RECIPES and not problems:
            with noted(problems, "spec.agent.version: "):
                version, kit = _install(spec, store, Path(work))
    if problems:
        return VariantReply(problems=problems)

    harbor_version = None if spec.agent.name in BUILT_IN_AGENTS else importlib.metadata.version("harbor")
    variant = PlannedVariant.of(
        request.name,
        spec,
        version=version,
        harbor_version=harbor_version,
        kit=kit,
        image=image.pinned if image else None,
        files=files,
        prices=prices,
    )
    # Each of the five has a model, and a model has today's prices.
    looked_up = spec.model or spec.files or (spec.agent.image and "@" not in spec.agent.image)
    architectures = {image.pinned: list(image.architectures)} if image and image.architectures else {}
    return VariantReply(variant=variant, architectures=architectures, reproducible=not looked_up)


def _read_files(spec: AgentVariantSpec, config_maps: Path, problems: list[str]) -> list[FrozenFile]:
    files = []
    for index, file in enumerate(spec.files):
        source = file.config_map_key_ref
        field = f'spec.files[{index}].configMapKeyRef: key {source.key} of ConfigMap "{source.name}"'
        try:
            text = (config_maps / source.name / source.key).read_bytes().decode()
            files.append(FrozenFile(path=file.path, text=text, executable=file.executable))
        except OSError:
            problems.append(f"{field} is missing. Create it.")
        except UnicodeDecodeError:
            problems.append(f"{field} is not text. Save it as UTF-8.")
    if (size := sum(len(file.text.encode()) for file in files)) > FILES_LIMIT:
        problems.append(f"spec.files: they hold {size} bytes, and the limit is {FILES_LIMIT}. Shorten or remove some.")
    return files


def agent_problems(variant: PlannedVariant) -> list[str]:
    agent = variant.spec.agent
    # Its class is in its image, which only an attempt has.
    if agent.import_path:
        return []
    try:
        if agent.name not in (*RECIPES, *IN_HOUSE_AGENTS):
            _check_version(variant, installs_itself=issubclass(adapter_of(agent), BaseInstalledAgent))
        check_agent(variant)
    except ProctorError as error:
        return [str(error)]
    return []


def _check_version(variant: PlannedVariant, installs_itself: bool) -> None:
    name = variant.spec.agent.name
    if installs_itself and variant.version is None:
        raise RefusedError(
            f"spec.agent.version: each attempt installs {name} anew, so Proctor cannot freeze its version. "
            f"Give an exact one, or {LATEST} to accept that attempts may differ."
        )
    if not installs_itself and variant.version is not None:
        raise RefusedError(f"spec.agent.version: {name} is part of Harbor, and has no version to choose. Remove it.")


def _prices(spec: AgentVariantSpec) -> PriceTable | None:
    if spec.model is None:
        return None
    prices = freeze_prices(spec.model, datetime.now(UTC))
    if spec.max_cost_usd and not prices.has_price(spec.model.model_id):
        raise RefusedError(f"spec.maxCostUsd: {spec.model.name} has no list price. Give spec.model.price.")
    return prices


def _resolved_image(request: VariantRequest, pull_folder: Path, store: Store) -> Resolved | None:
    agent = request.spec.agent
    if agent.image is None:
        return None
    reference = references.rewrite(agent.image, request.image_rewrites)
    logins = pull_secrets.read_all(pull_folder, [secret.name for secret in agent.image_pull_secrets])
    with Registries(logins, request.insecure_registries, store) as registries:
        try:
            return registries.resolve(reference)
        except RefusedError as error:
            raise RefusedError(f"{reference}: {error}") from None


def _install(spec: AgentVariantSpec, store: Store, work: Path) -> tuple[str, Kit]:
    installers = Installers(work)
    version = shelf.exact_version(spec.agent.name, spec.agent.version or LATEST, installers)
    return version, shelf.kit_for(spec.agent.name, version, store, installers, work)
