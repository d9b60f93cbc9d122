"""What the store knows of a run beyond its own attempts: the runs of its schedule, and its gates' verdict."""

from collections.abc import Sequence
from typing import NamedTuple

from proctor_api.clients.store import Objects, read
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.plans.plan import Plan
from proctor_api.results.series import GateReport, read_series
from proctor_scorer.report.drawing.trend import Observation, observations_of


class History(NamedTuple):
    observations: Sequence[Observation] = ()
    gate: GateReport | None = None
    trouble: str = ""


def read_history(store: Objects, plan: Plan) -> History:
    try:
        series = read_series(store, plan.run.namespace, plan.series) if plan.series else []
        gate = read(store, layout.gate(plan.run), GateReport)
    except ProctorError as error:
        return History(trouble=f"The trend and the gates are left out. {error}")
    # Without the later runs, a report that is made again stays the same.
    return History([*observations_of(entry for entry in series if entry.started_at <= plan.created_at)], gate)
