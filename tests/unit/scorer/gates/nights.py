"""A series of runs in a store. Scores are one character for each task: 1, 0, x for lost, - for no record."""

from datetime import timedelta

from proctor_api.ledger import layout
from proctor_api.ledger.records import Outcome
from proctor_api.plans.plan import RunId
from proctor_api.resources.gates import GateChecks
from proctor_scorer.gates.recording import judge_run
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.sources.runs.variants import read_run
from tests.support.builders import NOW, a_benchmark, a_plan, a_record
from tests.support.store import MemoryStore
from tests.unit.scorer.samples import stored


class Nights:
    def __init__(self, **gates):
        self.gates, self.store, self.plans, self.report = gates, MemoryStore(), [], None
        self.fields = lambda attempt: {}

    def plan(self, tasks, **fields):
        number = len(self.plans) + 1
        usual = {
            "run": RunId(namespace="evals", name=f"night-{number}", uid=f"{number:08}"),
            "created_at": NOW + timedelta(days=number),
            "benchmarks": [a_benchmark(tasks=[f"t{place}" for place in range(tasks)])],
            "max_tries": 1,
            "series": "nightly",
            "gates": GateChecks.model_validate(self.gates) if self.gates else None,
        }
        return a_plan(**usual | fields)

    def record(self, scores, **fields):
        self.plans.append(self.plan(len(scores if isinstance(scores, str) else max(scores.values())), **fields))
        self.write(self.plans[-1], scores)
        return self.plans[-1]

    def write(self, plan, scores):
        records = []
        for attempt in plan.attempts():
            mark = (scores if isinstance(scores, str) else scores[attempt.variant])[int(attempt.task[1:])]
            if mark != "-":
                ending = {"outcome": Outcome.INFRASTRUCTURE_ERROR} if mark == "x" else {"reward": int(mark)}
                records.append(a_record(attempt, **ending, **self.fields(attempt)))
        stored(plan, records, self.store)

    def judge(self, plan):
        variants = read_run(self.store, plan)
        results = score(variants)
        self.store.put(layout.results(plan.run), results.encode())
        self.report = judge_run(self.store, plan, variants, results)
        return self.report

    def run(self, scores, **fields):
        return self.judge(self.record(scores, **fields))
