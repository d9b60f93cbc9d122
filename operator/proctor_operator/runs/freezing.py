"""Gathers a run's suite and variants, and writes its plan once."""

import asyncio
from collections.abc import Awaitable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from proctor_api.clients.store import require, write_once
from proctor_api.ledger import layout
from proctor_api.plans.plan import Plan
from proctor_api.plans.prepared import PreparedSuite, Reply
from proctor_api.plans.variants import PlannedVariant, VariantReply, needs_job
from proctor_api.resources.kinds import SUITE, VARIANT, Kind
from proctor_api.resources.run import EvalRunSpec
from proctor_api.resources.suite import BenchmarkSuiteSpec
from proctor_api.resources.validation import Spec
from proctor_api.resources.variant import REFERENCE_AGENTS, AgentVariantSpec
from proctor_operator.pods import architectures
from proctor_operator.pods.common import pod_spec
from proctor_operator.preparing.preparation import Preparations, Question, about_suite, about_variant
from proctor_operator.reconciling.worker import Context
from proctor_operator.resource import Resource, run_id
from proctor_operator.runs.admission import admit
from proctor_operator.runs.planning import make_plan, unfit_judges, unpriced_models
from proctor_operator.states import Health, NotReadyError, StalledError, WaitingError


def _created_at(run: Resource[Any]) -> datetime:
    return datetime.fromisoformat(run.body["metadata"]["creationTimestamp"])


