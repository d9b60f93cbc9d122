"""The scorer Job's time on 20,000 records, over the time that merely fetching them takes.

A second run then reuses them all, and its whole time is set against that Job's.
"""

import json
import os
import random
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from proctor_api.clients.store import require
from proctor_api.evidence.trajectories import TRAJECTORY
from proctor_api.ledger import layout
from proctor_api.plans.plan import RunId, TryId
from proctor_api.results.document import Results
from proctor_cli.local import LocalCluster
from proctor_operator.reuse.taking import take_attempts
from proctor_operator.runs.loading import first_progress
from tests.bench.records import a_realistic_record
from tests.support.builders import a_benchmark, a_plan

VARIANTS, TASKS, ATTEMPTS = 20, (90, 60, 100), 4
READERS = 16  # as many as the Job has
ROUNDS = 2

# The Job's own entry, from the start of Python. The status is not sent, and the report has its own benchmark.
JOB = """
import json, re, sys
from unittest import mock
from proctor_scorer import __main__ as entry

cluster = mock.AsyncMock()
with mock.patch.object(entry, "AsyncApiServer", return_value=cluster), mock.patch.object(entry, "store_report"):
    assert entry.main(sys.argv[1:]) == 0
peak_kib = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(json.dumps([peak_kib, len(json.dumps(cluster.request.call_args.args[2], separators=(",", ":")))]))
"""


def measure():
    with ExitStack() as cleanup:
        cluster = cleanup.enter_context(LocalCluster().running(with_proctor=False))
        store, plan = cluster.bucket.open(), _plan()
        records = {layout.record(plan.run, record.try_id): record.encode() for record in _records(plan)}
        cleanup.callback(_remove, store, plan.run)
        store.put(layout.plan(plan.run), plan.encode())
        _each(lambda key: store.put(key, records[key]), records)

        env = os.environ | cluster.bucket.settings.to_env() | cluster.bucket.credentials_env
        fetches, jobs = [], []
        for _ in range(ROUNDS):
            fetches.append(_timed(lambda: _each(store.get, records)))
            jobs.append(_timed(lambda: _job(plan, env)))
        rows = require(store, layout.results(plan.run), Results).variants
        reuse_seconds = _reuse(store, plan, env, cleanup)
    assert all(row.publishable for row in rows), "the Job did not find every record"
    fetch_seconds, job_seconds = (min(seconds for seconds, _ in rounds) for rounds in (fetches, jobs))
    peak_kib, status_bytes = max(json.loads(output.splitlines()[-1]) for _, output in jobs)
    figures = {
        "records": sum(row.attempts for row in rows),
        "fetchSeconds": round(fetch_seconds, 1),
        "jobSeconds": round(job_seconds, 1),
        "overFetch": round(job_seconds / fetch_seconds, 2),
        "peakMb": round(peak_kib * 1024 / 1e6),
        "statusBytes": status_bytes,
    }
    reuse = {"seconds": round(reuse_seconds, 1), "overScorer": round(reuse_seconds / job_seconds, 2)}
    return {"scorer": figures, "reuse": reuse}


def _job(plan, env):
    return subprocess.check_output([sys.executable, "-c", JOB, *plan.run.to_json_data().values()], env=env)


def _reuse(store, earlier, env, cleanup):
    """From the frozen plan to the results: the operator's search and loading, and then the Job."""
    plan = earlier.model_copy(update={"run": _run()})
    evidence = [f"{layout.trial_folder(earlier.run, TryId(attempt, 1))}/{TRAJECTORY}" for attempt in earlier.attempts()]
    cleanup.callback(_remove, store, plan.run)
    _each(lambda key: store.put(key, b"{}"), evidence)
    store.put(layout.plan(plan.run), plan.encode())

    def run():
        take_attempts(store, plan, [earlier.run], oldest=plan.created_at)
        assert first_progress(store, plan).is_complete, "the run would start a Pod"
        _job(plan, env)

    seconds, _ = _timed(run)
    rows = require(store, layout.results(plan.run), Results).variants
    assert sum(item.attempts for row in rows for item in row.reused) == plan.attempt_count
    return seconds


def _remove(store, run):
    _each(store.delete, dict(store.sizes(f"{layout.run_folder(run)}/")))


def _run():
    return RunId(namespace="bench", name="scorer", uid=str(uuid.uuid4()))


def _plan():
    benchmarks = [a_benchmark(f"benchmark-{size}", [f"task-{number}" for number in range(size)]) for size in TASKS]
    return a_plan(benchmarks, [f"variant-{number}" for number in range(VARIANTS)], ATTEMPTS, run=_run(), may_reuse=True)


def _records(plan):
    draw = random.Random(1)
    return (a_realistic_record(attempt, draw) for attempt in plan.attempts())


def _each(action, keys):
    with ThreadPoolExecutor(READERS) as pool:
        for _ in pool.map(action, keys):
            pass


def _timed(action):
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result
