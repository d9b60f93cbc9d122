"""A run's results and verdict, as its scorer Job stored them."""

from proctor_api.clients.store import read
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.results.document import Results
from proctor_api.results.series import GateReport
from proctor_cli.runs.stored_runs import StoredRun
from proctor_cli.ui.terminal import note
from proctor_scorer.tables.formats import Remarks, Section


def require_results(found: StoredRun) -> Results:
    run, live = found.plan.run, found.live
    results = read(found.store, layout.results(run), Results)
    if results is None:
        state = f"is at {live.status.progress}. Follow it with `proctor watch`" if live else "was deleted unfinished"
        raise ProctorError(
            f"{run.name} has not been scored: it {state}. "
            f"`proctor score {run.namespace}/{run.name}` scores it now, with 0 for each unfinished attempt."
        )
    if live and live.pending_repairs:
        note("A repair is under way. These may be the results from before it.")
    return results


def gate_sections(found: StoredRun) -> list[Section]:
    gate = read(found.store, layout.gate(found.plan.run), GateReport) if found.plan.gates else None
    if gate is None:
        return []
    return [Remarks(f"Gate: {gate.verdict}", [f"{each.verdict}: {each.message}" for each in gate.checks])]
