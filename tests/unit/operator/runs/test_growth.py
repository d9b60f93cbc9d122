"""The operator's work for an attempt, counted in calls and turns of loops, which no machine can change."""

import sys
from contextlib import contextmanager
from itertools import count, islice

from proctor_api.ledger import layout
from proctor_api.plans.plan import parse_work
from proctor_operator.pods.common import TRY_ANNOTATION
from tests.support.builders import RUN, a_record
from tests.support.cluster import ended
from tests.support.story import Story, metered

ENDINGS_A_SECOND, SECONDS = 40, 3
RUNNING = {"phase": "Running", "containerStatuses": [{"name": "runner", "state": {"running": {}}}]}


@contextmanager
def counting(steps):
    watch, tool = sys.monitoring, sys.monitoring.PROFILER_ID

    def note(code, *_):
        if "/proctor_" in code.co_filename:
            next(steps)

    watch.use_tool_id(tool, "steps")
    for event in (watch.events.PY_START, watch.events.JUMP):
        watch.register_callback(tool, event, note)
    watch.set_events(tool, watch.events.PY_START | watch.events.JUMP)
    try:
        yield
    finally:
        watch.set_events(tool, 0)
        watch.free_tool_id(tool)


def start_pods(story):
    for pod in story.cluster.pods.values():
        if not pod["status"]:
            pod["status"] = RUNNING
            story.worker.attempts.see(pod)


def end_oldest(story, number):
    for pod in islice(story.cluster.pods.values(), number):
        attempt = parse_work(pod["metadata"]["annotations"][TRY_ANNOTATION]).attempt
        record = a_record(attempt, finished_at=story.cluster.now, spend_usd=0.1)
        story.store.put(layout.record(RUN, record.work_id), record.encode())
        pod["status"] = {"phase": "Succeeded", "containerStatuses": [ended("runner")]}
        story.worker.attempts.see(pod)


async def steps_per_attempt(tasks, at_once):
    """In mid-run, with attempts that end at a steady rate, and passes as often as the worker allows."""
    story = Story(map(str, range(tasks)), [metered()], parallelism=at_once, budget={"usd": 100_000})
    await story.step()
    end_oldest(story, 1)
    while len(story.cluster.pods) < at_once:
        await story.step()
    start_pods(story)
    await story.step()

    steps, seconds, done = count(), 0, 0
    while seconds < SECONDS:
        seconds += (rest := story.worker.rest_seconds)
        end_oldest(story, due := round(seconds * ENDINGS_A_SECOND) - done)
        done += due
        with counting(steps):
            await story.step(rest)
        start_pods(story)
    assert story.worker.attempts.progress.counts.graded == done + 1
    assert len(story.cluster.pods) == at_once
    return next(steps) / done


async def test_an_attempt_takes_no_more_work_in_a_run_with_more_tasks_and_more_pods():
    small, large = await steps_per_attempt(400, at_once=200), await steps_per_attempt(4000, at_once=800)
    assert 0 < large < 1.1 * small
