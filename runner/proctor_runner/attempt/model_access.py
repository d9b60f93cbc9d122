"""Gives the agent its model for as long as it works, and accounts for what it used."""

import json
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Self

from proctor_api import atif
from proctor_api.failures import Findings
from proctor_api.plan import Plan, TryId
from proctor_api.records import Usage
from proctor_runner.agents import Access
from proctor_runner.attempt.pod import AttemptPod


class ModelAccess:
    def __init__(self, for_agent: Access) -> None:
        self.for_agent = for_agent

    @classmethod
    async def start(
        cls, plan: Plan, try_id: TryId, env: Mapping[str, str], on_first_answer: Callable[[], Awaitable[None]]
    ) -> Self:
        model = plan.variant_of(try_id.attempt).spec.model
        return cls(Access(direct_env=model.direct_env() if model else {}))

    def open_for_agent(self, pod: AttemptPod) -> None:
        pass

    async def close(self) -> None:
        pass

    async def finish(self, findings: Findings, trial_folder: Path) -> Findings:
        try:
            usage = atif.usage_of(json.loads((trial_folder / "agent/trajectory.json").read_bytes()))
        except (OSError, ValueError, RecursionError):
            return findings
        if usage == Usage():
            return findings
        measured = {"usage": usage, "usage_source": "Trajectory", "spend_usd": usage.cost_usd}
        return findings.model_copy(update={"measurements": findings.measurements.model_copy(update=measured)})
