"""What the report adds to the scorer Job, with a transcript of 100 steps behind each attempt."""

import json
import random
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from proctor_api.ledger import layout
from proctor_api.plans.plan import RunId
from proctor_cli.local import LocalCluster
from proctor_scorer.job.report import store_report
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.sources.runs.variants import read_run
from tests.bench.records import a_realistic_record
from tests.support.builders import a_benchmark, a_plan
from tests.unit.scorer.report.samples import a_trajectory

VARIANTS, TASKS, STEPS = 5, 100, 100
TRIAL = {
    "result.json": "{}",
    "agent/trajectory.json": json.dumps(
        {"steps": a_trajectory(output="a line of output\n" * 100)["steps"][1:] * STEPS}
    ),
    "repository.diff": "+a line of code\n" * 200,
    "verifier/test-stdout.txt": "a test passed\n" * 200,
}


def measure():
    run = RunId(namespace="bench", name="report", uid=str(uuid.uuid4()))
    benchmark = a_benchmark(tasks=[f"task-{number}" for number in range(TASKS)])
    plan = a_plan([benchmark], [f"variant-{number}" for number in range(VARIANTS)], run=run)
    with LocalCluster().running(with_proctor=False) as cluster, ThreadPoolExecutor(16) as pool:
        store = cluster.bucket.open()
        try:
            list(pool.map(lambda item: store.put(*item), _evidence(plan)))
            variants = read_run(store, plan)
            first, again = (_timed(store, plan, variants) for _ in range(2))
            sizes = [size for _, size in store.sizes(f"{layout.report_folder(run)}/attempts/")]
        finally:
            list(pool.map(store.delete, [key for key, _ in store.sizes(layout.run_folder(run))]))
    assert len(sizes) == plan.attempt_count, "the report lacks pages"
    return {"report": {"pages": len(sizes), "pageKb": round(max(sizes) / 1000), "first": first, "again": again}}


def _evidence(plan):
    draw = random.Random(1)
    for record in (a_realistic_record(attempt, draw) for attempt in plan.attempts()):
        yield layout.record(plan.run, record.try_id), record.model_copy(update={"has_trajectory": True}).encode()
        for name, text in TRIAL.items():
            yield f"{layout.trial_folder(plan.run, record.try_id)}/{name}", text.encode()


def _timed(store, plan, variants):
    results = score(variants)
    start, cpu_start = time.perf_counter(), time.process_time()
    store_report(store, plan, variants, results)
    return {"seconds": round(time.perf_counter() - start, 1), "cpuSeconds": round(time.process_time() - cpu_start, 1)}
