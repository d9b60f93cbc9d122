"""The runner of a try, a review or a regrade, from start to end."""

import asyncio
import logging
import os
import signal

from proctor_api.clients.store import StoreError
from proctor_api.errors import ProctorError, shorten
from proctor_api.ledger.failures import Fault, FaultKind, Findings
from proctor_api.ledger.records import PodId
from proctor_api.plans.plan import FollowUpKind, TryId
from proctor_api.pods import logs
from proctor_api.pods.pod_layout import Assignment
from proctor_runner.wall.nftables import WallError
from proctor_runner.work.agent_try import AgentTry
from proctor_runner.work.spending import accounted
from proctor_runner.work.workplace import CannotFollowUpError, Work, Workplace

logger = logging.getLogger(__name__)


def run_assignment(argument: str) -> None:
    assignment = Assignment.model_validate_json(argument)
    run = assignment.run
    logs.configure("proctor_runner", namespace=run.namespace, run=run.name, **logs.names_of(assignment.work_id))
    pod = {name: os.environ[f"PROCTOR_POD_{name.upper()}"] for name in ("name", "uid", "node")}
    if fault := asyncio.run(run_try(assignment, PodId(**pod))):
        raise ProctorError(fault.model_copy(update={"message": shorten(fault.message, 1000)}).model_dump_json())


async def run_try(assignment: Assignment, pod_id: PodId) -> Fault | None:
    """Returns a fault only if the try was never claimed. After a claim, the ledger holds all that is known."""
    try:
        place = await Workplace.enter(assignment, pod_id)
        work = await _prepare(place)
        if not isinstance(work, Fault) and work.pod.faults:
            return work.pod.faults[0]
        if not await place.entry.claim():
            message = "An earlier Pod had claimed this try, and went away before it left a record."
            return Fault(kind=FaultKind.DISRUPTED, cause="PodLost", message=message)
    except StoreError as error:
        return Fault(kind=FaultKind.MISCONFIGURED, cause="StoreUnreachable", message=f"In an attempt's Pod: {error}")
    except ProctorError as error:
        cause = "WallUnavailable" if isinstance(error, WallError) else "CannotStart"
        return Fault(kind=FaultKind.MISCONFIGURED, cause=cause, message=str(error))
    if isinstance(work, Fault):
        await place.entry.close(Findings(faults=[work]), place.trial_folder, [])
        return None
    logger.info("Claimed the try. The trial begins.")
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, work.pod.cut_off)
    work.models.purse.on_fault = work.pod.cut_off
    async with accounted(assignment, place.entry, work.models):
        await place.entry.close(await work.run(), place.trial_folder, work.models.secrets)
    return None


async def _prepare(place: Workplace) -> Work | Fault:
    """A fault is a follow-up's refusal, which is its result."""
    if isinstance(place.work_id, TryId):
        return await AgentTry.prepare(place)
    # Imported late, since a try need not pay for them.
    from proctor_runner.work.regrade import Regrade
    from proctor_runner.work.review import Review

    try:
        return await (Review if place.work_id.kind == FollowUpKind.REVIEW else Regrade).prepare(place)
    except CannotFollowUpError as error:
        return error.fault
