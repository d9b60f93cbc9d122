"""The workers of BenchmarkSuites and AgentVariants, which find their faults before any run depends on them."""

from abc import abstractmethod
from typing import override

from proctor_api.plans.variants import PlannedVariant, needs_job
from proctor_api.resources.run import PodSettings
from proctor_api.resources.suite import BenchmarkSuiteSpec
from proctor_api.resources.validation import Spec
from proctor_api.resources.variant import AgentVariantSpec
from proctor_operator.preparing.preparation import Preparations, about_suite, about_variant
from proctor_operator.reconciling.worker import Context, Worker
from proctor_operator.resource import Resource
from proctor_operator.states import Health, State


class _Check[S: Spec](Worker[S]):
    def __init__(self, context: Context, resource: Resource[S]) -> None:
        super().__init__(context, resource)
        self.preparations = Preparations(context)

    @abstractmethod
    async def check(self, resource: Resource[S]) -> State: ...

    @override
    async def reconcile(self) -> State | None:
        if self.resource.is_deleted or self.resource.is_now("Ready"):
            return None
        self.resource.check_as_applied()
        return await self.check(self.resource)


class SuiteWorker(_Check[BenchmarkSuiteSpec]):
    @override
    async def check(self, resource: Resource[BenchmarkSuiteSpec]) -> State:
        reply = await self.preparations.ask(about_suite(resource, self.context.settings), resource, PodSettings())
        fields = {"tasks": reply.tasks, "digest": reply.suite_digest}
        return State(Health.READY, "Prepared", "Every task passed the checks.", fields)


class VariantWorker(_Check[AgentVariantSpec]):
    @override
    async def check(self, resource: Resource[AgentVariantSpec]) -> State:
        variant = PlannedVariant.of(resource.name, resource.spec)
        if needs_job(resource.spec):
            question = about_variant(resource, self.context.settings)
            variant = (await self.preparations.ask(question, resource, PodSettings())).variant or variant
        fields = {"digest": variant.digest, "version": variant.version}
        return State(Health.READY, "Prepared", "The agent is ready to run.", fields)