class Freezer:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._preparations = Preparations(context)

    async def freeze(self, run: Resource[EvalRunSpec]) -> Plan:
        """Raises NotReadyError until all that the run names is there and sound."""
        context, spec = self._context, run.spec
        suite = self._find(SUITE, spec.suite, run, "spec.suite")
        named = [self._find(VARIANT, name, run, f"spec.variants[{place}]") for place, name in enumerate(spec.variants)]
        # Oracle and nop leave no trajectory to review, so a suite check needs neither the judge nor its key.
        is_suite_check = all(variant.spec.agent.name in REFERENCE_AGENTS for variant in named)
        judges = [] if is_suite_check else self._judges(suite, run)
        needed = {variant.name: variant for variant in (*named, *judges)}
        for resource in (run, suite, *needed.values()):
            resource.check_as_applied()
        reply, *variant_replies = await _all_of(
            self._reply(about_suite(suite, context.settings), run),
            *(self._variant(item, run) for item in needed.values()),
        )
        prepared = await asyncio.to_thread(
            require, context.store, layout.prepared_suite(reply.suite_digest), PreparedSuite
        )

        def plan_with(variants: Sequence[PlannedVariant]) -> Plan:
            planned = dict(zip(needed, variants, strict=True))
            return make_plan(
                run_id(run),
                spec,
                prepared,
                [planned[name] for name in spec.variants],
                judges=[planned[judge.name] for judge in judges],
                pull_secrets=[secret.name for secret in suite.spec.image_pull_secrets],
                settings=context.settings,
                now=context.now(),
                verifier_prices=reply.verifier_prices,
            )

        known = {image: has for each in (reply, *variant_replies) for image, has in each.architectures.items()}
        draft, nodes = plan_with([each.variant for each in variant_replies]), await context.surroundings.nodes()
        architecture = architectures.for_run(draft, known, pod_spec(context.settings, spec.pod), nodes.items)
        variants = await _all_of(*(self._variant_for(architecture, item, run) for item in needed.values()))
        plan = plan_with(variants).model_copy(update={"architecture": architecture})
        if spec.budget and (unpriced := unpriced_models(plan)):
            message = (
                f"{run}: spec.budget needs a price for every model. Set one in {', '.join(unpriced)}; 0 is allowed."
            )
            raise StalledError("PriceMissing", message)
        await admit(context, run, plan)
        return await asyncio.to_thread(write_once, context.store, layout.plan(plan.run), plan)

    async def late_judges(self, plan: Plan, names: Sequence[str], run: Resource[EvalRunSpec]) -> list[PlannedVariant]:
        """Those of `names` that have been applied or edited since the plan was frozen."""
        frozen = {judge.name: judge.spec for judge in plan.judges}
        found = (self._context.directory.find(VARIANT, name) for name in names)
        new = [judge for judge in found if judge and judge.spec != frozen.get(judge.name)]
        judges: list[PlannedVariant] = await _all_of(
            *(self._variant_for(plan.architecture, judge, run) for judge in new)
        )
        if problems := unfit_judges(judges):
            raise StalledError("InvalidRun", f"{run}: {' '.join(problems)}")
        return judges

    def _judges(
        self, suite: Resource[BenchmarkSuiteSpec], run: Resource[EvalRunSpec]
    ) -> list[Resource[AgentVariantSpec]]:
        names = dict.fromkeys(benchmark.review.agent_variant for benchmark in suite.spec.benchmarks if benchmark.review)
        found = {name: self._context.directory.find(VARIANT, name) for name in names}
        if missing := [name for name, judge in found.items() if judge is None]:
            raise WaitingError(
                "JudgeNotFound",
                f"{run}: {suite} names the judge {', '.join(missing)}, and no such AgentVariant is in namespace "
                f"{run.namespace}. Apply it, and the run starts.",
            )
        return [judge for judge in found.values() if judge]

    def _find[S: Spec](self, kind: Kind[S], name: str, run: Resource[EvalRunSpec], field: str) -> Resource[S]:
        found = self._context.directory.find(kind, name)
        if found is None:
            raise WaitingError(
                f"{kind.name}NotFound",
                f"{run}: {field} names {kind.name} {name}, which is not in namespace {run.namespace}. "
                "Apply it, and the run starts.",
            )
        return found

    async def _variant(self, variant: Resource[AgentVariantSpec], run: Resource[EvalRunSpec]) -> VariantReply:
        if not needs_job(variant.spec):
            return VariantReply(variant=PlannedVariant.of(variant.name, variant.spec))
        return await self._reply(about_variant(variant, self._context.settings), run)

    async def _variant_for(
        self, architecture: str | None, variant: Resource[AgentVariantSpec], run: Resource[EvalRunSpec]
    ) -> PlannedVariant | None:
        """A kit is built for the node of its Job, which began before the images had decided the architecture."""
        planned = (await self._variant(variant, run)).variant
        if architecture is None or architectures.of_kit(planned) in (None, architecture):
            return planned
        question = replace(about_variant(variant, self._context.settings), architecture=architecture)
        return (await self._preparations.ask(question, run, architectures.steered(run.spec.pod, architecture))).variant

    async def _reply[R: Reply](self, question: Question[R], run: Resource[EvalRunSpec]) -> R:
        subject = question.subject
        if not (subject.is_now("Ready") or subject.is_now("Stalled")):
            # Its own Job is fetching the same, and may make ours needless.
            condition = subject.current_condition("Ready")
            raise WaitingError("Preparing", condition["message"] if condition else f"Preparing {subject}.")
        # Kubernetes rounds the time of creation down.
        asked_at = _created_at(run) + timedelta(seconds=1)
        if subject.is_now("Ready") and (reply := await self._preparations.subjects_reply(question, asked_at)):
            return reply
        try:
            return await self._preparations.ask(question, run, run.spec.pod)
        except WaitingError:
            # Its fault is shown at once, while our own Job finds out whether it has been mended since.
            if stall := subject.current_condition("Stalled"):
                raise StalledError(stall["reason"], stall["message"]) from None
            raise


async def _all_of(*steps: Awaitable[Any]) -> list[Any]:
    """Take every step, so that all Jobs run side by side. What needs a person is raised before what needs time."""
    results = await asyncio.gather(*steps, return_exceptions=True)
    errors = [result for result in results if isinstance(result, BaseException)]
    if errors:
        raise min(errors, key=lambda error: isinstance(error, NotReadyError) and error.state.health != Health.STALLED)
    return results
