"""A variant as a plan freezes it, and what the operator and the kit Job say to each other about one."""

from collections.abc import Sequence
from typing import Any, Self

from pydantic import Field

from proctor_api.base import Document, Model, digest_of
from proctor_api.mount_paths import BUSYBOX, KIT_FOLDER
from proctor_api.plans.prepared import Reply
from proctor_api.plans.prices import PriceTable
from proctor_api.resources.model import ModelSpec
from proctor_api.resources.suite import ImageRewrite
from proctor_api.resources.variant import BUILT_IN_AGENTS, AgentVariantSpec

IMAGE_AGENT_FOLDER = "/agent"
# Why the copy failed. The command itself succeeds, so that the runner starts and can say whose fault it was.
COPY_PROBLEM_FILE = ".copy-problem"
# For the init container of a variant's own image. It needs nothing from that image but the folder.
COPY_AGENT_COMMAND = (
    BUSYBOX,
    "sh",
    "-c",
    f"cd {KIT_FOLDER} && umask 022 && {BUSYBOX} cp -dR {IMAGE_AGENT_FOLDER}/. . 2>{COPY_PROBLEM_FILE}"
    f" && {BUSYBOX} rm {COPY_PROBLEM_FILE} && {BUSYBOX} chmod -R a+rX ./*; exit 0",
)


class Kit(Document):
    """An agent, installed once and packed so that it runs from KIT_FOLDER in a task's image."""

    digest: str  # the SHA-256 of the archive
    unpacked_bytes: int
    architecture: str  # as `uname -m` prints it
    revision: int  # of Proctor's way of building and starting kits
    packages: list[str]  # all that was installed, as name@version, sorted


class FrozenFile(Model):
    path: str
    text: str
    executable: bool = False


class PlannedVariant(Model):
    name: str
    digest: str
    spec: AgentVariantSpec
    version: str | None = None  # still `latest` only for an agent that installs itself and was asked to
    harbor_version: str | None = None  # for the agents that one of Harbor's adapters drives
    kit: Kit | None = None
    image: str | None = None  # agent.image as repository@digest, after rewrites
    files: list[FrozenFile] = Field(default_factory=list)
    prices: PriceTable | None = None

    @classmethod
    def of(
        cls,
        name: str,
        spec: AgentVariantSpec,
        *,
        version: str | None = None,
        harbor_version: str | None = None,
        kit: Kit | None = None,
        image: str | None = None,
        files: Sequence[FrozenFile] = (),
        prices: PriceTable | None = None,
    ) -> Self:
        variant = cls(
            name=name,
            digest="",
            spec=spec,
            version=version,
            harbor_version=harbor_version,
            kit=kit,
            image=image,
            files=list(files),
            prices=prices,
        )
        return variant.model_copy(update={"digest": digest_of(variant.identity())})

    @property
    def is_unpriced(self) -> bool:
        """Whether its cost could not be counted. In direct mode the cost is what the trajectory says."""
        model = self.spec.model
        return bool(model and not model.direct and not (self.prices and self.prices.has_price(model.model_id)))

    def identity(self) -> dict[str, Any]:
        """All that can change the agent's behaviour, and nothing else.

        What is unset is left out, so that a release which adds a field changes nobody's digest.
        """
        spec = self.spec
        # Prices reach the agent only through a cap.
        prices = self.prices if spec.max_cost_usd else None
        parts = {
            "agent": _given(spec.agent, "version", "image", "image_pull_secrets"),
            "version": self.version,
            "harborVersion": self.harbor_version,
            # Not the archive's digest: the same packages, packed again, are the same agent.
            "kit": self.kit and {"revision": self.kit.revision, "packages": self.kit.packages},
            "image": self.image and self.image.rpartition("@")[2],
            "model": spec.model and _model_identity(spec.model),
            "env": spec.env,
            "files": {file.path: _given(file, "path") for file in self.files},
            "mcpServers": {server.name: _given(server, "name") for server in spec.mcp_servers},
            "allowedHosts": sorted(set(spec.allowed_hosts)),
            "maxCostUsd": spec.max_cost_usd,
            "prices": prices and _given(prices, "source", "as_of"),
        }
        return {name: part for name, part in parts.items() if part}


def _given(model: Model, *without: str) -> dict[str, Any]:
    return model.model_dump(mode="json", exclude_defaults=True, exclude=set(without))


def _model_identity(model: ModelSpec) -> dict[str, Any]:
    """Says which credentials there are, but not which Secrets hold them."""
    if model.direct:
        return {"name": model.name, "direct": sorted(variable.name for variable in model.direct.env)}
    return {
        "name": model.name,
        "baseUrl": model.effective_base_url,
        "protocol": model.effective_protocol.value,
        "headers": {header.name.lower(): header.value for header in model.headers},
    }


def needs_job(spec: AgentVariantSpec) -> bool:
    """False when `PlannedVariant.of(name, spec)` is all there is to freeze."""
    return bool(spec.agent.name not in BUILT_IN_AGENTS or spec.agent.image or spec.model or spec.files)


class VariantRequest(Document):
    """What the operator asks of a kit Job."""

    name: str
    spec: AgentVariantSpec
    image_rewrites: list[ImageRewrite] = Field(default_factory=list)  # the chart's
    insecure_registries: list[str] = Field(default_factory=list)


class VariantReply(Reply):
    variant: PlannedVariant | None = None
