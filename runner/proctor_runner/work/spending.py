"""While a Pod works: tells the operator what it spends, and learns how much it may."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count

from proctor_api.ledger.under_way import Allowance, Interim
from proctor_api.pods.pod_layout import Assignment
from proctor_runner.evidence.ledger_entry import LedgerEntry
from proctor_runner.trial.model_access import ModelAccess

NOTE_SECONDS = 1.0
# With room left, a Pod looks only so often, for a budget that was lowered or added.
_NOTES_PER_LOOK = 5
_ABRUPT = "The runner ended abruptly, so its last requests may be missing from the spend."


@asynccontextmanager
async def accounted(assignment: Assignment, entry: LedgerEntry, models: ModelAccess) -> AsyncIterator[None]:
    if assignment.budget_wait_seconds is not None:
        models.purse.allow(Allowance(usd=0, wait_seconds=assignment.budget_wait_seconds))
    keeping = asyncio.create_task(_keep_in_touch(entry, models))
    try:
        yield
    finally:
        keeping.cancel()


async def _keep_in_touch(entry: LedgerEntry, models: ModelAccess) -> None:
    if not models.has_gateway:
        return
    number, noted = 0, _interim(models, 0)
    for turn in count():
        if models.purse.is_waiting or turn % _NOTES_PER_LOOK == 0:
            while allowance := await entry.allowance(number + 1):
                number += 1
                models.purse.allow(allowance)
        if (interim := _interim(models, number)) != noted:
            noted = interim
            await entry.note_interim(interim)
        await asyncio.sleep(NOTE_SECONDS)


def _interim(models: ModelAccess, allowance: int) -> Interim:
    return Interim(
        measurements=models.spend_so_far().model_copy(update={"warnings": [_ABRUPT]}),
        cut_short=True,
        allowance=max(allowance, 1),
        waits_for_budget=models.purse.is_waiting,
        provider_waits=models.provider_waits,
    )
