"""Gives the agent its model for as long as it works, and accounts for what it used."""

import json
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from proctor_api import atif, metering
from proctor_api.failures import Fault, FaultKind, Findings
from proctor_api.records import Usage
from proctor_api.variants import PlannedVariant
from proctor_runner.agents import Access

if TYPE_CHECKING:
    from proctor_runner.gateway.route import Route

_TRAJECTORY = "agent/trajectory.json"
# Parsing takes many times a file's size, and a runner that runs out of memory would earn the agent a new try.
_TRAJECTORY_LIMIT_BYTES = 32 << 20
_FAULT_KINDS = {"Configuration": FaultKind.MISCONFIGURED, "Provider": FaultKind.WORK_LOST}


class ModelAccess:
    def __init__(self, variant: PlannedVariant, trial_folder: Path) -> None:
        self._variant = variant
        self._folder = trial_folder
        self._route: Route | None = None
        self._gateway = AsyncExitStack()
        self.for_agent = Access(direct_env=variant.spec.model.direct_env() if variant.spec.model else {})

    async def start(self, env: Mapping[str, str], on_first_answer: Callable[[], object]) -> None:
        model = self._variant.spec.model
        if model is None or model.direct:
            return
        # Imported late, since an attempt with no model need not pay for an HTTP server.
        from proctor_runner.gateway.server import Gateway
        from proctor_runner.gateway.upstream import Network

        self._folder.mkdir(parents=True, exist_ok=True)
        gateway = Gateway(self._folder / metering.LOG_NAME, Network.from_env(env))
        await self._gateway.enter_async_context(gateway)
        self._route = gateway.add_route(
            metering.AGENT_ROUTE,
            model,
            self._variant.prices,
            cap_usd=self._variant.spec.max_cost_usd,
            on_first_success=on_first_answer,
        )
        self.for_agent = Access(base_url=self._route.base_url, api_key=self._route.api_key)

    @property
    def secrets(self) -> list[str]:
        return self._route.secrets if self._route else list(self.for_agent.direct_env.values())

    def open_for_agent(self, *, web_access: bool) -> None:
        if self._route:
            self._route.open(web_access=web_access)

    async def close_for_agent(self) -> None:
        if self._route:
            await self._route.close()

    async def finish(self, findings: Findings) -> Findings:
        """Shuts the gateway, and adds the usage and what the provider's answers say of the agent's end."""
        await self._gateway.aclose()
        seen, route = findings.measurements, self._route
        faults = findings.faults
        if route is None:
            measured = self._reported_by_agent()
        else:
            warnings = [*seen.warnings, *route.warnings()]
            # Requests that we cut off ourselves say nothing about the provider.
            verdict = route.verdict(seen.agent_ending) if seen.agent_ending else None
            if verdict and verdict.kind in _FAULT_KINDS:
                faults = [Fault(kind=_FAULT_KINDS[verdict.kind], cause=verdict.cause, message=verdict.message), *faults]
            elif verdict:
                warnings.append(verdict.message)
            spend = metering.known_spend(route.log)
            measured = {"usage": route.usage(), "usage_source": "Gateway", "spend_usd": spend, "warnings": warnings}
        return findings.model_copy(update={"faults": faults, "measurements": seen.model_copy(update=measured)})

    def _reported_by_agent(self) -> dict[str, Any]:
        try:
            with (self._folder / _TRAJECTORY).open("rb") as file:
                usage = atif.usage_of(json.loads(file.read(_TRAJECTORY_LIMIT_BYTES)))
        except (OSError, ValueError, RecursionError):
            return {}
        return {} if usage == Usage() else {"usage": usage, "usage_source": "Trajectory", "spend_usd": usage.cost_usd}
