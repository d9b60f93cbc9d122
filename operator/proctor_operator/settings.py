"""The chart's values, as the operator receives them."""

import os
from typing import Any, Self

from pydantic import Field, ValidationError

from proctor_api.base import Model
from proctor_api.errors import ProctorError, describe_invalid
from proctor_api.plan import WallSettings
from proctor_api.resources.run import PodSettings
from proctor_api.resources.suite import ImageRewrite
from proctor_api.sandboxes import SandboxSettings
from proctor_api.store import StoreSettings


class BuildSettings(Model):
    repository: str = ""
    secret_name: str = ""
    parallelism: int = Field(default=3, ge=1)
    sys_admin: bool = False
    resources: dict[str, Any] = Field(default_factory=dict)
    pod: PodSettings = Field(default_factory=PodSettings)


class Settings(Model):
    namespace: str
    image: str
    store: StoreSettings
    store_secret: str = ""
    runner_service_account: str
    scorer_service_account: str
    image_pull_secrets: list[str] = Field(default_factory=list)
    image_rewrites: list[ImageRewrite] = Field(default_factory=list)
    insecure_registries: list[str] = Field(default_factory=list)
    builds: BuildSettings = Field(default_factory=BuildSettings)
    wall: WallSettings = Field(default_factory=WallSettings)
    sandbox: SandboxSettings = Field(default_factory=SandboxSettings)
    runner_resources: dict[str, Any] = Field(default_factory=dict)
    job_resources: dict[str, Any] = Field(default_factory=dict)
    # Proxies and package indexes, for our own containers. A sandbox sees only what `sandbox` passes on.
    env: dict[str, str] = Field(default_factory=dict)
    ca_config_map: str = ""

    @classmethod
    def from_env(cls) -> Self:
        try:
            return cls.model_validate_json(os.environ.get("PROCTOR_SETTINGS", "{}"))
        except ValidationError as error:
            problems = "; ".join(describe_invalid(error))
            raise ProctorError(f"The chart's values are invalid ({problems}). Correct them and upgrade.") from None
