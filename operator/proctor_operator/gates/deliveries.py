"""Has a verdict posted by a Job of its own, which alone can read the webhook's Secrets and holds nothing up."""

import asyncio
from datetime import datetime, timedelta

from proctor_api.base import digest_of
from proctor_api.clients.kube import Json
from proctor_api.errors import ProctorError, shorten
from proctor_api.ledger import layout
from proctor_api.mount_paths import SECRETS_FOLDER
from proctor_api.resources.gates import DeliveryState, DeliveryStatus, GateStatus, Webhook
from proctor_api.resources.run import EvalRunSpec
from proctor_api.results.series import Delivery
from proctor_operator.pods.common import Mounts, child_name
from proctor_operator.pods.job import build_job
from proctor_operator.reconciling.jobs import JobDriver
from proctor_operator.reconciling.worker import Worker
from proctor_operator.resource import run_id
from proctor_operator.states import StalledError, WaitingError

PATIENCE = timedelta(hours=6)
_ID_LENGTH = 32
_MESSAGE_LIMIT = 1000
_OVER = (DeliveryState.DELIVERED, DeliveryState.GIVEN_UP)


class Deliveries:
    def __init__(self, worker: Worker[EvalRunSpec]) -> None:
        self._worker = worker
        self._driver: JobDriver | None = None
        stored = worker.status.get("webhook")
        # Kept here too, so that a status write which fails sends nothing twice.
        self._last = DeliveryStatus.model_validate(stored) if stored else None

    async def advance(self, gate: GateStatus, webhook: Webhook | None, *, is_new: bool) -> DeliveryStatus | None:
        """Never raises for the webhook's sake."""
        last, wanted = self._last, digest_of([self._worker.resource.uid, gate.to_json_data()])[:_ID_LENGTH]
        if last and last.id == wanted and last.state in _OVER:
            return last
        if webhook is None or gate.verdict not in webhook.verdicts:
            await self._abandon()
            self._last = None
        elif is_new:
            # The Job comes with the next pass, when the run has ended and whoever is told can read its status.
            self._worker.wake_within(0)
            self._last = DeliveryStatus(id=wanted, state=DeliveryState.SENDING, message="")
        else:
            self._last = await self._try(wanted, gate, webhook)
            if self._last.message and self._last.state != (last and last.state):
                await self._worker.emit(f"Webhook{self._last.state}", self._last.message, is_warning=True)
        return self._last

    async def _try(self, delivery_id: str, gate: GateStatus, webhook: Webhook) -> DeliveryStatus:
        context = self._worker.context
        # An edited webhook has a Job of its own, at once.
        key = digest_of([delivery_id, webhook.to_json_data()])
        name = child_name(f"webhook-{self._worker.resource.name}", key)
        state, message = DeliveryState.DELIVERED, ""
        try:
            if self._driver is None or self._driver.name != name:
                await self._abandon()
                self._driver = JobDriver(context, name, "Sending", "Sending")
            await self._driver.finish(lambda: self._build(name, key, delivery_id, gate, webhook), _nothing)
        except WaitingError:
            return self._last or DeliveryStatus(id=delivery_id, state=DeliveryState.SENDING, message="")
        except (StalledError, ProctorError) as error:
            state, message = DeliveryState.RETRYING, str(error)
            if context.now() - datetime.fromisoformat(self._worker.status["finishedAt"]) > PATIENCE:
                await self._abandon()
                state, message = DeliveryState.GIVEN_UP, message.replace(", and will be run again", "")
        return DeliveryStatus(id=delivery_id, state=state, message=shorten(message, _MESSAGE_LIMIT))

    async def _abandon(self) -> None:
        if self._driver:
            await self._driver.abandon()
            self._driver = None

    async def _build(self, name: str, key: str, delivery_id: str, gate: GateStatus, webhook: Webhook) -> Json:
        context, run, status = self._worker.context, self._worker.resource, self._worker.status
        request = Delivery(
            id=delivery_id,
            webhook=webhook,
            run=run_id(run),
            series=run.spec.series,
            evidence=status.get("evidence"),
            index_summary=status.get("indexSummary"),
            gate=gate,
        )
        await asyncio.to_thread(context.store.put, layout.job_request(key), request.encode())
        mounts = Mounts()
        mounts.add_secrets(webhook.secret_names(), SECRETS_FOLDER)
        command = ["proctor_scorer.gates.webhook", key]
        return build_job(
            name, "webhook", command, owner=run, settings=context.settings, steering=run.spec.pod, mounts=mounts
        )


async def _nothing() -> None:
    """The Job's success is all that there is to collect."""
