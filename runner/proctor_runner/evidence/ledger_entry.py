"""A try's writes to the ledger, in their order: the claim, the findings, the evidence, the record."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from proctor_api.base import Document
from proctor_api.clients.store import Store, StoreError, read, write_once
from proctor_api.errors import shorten
from proctor_api.ledger import layout
from proctor_api.ledger.failures import MESSAGE_LIMIT, Findings, record_of, runner_can_decide
from proctor_api.ledger.records import Claim, PodId
from proctor_api.ledger.under_way import Allowance, Interim
from proctor_api.plans.plan import Plan, WorkId
from proctor_runner.evidence import uploads
from proctor_runner.scrub import Scrubber

# Before the claim nothing is at stake, and a Pod that cannot reach the store should say so soon.
PATIENCE_BEFORE_CLAIM_SECONDS = 45
_LONGEST_PAUSE_SECONDS = 15
_VERSION_LIMIT = 100

logger = logging.getLogger(__name__)


async def persistently[T](call: Callable[[], T], patience_seconds: float | None = None) -> T:
    """Repeat a call to the store until it works. With no patience given, only the Pod's deadline ends that."""
    started, pause = time.monotonic(), 0.5
    while True:
        try:
            return await asyncio.to_thread(call)
        except StoreError as error:
            if patience_seconds is not None and time.monotonic() - started > patience_seconds:
                raise
            logger.warning("%s Trying again in %g s.", error, pause)
        await asyncio.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)


def _scrubbed(findings: Findings, scrubber: Scrubber) -> Findings:
    """Messages may quote the sandbox, whose text need not even be valid."""

    def clean(text: str) -> str:
        return shorten(scrubber.text(text), MESSAGE_LIMIT).encode(errors="replace").decode()

    seen = findings.measurements
    faults = [fault.model_copy(update={"message": clean(fault.message)}) for fault in findings.faults]
    texts: dict[str, object] = {
        "warnings": list(map(clean, seen.warnings)),
        "rewards": {clean(name): value for name, value in seen.rewards.items()},
    }
    if seen.judgement:
        texts["judgement"] = seen.judgement.model_copy(update={"explanation": clean(seen.judgement.explanation)})
    if seen.conduct and seen.conduct.tool_version:
        version = shorten(clean(seen.conduct.tool_version), _VERSION_LIMIT)
        texts["conduct"] = seen.conduct.model_copy(update={"tool_version": version})
    return findings.model_copy(update={"faults": faults, "measurements": seen.model_copy(update=texts)})


class LedgerEntry:
    def __init__(self, store: Store, plan: Plan, try_id: WorkId, pod: PodId) -> None:
        self._store = store
        self._plan = plan
        self._try_id = try_id
        self._pod = pod

    async def claim(self) -> bool:
        """Whether the try is this Pod's to run."""

        def claim() -> bool:
            ours = Claim(pod=self._pod, claimed_at=datetime.now(UTC))
            standing = write_once(self._store, layout.claim(self._plan.run, self._try_id), ours)
            # The operator ends a try that never started without claiming it.
            is_over = self._store.exists(layout.record(self._plan.run, self._try_id))
            return standing.pod.uid == self._pod.uid and not is_over

        return await persistently(claim, PATIENCE_BEFORE_CLAIM_SECONDS)

    def note_first_answer(self) -> None:
        key = layout.first_answer(self._plan.run, self._try_id)
        self._noting = asyncio.create_task(self._put(key, Document()))

    async def note_interim(self, interim: Interim) -> None:
        """It has a key of its own, so that a late write cannot replace the findings."""
        await self._put(layout.spend_so_far(self._plan.run, self._try_id), interim)

    async def allowance(self, number: int) -> Allowance | None:
        key = layout.allowance(self._plan.run, self._try_id, number)
        return await persistently(lambda: read(self._store, key, Allowance))

    async def close(self, findings: Findings, trial_folder: Path, secrets: Sequence[str]) -> None:
        run, try_id = self._plan.run, self._try_id
        scrubber = Scrubber([*secrets, *self._store.secrets])
        findings = _scrubbed(findings, scrubber)
        await self._put(layout.findings(run, try_id), findings)

        await asyncio.to_thread(scrubber.folder, trial_folder)
        remainder = trial_folder.with_name("remainder.tar.gz")
        files = await asyncio.to_thread(uploads.split, trial_folder, layout.trial_folder(run, try_id), remainder)
        if remainder.exists():
            files[layout.trial_remainder(run, try_id)] = remainder
        await asyncio.gather(*(persistently(partial(self._store.upload, key, path)) for key, path in files.items()))

        findings = findings.model_copy(update={"evidence_complete": True})
        if runner_can_decide(findings):
            record = record_of(self._plan, try_id, findings, pod=self._pod, written_by="Runner", now=datetime.now(UTC))
            await persistently(lambda: self._store.create(layout.record(run, try_id), record.encode()))
            logger.info("%s, reward %s. %s", record.outcome, record.reward, record.message)
        else:
            await self._put(layout.findings(run, try_id), findings)
            logger.info("The try was cut short. The operator will write its record.")

    async def _put(self, key: str, document: Document) -> None:
        await persistently(lambda: self._store.put(key, document.encode()))
