"""Has a suite or a variant checked and pinned by a Job, which the operator asks through the store."""

import asyncio
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from proctor_api.base import Document, digest_of
from proctor_api.clients.kube import Json
from proctor_api.clients.store import read, require
from proctor_api.ledger import layout
from proctor_api.mount_paths import CONFIG_MAPS_FOLDER, PULL_SECRETS_FOLDER, SECRETS_FOLDER
from proctor_api.plans.builds import BuildOrder
from proctor_api.plans.prepared import Reply, SuiteReply, SuiteRequest
from proctor_api.plans.variants import VariantReply, VariantRequest
from proctor_api.resources.run import PodSettings
from proctor_api.resources.suite import BenchmarkSuiteSpec
from proctor_api.resources.variant import AgentVariantSpec
from proctor_operator.pods.common import Mounts, child_name
from proctor_operator.pods.job import build_job
from proctor_operator.preparing import pull_secrets
from proctor_operator.preparing.builds import Builds
from proctor_operator.reconciling.jobs import JobDriver
from proctor_operator.reconciling.worker import Context
from proctor_operator.resource import Resource
from proctor_operator.settings import Settings
from proctor_operator.states import StalledError, WaitingError, timestamp

_PROBLEMS_SHOWN = 8
_SHORTEST_WAIT_SECONDS = 10


@dataclass(frozen=True)
class Question[R: Reply]:
    subject: Resource[Any]
    command: str
    role: str
    request: Document
    reply: type[R]
    secrets: list[str]
    pull_secrets: list[str]
    config_maps: list[str]
    architecture: str | None = None  # of the node that must answer

    def key_for(self, asker: Resource[Any]) -> str:
        """Each asker has its own, so that a run never takes an old answer about a branch or a tag."""
        asked = [asker.uid, self.subject.uid, self.subject.generation, self.request.to_json_data()]
        return digest_of([*asked, self.architecture] if self.architecture else asked)


def about_suite(suite: Resource[BenchmarkSuiteSpec], settings: Settings) -> Question[SuiteReply]:
    spec = suite.spec
    request = SuiteRequest(
        spec=spec,
        image_rewrites=settings.image_rewrites,
        insecure_registries=settings.insecure_registries,
        build_repository=settings.builds.repository,
        build_secret=settings.builds.secret_name,
        own_image=settings.image,
    )
    pulling = [secret.name for secret in spec.image_pull_secrets]
    secrets, config_maps = spec.secret_names(), spec.config_map_names()
    return Question(suite, "suite", "prepare", request, SuiteReply, secrets, pulling, config_maps)


def about_variant(variant: Resource[AgentVariantSpec], settings: Settings) -> Question[VariantReply]:
    spec = variant.spec
    request = VariantRequest(
        name=variant.name,
        spec=spec,
        image_rewrites=settings.image_rewrites,
        insecure_registries=settings.insecure_registries,
    )
    pulling = [secret.name for secret in spec.agent.image_pull_secrets]
    return Question(variant, "variant", "kit", request, VariantReply, [], pulling, spec.config_map_names())


