"""A run's results and verdict, as its scorer Job stored them."""

import sys

from proctor_api.clients.store import read
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.results.document import Results
from proctor_api.results.series import Baselines, GateReport
from proctor_cli.runs.stored_runs import StoredRun
from proctor_cli.ui.terminal import note
from proctor_scorer.gates.junit import junit_of
from proctor_scorer.gates.summary import summary_of
from proctor_scorer.sources.runs.variants import read_run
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


def print_summary(found: StoredRun, results: Results) -> None:
    store, plan = found.store, found.plan
    baselines = read(store, layout.baseline(plan.run), Baselines) or Baselines(variants={})
    sys.stdout.buffer.write(summary_of(plan, results, _gate(found), read_run(store, plan), baselines.variants).encode())


def print_junit(found: StoredRun) -> None:
    sys.stdout.buffer.write(junit_of(found.plan, _gate(found), read_run(found.store, found.plan)))


def _gate(found: StoredRun) -> GateReport | None:
    """The scorer writes it after the results, which must not be taken for all that there is in between."""
    gate = read(found.store, layout.gate(found.plan.run), GateReport) if found.plan.gates else None
    if found.plan.gates and gate is None:
        raise ProctorError(f"{found.plan.run.name} has no verdict yet. Follow it with `proctor watch`.")
    return gate


def gate_sections(found: StoredRun) -> list[Section]:
    gate = read(found.store, layout.gate(found.plan.run), GateReport) if found.plan.gates else None
    if gate is None:
        return []
    return [Remarks(f"Gate: {gate.verdict}", [f"{each.verdict}: {each.message}" for each in gate.checks])]
