"""A run, pass by pass, with a clock, an API server and a store that the test controls."""

import copy
from functools import partial

from proctor_api.clients.store import read
from proctor_api.ledger import layout
from proctor_api.ledger.reader import read_numbered
from proctor_api.ledger.records import FollowUp, Measurements, Outcome, Record
from proctor_api.ledger.under_way import Allowance, Interim
from proctor_api.plans.plan import FollowUpId, TryId, parse_work
from proctor_api.plans.prices import ModelPrice, PriceTable, Rates
from proctor_operator.pods.common import TRY_ANNOTATION
from proctor_operator.reconciling.worker import Context
from proctor_operator.resource import Resource
from proctor_operator.runs.worker import RunWorker
from tests.support.builders import NOW, RUN, a_benchmark, a_plan, a_record, a_variant
from tests.support.cluster import SETTINGS, MemoryCluster, a_run, ended
from tests.support.store import MemoryStore


def metered(name="agent", **spec):
    variant = a_variant(name, agent={"name": "command", "command": "true"}, model={"name": "openai/big"}, **spec)
    prices = PriceTable(
        source="test",
        as_of=NOW.date(),
        listed=[ModelPrice(model="big", pattern="big", rates=[Rates(input=1, output=1)])],
    )
    return variant.model_copy(update={"prices": prices})


def _short(work):
    return (
        f"{work.attempt.task}/{work.number}"
        if isinstance(work, TryId)
        else f"{work.attempt.task}/{work.kind}/{work.number}"
    )


class Story:
    def __init__(self, tasks="ab", variants=("agent",), *, benchmark=None, judges=(), **spec):
        self.plan = a_plan([a_benchmark(tasks=tuple(tasks), **benchmark or {})], variants, judges=list(judges))
        self.cluster, self.store = MemoryCluster(a_run(**spec)), MemoryStore()
        self.store.put(layout.plan(RUN), self.plan.encode())
        self.restart()

    def restart(self):
        context = Context(SETTINGS, self.cluster, self.store, now=lambda: self.cluster.now)
        self.worker = RunWorker(context, Resource(a_run().kind, copy.deepcopy(self.cluster.run)))

    async def step(self, seconds=3):
        self.cluster.advance(seconds)
        await self.worker.run_pass()
        conditions = {condition["type"]: condition["status"] for condition in self.status["conditions"]}
        assert [conditions.get(name) for name in ("Ready", "Reconciling", "Stalled")].count("True") <= 1
        return self.status["conditions"][0]["reason"]

    @property
    def status(self):
        return self.cluster.run["status"]

    @property
    def tries(self):
        """Those with a Pod, as task/try or task/review/number, after variant/ where there are several variants."""
        return sorted(self._pods())

    def _pods(self):
        named = {parse_work(pod["metadata"]["annotations"][TRY_ANNOTATION]): pod for pod in self.cluster.pods.values()}
        prefix = len(self.plan.variants) > 1
        return {f"{t.attempt.variant}/" * prefix + _short(t): (t, pod) for t, pod in named.items()}

    def edit(self, **spec):
        self.cluster.run["spec"] |= spec
        self.cluster.run["metadata"]["generation"] += 1
        self.worker.resource = Resource(a_run().kind, copy.deepcopy(self.cluster.run))

    def set_status(self, name, **status):
        try_id, pod = self._pods()[name]
        pod["status"] = status
        if self.worker.attempts:
            self.worker.attempts.see(pod)
        return try_id

    def finish(self, name, outcome=Outcome.GRADED, **fields):
        try_id = self.set_status(name, phase="Succeeded", containerStatuses=[ended("runner")])
        number = try_id.number
        if isinstance(try_id, FollowUpId):
            fields["follow_up"], number = FollowUp(kind=try_id.kind, number=number), try_id.try_id.number
        record = a_record(try_id.attempt, number, outcome, finished_at=self.cluster.now, **fields)
        self.store.objects[layout.record(RUN, try_id)] = record.encode()

    def tell(self, name, usd=None, **fields):
        """As its runner does while it works."""
        work = self.set_status(name, phase="Running", containerStatuses=[{"name": "runner", "state": {"running": {}}}])
        interim = Interim(measurements=Measurements(spend_usd=usd), cut_short=True, **fields)
        self.store.put(layout.spend_so_far(RUN, work), interim.encode())
        self.store.put(layout.first_answer(RUN, work), b"{}")

    def allowances(self, name):
        work = self._pods()[name][0]
        return [item.usd for item in read_numbered(self.store, partial(layout.allowance, RUN, work), Allowance)]

    def evict(self, name):
        return self.set_status(name, phase="Failed", reason="Evicted", message="The node was low on memory.")

    def record(self, try_id):
        return read(self.store, layout.record(RUN, try_id), Record)

    async def score(self):
        assert await self.step() == "Scoring"
        (job,) = self.cluster.objects["jobs"].values()
        job["status"] = {"conditions": [{"type": "Complete", "status": "True"}]}
        self.status["results"] = [{"name": "agent", "publishable": True, "unpublishableReasons": []}]
        return await self.step()
