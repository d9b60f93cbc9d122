"""Puts the verdict of an ended run into its status, its conditions and an Event."""

import asyncio
from dataclasses import replace

from proctor_api.clients.kube import Json
from proctor_api.clients.store import require
from proctor_api.ledger import layout
from proctor_api.resources.gates import GATE_CONDITION, Gates, GateStatus, Verdict
from proctor_api.resources.run import EvalRunSpec
from proctor_api.resources.run_status import Phase
from proctor_api.results.series import GateReport
from proctor_operator.gates.conditions import gate_aspect
from proctor_operator.gates.deliveries import Deliveries
from proctor_operator.reconciling.worker import Worker
from proctor_operator.resource import run_id
from proctor_operator.states import Aspect, Health, State

_NEVER_BEGAN = GateStatus(verdict=Verdict.INCONCLUSIVE, message="The run was cancelled before it began.")


def with_verdict(state: State, gate: GateStatus, gates: Gates) -> State:
    """The state may hold an earlier verdict, or have been held to one."""
    aspects = [aspect for aspect in state.aspects if aspect.type != GATE_CONDITION]
    state = replace(state, aspects=(*aspects, gate_aspect(gate.verdict, gate.message)))
    ending = next(aspect for aspect in aspects if aspect.type == "Complete")
    if not ending.holds:
        return state
    if gates.required_for_ready and gate.verdict != Verdict.PASSED:
        fields = {"phase": (Phase.CANCELLED if ending.reason == "Cancelled" else Phase.COMPLETE).value} | state.fields
        return replace(state, health=Health.STALLED, reason=gate.verdict.value, message=gate.message, fields=fields)
    return replace(state, health=Health.READY, reason=ending.reason, message=f"{ending.message} Gates: {gate.verdict}.")


def skipped_state(fields: Json, gates: Gates | None) -> State:
    message = f"Nothing has changed since {fields['sameAs']}, so nothing was run."
    state = State(Health.READY, "Unchanged", message, fields, (Aspect("Complete", True, "Unchanged", message),))
    return with_verdict(state, GateStatus.model_validate(fields["gate"]), gates) if gates else state


class GateKeeper:
    def __init__(self, worker: Worker[EvalRunSpec]) -> None:
        self._worker = worker
        self._deliveries = Deliveries(worker)
        self._told: Json | None = worker.status.get("gate")

    def skipped(self) -> State:
        fields = {name: self._worker.status.get(name) for name in ("phase", "sameAs", "gate")}
        return skipped_state(fields, self._worker.resource.spec.gates)

    async def conclude(self, state: State, *, is_new: bool) -> State:
        """`is_new` says that the scorer has just ended, so that the status may hold an earlier verdict."""
        worker, run = self._worker, self._worker.resource
        gates = run.spec.gates
        if gates is None or run.is_deleted:
            return state
        if "evidence" not in worker.status and state.reason == "Cancelled":
            gate = _NEVER_BEGAN
        elif is_new:
            key = layout.gate(run_id(run))
            gate = (await asyncio.to_thread(require, worker.context.store, key, GateReport)).status
        else:
            gate = GateStatus.model_validate(worker.status["gate"])
        fields: Json = {"gate": gate.to_json_data()}
        if fields["gate"] != self._told:
            self._told = fields["gate"]
            await worker.emit(f"Gate{gate.verdict}", gate.message, is_warning=gate.verdict != Verdict.PASSED)
        delivery = await self._deliveries.advance(gate, gates.webhook, is_new=is_new)
        fields["webhook"] = delivery and delivery.to_json_data()
        return with_verdict(replace(state, fields=state.fields | fields), gate, gates)
