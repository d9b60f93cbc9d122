"""The chart's values, as the operator receives them."""

import os
from typing import Any, Self

from pydantic import Field, ValidationError

from proctor_api.base import Model
from proctor_api.clients.store import StoreSettings
from proctor_api.errors import ProctorError, describe_invalid
from proctor_api.plans.sandboxes import SandboxSettings, WallSettings
from proctor_api.resources.run import PodSettings
from proctor_api.resources.suite import ImageRewrite


class BuildSettings(Model):
    repository: str = ""
    secret_name: str = ""
    parallelism: int = Field(default=3, ge=1)
    sys_admin: bool = False
    wall: bool = True
    resources: dict[str, Any] = Field(default_factory=dict)
    pod: PodSettings = Field(default_factory=PodSettings)


class StoreIdentity(Model):
    role_arn: str
    audience: str
    sts_endpoint: str = ""


class Settings(Model):
    namespace: str
    # Served instead of `namespace`, if there are any.
    watch_namespaces: list[str] = Field(default_factory=list)
    image: str
    store: StoreSettings
    store_secret: str = ""
    store_identity: StoreIdentity | None = None
    runner_service_account: str
    scorer_service_account: str
    image_pull_secrets: list[str] = Field(default_factory=list)
    image_rewrites: list[ImageRewrite] = Field(default_factory=list)
    insecure_registries: list[str] = Field(default_factory=list)
    builds: BuildSettings = Field(default_factory=BuildSettings)
    read_nodes: bool = False
    wall: WallSettings = Field(default_factory=WallSettings)
    sandbox: SandboxSettings = Field(default_factory=SandboxSettings)
    pod_defaults: PodSettings = Field(default_factory=PodSettings)
    runner_resources: dict[str, Any] = Field(default_factory=dict)
    job_resources: dict[str, Any] = Field(default_factory=dict)
    # Proxies and package indexes, for our own containers. A sandbox sees only what `sandbox` passes on.
    env: dict[str, str] = Field(default_factory=dict)
    ca_config_map: str = ""

    def for_each_namespace(self) -> list[Self]:
        served = dict.fromkeys(self.watch_namespaces or [self.namespace])
        return [self.model_copy(update={"namespace": namespace}) for namespace in served]

    def with_pod_defaults(self, own: PodSettings) -> PodSettings:
        """Maps are merged and lists are joined. Wherever both have a value, `own` wins."""
        merged = {}
        for name, default in self.pod_defaults:
            value = getattr(own, name)
            if name in ("node_selector", "labels", "annotations"):
                merged[name] = default | value
            elif isinstance(default, list):
                merged[name] = [*value, *(item for item in default if item not in value)]
            else:
                merged[name] = default if value is None else value
        return own.model_copy(update=merged)

    @classmethod
    def from_env(cls) -> Self:
        try:
            return cls.model_validate_json(os.environ.get("PROCTOR_SETTINGS", "{}"))
        except ValidationError as error:
            problems = "; ".join(describe_invalid(error))
            raise ProctorError(f"The chart's values are invalid ({problems}). Correct them and upgrade.") from None
