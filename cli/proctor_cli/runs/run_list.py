"""A namespace's runs as rows: those in the cluster from their status, and deleted ones from the store."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from proctor_api.base import Model
from proctor_api.clients.store import Store, read_if_sound, unless_damaged
from proctor_api.ledger import layout
from proctor_api.ledger.catalog import ListedRun, read_catalog
from proctor_api.plans.plan import Plan
from proctor_api.results.document import Results
from proctor_api.wording import dollars
from proctor_cli.cluster.connection import Connection
from proctor_cli.runs.evalruns import EvalRun
from proctor_cli.ui.terminal import columns
from proctor_operator.runs.loading import load_progress
from proctor_scorer.job.status import index_summary

_READERS = 4


class Row(Model):
    name: str
    uid: str
    started_at: datetime
    state: str  # its phase; once deleted: Complete, Cancelled, Unfinished, or Gone if the store has lost it
    deleted: bool
    suite: str | None = None
    index_summary: str | None = None
    spend_usd: float | None = None
    reused: int = 0


def read_rows(connection: Connection, limit: int) -> tuple[list[Row], int]:
    """The newest, oldest first, and how many there are in all."""
    store = connection.store
    live = {run.run_id: _live_row(run) for run in map(EvalRun, connection.all("EvalRun"))}
    listed = {item.run: item for item in read_catalog(store, connection.namespace)}
    listed |= {run: ListedRun(run=run, created_at=row.started_at) for run, row in live.items()}
    newest = sorted(listed.values(), key=lambda item: item.created_at)[-limit:]
    with ThreadPoolExecutor(_READERS) as pool:
        return list(pool.map(lambda item: live.get(item.run) or _deleted_row(store, item), newest)), len(listed)


def _live_row(run: EvalRun) -> Row:
    status = run.status
    return Row(
        name=run.name,
        uid=run.run_id.uid,
        started_at=status.started_at or run.data["metadata"]["creationTimestamp"],
        state=status.phase or "Pending",
        deleted=False,
        suite=run.spec["suite"],
        index_summary=status.index_summary,
        spend_usd=status.spend_usd,
        reused=(status.attempts and status.attempts.reused) or 0,
    )


def _deleted_row(store: Store, item: ListedRun) -> Row:
    run = item.run
    row = Row(name=run.name, uid=run.uid, started_at=item.created_at, state="Gone", deleted=True)
    if results := read_if_sound(store, layout.results(run), Results):
        method = next((source.run for source in results.sources if source.run), None)
        spent = [variant.spend.total_usd for variant in results.variants if variant.spend.total_usd is not None]
        known = {
            "state": "Cancelled" if method and method.cancelled_at else "Complete",
            "suite": method and method.suite,
            "index_summary": index_summary(results),
            "spend_usd": round(sum(spent), 6) if spent else None,
            "reused": sum(part.attempts for variant in results.variants for part in variant.reused),
        }
        return row.model_copy(update=known)
    plan = read_if_sound(store, layout.plan(run), Plan)
    if plan and (progress := unless_damaged(lambda: load_progress(store, plan))):
        known = {"suite": plan.suite, "spend_usd": progress.tallies.spend_usd, "reused": progress.counts.reused or 0}
        return row.model_copy(update=known | {"state": "Unfinished"})
    return row


def table(rows: list[Row]) -> list[str]:
    names = [row.name for row in rows]
    cells = (
        (
            # Only the newest of a name can be named without its UID.
            f"{row.name}/{row.uid}" if row.name in names[place + 1 :] else row.name,
            f"{row.started_at.astimezone(UTC):%Y-%m-%d %H:%M}",
            row.state + (", deleted" if row.deleted else ""),
            row.suite or "-",
            "-" if row.spend_usd is None else dollars(row.spend_usd),
            str(row.reused),
            row.index_summary or "-",
        )
        for place, row in enumerate(rows)
    )
    return columns([("RUN", "STARTED (UTC)", "STATE", "SUITE", "SPEND", "REUSED", "INDEX"), *cells])