class Preparations:
    """The Jobs of one asker, at most one for each subject, and their good replies."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._drivers: dict[str, JobDriver] = {}
        self._replies: dict[str, Any] = {}
        self._waits: dict[str, tuple[datetime, str]] = {}
        self._builds = Builds(context)  # an asker has only one suite

    async def subjects_reply[R: Reply](self, question: Question[R], asked_at: datetime) -> R | None:
        """The reply that the subject itself got, if it is as good as one to a question asked at that time."""
        key = question.key_for(question.subject)
        if key not in self._replies:
            self._replies[key] = await asyncio.to_thread(
                read, self._context.store, layout.job_reply(key), question.reply
            )
        reply: R | None = self._replies[key]
        if reply is None or reply.problems or reply.wait:
            return None
        return reply if reply.reproducible or (reply.begun_at and reply.begun_at >= asked_at) else None

    async def ask[R: Reply](self, question: Question[R], asker: Resource[Any], steering: PodSettings) -> R:
        """Raises NotReadyError until there is a reply with no problems."""
        key = question.key_for(asker)
        while key not in self._replies:
            self._wait_for_registry(question, key)
            answer = await self._run_job(question, asker, steering, key)
            if answer.wait:
                until = self._context.now() + timedelta(seconds=max(answer.wait.seconds, _SHORTEST_WAIT_SECONDS))
                self._waits[key] = (until, answer.wait.message)
                del self._drivers[str(question.subject)]
            elif _orders_in(answer):
                # They are built now, so the next Job can pin them. Earlier failures no longer hold for it.
                del self._drivers[str(question.subject)]
            else:
                self._replies[key] = answer
        reply: R = self._replies[key]
        return reply

    def _wait_for_registry(self, question: Question[Any], key: str) -> None:
        until, message = self._waits.get(key, (None, ""))
        if until and self._context.now() < until:
            raise WaitingError("RegistryRateLimited", f"{question.subject}: {message} Going on at {timestamp(until)}.")

    async def _run_job[R: Reply](
        self, question: Question[R], asker: Resource[Any], steering: PodSettings, key: str
    ) -> R:
        driver = await self._driver(question, asker, key)
        return await driver.finish(
            lambda: self._build(question, asker, steering, driver.name, key),
            lambda: self._collect(question, asker, steering, key),
        )

    async def _driver(self, question: Question[Any], asker: Resource[Any], key: str) -> JobDriver:
        name, subject = child_name(f"{question.role}-{asker.name}", key), str(question.subject)
        driver = self._drivers.get(subject)
        if driver is None or driver.name != name:
            if driver:
                await driver.abandon()
            driver = self._drivers[subject] = JobDriver(self._context, name, "Preparing", f"Preparing {subject}")
        return driver

    async def _build(
        self, question: Question[Any], asker: Resource[Any], steering: PodSettings, name: str, key: str
    ) -> Json:
        await asyncio.to_thread(self._context.store.put, layout.job_request(key), question.request.encode())
        mounts = Mounts()
        mounts.add_secrets(question.secrets, SECRETS_FOLDER)
        # A kit Job with no image to pin installs a third party's package, which must find no login.
        if not isinstance(question.request, VariantRequest) or question.request.spec.agent.image:
            pulling = await pull_secrets.of_nodes(self._context, steering, question.pull_secrets)
            mounts.add_secrets(pulling, PULL_SECRETS_FOLDER)
        for config_map in question.config_maps:
            mounts.add_config_map(config_map, f"{CONFIG_MAPS_FOLDER}/{config_map}")
        command = ["proctor_runner", question.command, key]
        return build_job(
            name, question.role, command, owner=asker, settings=self._context.settings, steering=steering, mounts=mounts
        )

    async def _collect[R: Reply](
        self, question: Question[R], asker: Resource[Any], steering: PodSettings, key: str
    ) -> R:
        store = self._context.store
        reply = await asyncio.to_thread(require, store, layout.job_reply(key), question.reply)
        if reply.problems:
            message = f"{question.subject}: {' '.join(reply.problems[:_PROBLEMS_SHOWN])}"
            if len(reply.problems) > _PROBLEMS_SHOWN:
                message = f"{len(reply.problems)} problems, all in {store.url(layout.job_reply(key))}. {message}"
            raise StalledError(f"Invalid{question.command.title()}", message)
        if orders := _orders_in(reply):
            pulling = await pull_secrets.of_nodes(self._context, steering, question.pull_secrets)
            await self._builds.finish(orders, pulling, subject=str(question.subject), owner=asker)
        return reply


def _orders_in(reply: Reply) -> list[BuildOrder]:
    return reply.builds if isinstance(reply, SuiteReply) else []
