"""Runs of one namespace in a store, each of which takes from those before it."""

from datetime import timedelta

from proctor_api.ledger import layout, reader
from proctor_api.ledger.catalog import enter_in_catalog
from proctor_api.plans.plan import RunId
from proctor_api.resources.reuse import Reuse
from proctor_operator.reuse.choice import runs_to_take_from
from proctor_operator.reuse.taking import take_attempts
from tests.support.builders import NOW, RUN, a_benchmark, a_plan, a_record
from tests.support.store import MemoryStore


class Namespace:
    def __init__(self, store=None):
        self.store, self.count, self.now, self.awaited = store or MemoryStore(), 0, NOW - timedelta(hours=1), {}

    def start(self, tasks="ab", *, name=RUN.name, reuse=None, busy=(), benchmark=None, **fields):
        self.count += 1
        self.now += timedelta(seconds=1)
        run = RunId(namespace=RUN.namespace, name=name, uid=f"{self.count:08}")
        usual = {"run": run, "created_at": self.now, "may_reuse": True}
        plan = a_plan([a_benchmark(tasks=tuple(tasks), **benchmark or {})], **usual | fields)
        self.store.put(layout.plan(plan.run), plan.encode())
        self.take(plan, reuse, busy)
        return plan

    def take(self, plan, reuse=None, busy=()):
        reuse = Reuse.model_validate(reuse or {})
        runs = runs_to_take_from(reuse, plan.run.name, enter_in_catalog(self.store, plan), plan.created_at)
        self.awaited = take_attempts(self.store, plan, runs, plan.created_at - reuse.age_limit, busy)

    def write(self, plan, record):
        self.store.put(layout.record(plan.run, record.work_id), record.encode())
        self.store.put(f"{layout.trial_folder(plan.run, record.work_id)}/config.json", b"{}")

    def finish(self, plan, fields=lambda attempt: {}):
        """Pays for each attempt that has no record, unless its fields are None, and gives those."""
        unpaid = [attempt for attempt, history in self.histories(plan).items() if not history.tries]
        paid = {attempt: given for attempt in unpaid if (given := fields(attempt)) is not None}
        for attempt, given in paid.items():
            self.write(plan, a_record(attempt, **{"finished_at": self.now, "spend_usd": 1} | given))
        return list(paid)

    def run(self, *tasks, fields=lambda attempt: {}, **options):
        plan = self.start(*tasks, **options)
        self.finish(plan, fields)
        return plan

    def histories(self, plan):
        return dict(reader.read_histories(self.store, plan, reader.read_repairs(self.store, plan.run)))

    def reused(self, plan):
        """Each reused attempt, with the run and the try that paid for it."""
        deciding = {attempt: history.tries[-1] for attempt, history in self.histories(plan).items() if history.tries}
        return {attempt: record.kept_in(plan.run) for attempt, record in deciding.items() if record.origin}
