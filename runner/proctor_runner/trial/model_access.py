"""Gives the agent and the verifier each its model, only while it works, and accounts for what they used."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from proctor_api.evidence import metering
from proctor_api.ledger.failures import NO_ANSWER, Fault, FaultKind, Findings
from proctor_api.ledger.records import AgentEnding, Measurements
from proctor_api.plans.plan import Plan, PlannedBenchmark
from proctor_api.plans.prices import PriceTable
from proctor_api.plans.variants import PlannedVariant
from proctor_api.resources.model import ModelProtocol, ModelSpec
from proctor_runner.agents import Access
from proctor_runner.gateway.purse import Purse
from proctor_runner.grading.rubrics import judge_error
from proctor_runner.harbor.trial import Clock
from proctor_runner.scrub import Scrubber
from proctor_runner.trial import agent_output, clock
from proctor_runner.trial.reported_usage import with_reported_usage

if TYPE_CHECKING:
    from proctor_runner.gateway.route import Route

_FAULT_KINDS = {"Configuration": FaultKind.MISCONFIGURED, "Provider": FaultKind.WORK_LOST}
_JUDGE_CHECK_SECONDS = 30


class Judge(NamedTuple):
    """The model that a verifier calls."""

    model: ModelSpec
    prices: PriceTable | None
    field: str  # where it is set

    @classmethod
    def of(cls, plan: Plan, benchmark: PlannedBenchmark) -> Self | None:
        if benchmark.verifier is None or benchmark.verifier.model is None:
            return None
        field = f"BenchmarkSuite {plan.suite}: spec.benchmarks[{plan.benchmarks.index(benchmark)}].verifier.model"
        return cls(benchmark.verifier.model, plan.verifier_prices.get(benchmark.name), field)


class ModelAccess:
    def __init__(
        self,
        variant: PlannedVariant,
        trial_folder: Path,
        judge: Judge | None = None,
        max_wait_seconds: int | None = None,
    ) -> None:
        self._max_wait_seconds = max_wait_seconds
        self._variant = variant
        self._folder = trial_folder
        self._route: Route | None = None
        self._judge = judge
        self._judge_route: Route | None = None
        self.other_secrets: list[str] = []  # scrubbed wherever the keys are
        self._gateway = AsyncExitStack()
        self.purse = Purse(lambda: sum(route.spend_usd or 0 for route in self._routes))
        self._judge_held: list[float] = []  # how long each turn of the verifier waited for the budget
        self.for_agent = Access(direct_env=variant.spec.model.direct_env() if variant.spec.model else {})

    async def start(self, env: Mapping[str, str], on_first_answer: Callable[[], object]) -> None:
        model = self._variant.spec.model
        if (model is None or model.direct) and self._judge is None:
            return
        # Imported late, since an attempt with no model need not pay for an HTTP server.
        from proctor_runner.gateway.server import Gateway
        from proctor_runner.gateway.upstream import Network

        self._folder.mkdir(parents=True, exist_ok=True)
        self._network = Network.from_env(env)
        gateway = Gateway(self._folder / metering.LOG_NAME, self._network, purse=self.purse)
        await self._gateway.enter_async_context(gateway)
        if self._judge:
            self._judge_route = gateway.add_route(metering.VERIFIER_ROUTE, self._judge.model, self._judge.prices)
        if model is None or model.direct:
            return
        self._route = gateway.add_route(
            metering.AGENT_ROUTE,
            model,
            self._variant.prices,
            cap_usd=self._variant.spec.max_cost_usd,
            on_first_success=on_first_answer,
        )
        self.for_agent = Access(base_url=self._route.base_url, api_key=self._route.api_key)

    @property
    def _routes(self) -> "list[Route]":
        return [route for route in (self._route, self._judge_route) if route]

    @property
    def has_gateway(self) -> bool:
        return bool(self._routes)

    @property
    def provider_waits(self) -> dict[str, float]:
        return {route.name: route.waits.seconds for route in self._routes}

    @property
    def secrets(self) -> list[str]:
        of_routes = [secret for route in self._routes for secret in route.secrets]
        return [*self.for_agent.direct_env.values(), *of_routes, *self.other_secrets]

    @property
    def agent_clock(self) -> Clock | None:
        return partial(clock.within, self._route.waits, self.purse, self._max_wait_seconds) if self._route else None

    @property
    def verifier_clock(self) -> Clock | None:
        route = self._judge_route
        return partial(clock.within, route.waits, self.purse, self._max_wait_seconds) if route else None

    @property
    def added_verifier_seconds(self) -> float:
        return self._judge_route.waits.added_seconds + sum(self._judge_held[-1:]) if self._judge_route else 0

    @property
    def provider_wait_seconds(self) -> float:
        return sum(self.provider_waits.values())

    def last_output(self) -> str:
        return agent_output.last_output(self._folder, Scrubber(self.secrets))

    def open_for_agent(self, *, web_access: bool) -> None:
        if self._route:
            self._route.open(web_access=web_access)

    async def close_for_agent(self) -> None:
        if self._route:
            await self._route.close()

    def provider_ended(self, ending: AgentEnding) -> bool:
        verdict = self._route.verdict(ending) if self._route else None
        return verdict is not None and verdict.kind in _FAULT_KINDS

    async def check_judge(self) -> list[Fault]:
        """A key can expire during a run, and then no agent should be paid for work that cannot be graded."""
        if self._judge is None:
            return []
        from proctor_runner.gateway.probe import check_model

        verdict = await check_model(self._judge.model, self._network, timeout_seconds=_JUDGE_CHECK_SECONDS)
        # An outage may well be over by the time that the agent is done.
        if verdict is None or verdict.kind != "Configuration":
            return []
        message = f"{self._judge.field}: {verdict.message}"
        return [Fault(kind=FaultKind.MISCONFIGURED, cause=verdict.cause, message=message)]

    @asynccontextmanager
    async def judge_opened(self, *, web_access: bool) -> AsyncIterator[Access]:
        route = self._judge_route
        if route is None or self._judge is None:
            yield Access()
            return
        # OpenAI's SDKs alone expect the version in the address.
        version = "/v1" if self._judge.model.effective_protocol == ModelProtocol.OPENAI else ""
        route.open(web_access=web_access)
        held_before = self.purse.waited_seconds
        try:
            yield Access(base_url=route.base_url + version, api_key=route.api_key)
        finally:
            await route.close()
            self._judge_held.append(self.purse.waited_seconds - held_before)

    @property
    def judge_requests(self) -> list[metering.Exchange]:
        return self._judge_route.log if self._judge_route else []

    def spend_so_far(self) -> Measurements:
        seen = Measurements()
        for route in self._routes:
            seen = _with_spend(seen, route)
        return seen

    async def finish(self, findings: Findings, *, is_unanswered: bool = False) -> Findings:
        """Shuts the gateway, and adds the usage and what the provider's answers say of the agent's end.

        `is_unanswered` is the Assignment's.
        """
        await self._gateway.aclose()
        seen, route = findings.measurements, self._route
        faults = findings.faults
        if route is None:
            seen = with_reported_usage(seen, self._folder, self._variant.spec.model)
        else:
            warnings = [*seen.warnings, *route.warnings()]
            # Requests that we cut off ourselves say nothing about the provider.
            verdict = route.verdict(seen.agent_ending) if seen.agent_ending else None
            if verdict and verdict.cause == NO_ANSWER:
                kind = FaultKind.MISCONFIGURED if is_unanswered else FaultKind.WORK_LOST
                message = f"{verdict.message} {agent_output.quoted(self.last_output())}"
                faults = [Fault(kind=kind, cause=NO_ANSWER, message=message), *faults]
            elif verdict and verdict.kind in _FAULT_KINDS:
                faults = [Fault(kind=_FAULT_KINDS[verdict.kind], cause=verdict.cause, message=verdict.message), *faults]
            elif verdict:
                warnings.append(verdict.message)
            measured = {
                "usage": route.usage(),
                "usage_source": "Gateway",
                "cost_parts": metering.cost_parts_of(route.log),
                "served_models": metering.served_models_of(route.log),
                "warnings": warnings,
            }
            seen = _with_spend(seen.model_copy(update=measured), route)
        seen = self._with_judge(self._without_waits(seen))
        if self.purse.fault:
            faults = [self.purse.fault, *faults]
        return findings.model_copy(update={"faults": faults, "measurements": seen})

    def _without_waits(self, seen: Measurements) -> Measurements:
        if not self.has_gateway:
            return seen
        waited, held, timing = self.provider_wait_seconds, self.purse.waited_seconds, seen.timing
        of_agent = (self._route.waits.seconds if self._route else 0) + held - sum(self._judge_held)
        less = {
            "agent_seconds": _less(timing.agent_seconds, of_agent),
            "task_seconds": _less(timing.task_seconds, waited + held),
            "provider_wait_seconds": round(waited, 3),
            "budget_wait_seconds": round(held, 3) or None,
        }
        return seen.model_copy(update={"timing": timing.model_copy(update=less)})

    def _with_judge(self, seen: Measurements) -> Measurements:
        """Its errors never become faults here, since those would run the agent again."""
        route = self._judge_route
        if route is None:
            return seen
        warnings = [*seen.warnings, *route.warnings()]
        if error := judge_error(route.log):
            warnings.append(error)
        seen = seen.model_copy(update={"verifier_usage": route.usage(), "warnings": warnings})
        # The judge's spend alone would pass for the attempt's, and the budget would miss the agent's.
        is_unknown = self._variant.spec.model is not None and seen.spend_usd is None
        return seen if is_unknown else _with_spend(seen, route)


def _less(seconds: float | None, waited: float) -> float | None:
    return seconds and round(max(0.0, seconds - waited), 3)


def _with_spend(seen: Measurements, route: "Route") -> Measurements:
    if route.spend_usd is None:
        return seen
    spend, stand_in = (seen.spend_usd or 0) + route.spend_usd, (seen.stand_in_usd or 0) + route.stand_in_usd
    return seen.model_copy(update={"spend_usd": spend, "stand_in_usd": stand_in or None})
