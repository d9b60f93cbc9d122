"""What `--find-best` saves and how often it errs, by a replay of the operator's rule. It needs no cluster."""

import csv
import io
import os
import sys
import time
from pathlib import Path

import numpy as np

from proctor_api.errors import ProctorError
from proctor_api.reading.files import read_text
from proctor_api.stopping.rule import StoppingRule
from proctor_operator.runs.progress import Progress
from proctor_operator.runs.stopping import Referee
from tests.support.builders import a_record
from tests.support.races import a_plan_that_asks, durations, pass_rates, replay, whole_run, winner_of

AGENTS, CLOSE_FIELD, MARGIN = 8, 20, 0.02
DRAWS = 500
COLUMNS = ("agent", "task", "passes", "attempts")
# The number of tasks, and the spread of the agents' skill.
USUAL = (100, 1.5)
OTHERS = {"small": (40, 1.5), "large": (300, 1.5), "narrow": (100, 0.5), "wide": (100, 3)}


def measure():
    if path := os.environ.get("PROCTOR_BENCH_TABLE"):
        figures = figures_of(read_table(Path(path)))
    else:
        others = {name: figures_of(generated(*shape)) for name, shape in OTHERS.items()}
        figures = figures_of(generated(*USUAL)) | {"otherTables": others}
    growth = _seconds_per_record(20_000) / _seconds_per_record(2_000)
    return {"stopping": figures | {"recordCostGrowth": round(growth, 2)}}


def _seconds_per_record(attempts):
    """The operator's CPU time for its decisions, in a race so close that every look is taken."""
    plan = a_plan_that_asks("Best", 2, attempts // 2, attempts=1, margin=0.1)
    records = [a_record(each, reward=(place // 2 + place) % 2) for place, each in enumerate(plan.attempts())]
    start, progress = time.process_time(), Progress(plan)
    referee = Referee(progress, StoppingRule(plan), [])
    for record in records:
        assert referee.decide([]) is None
        referee.release(20, [])
        progress.add(record)
    assert progress.tallies.finished == attempts
    return (time.process_time() - start) / attempts


def generated(tasks, spread):
    return pass_rates(np.random.default_rng(tasks), 80, tasks, spread)


def read_table(path):
    """Pass rates by agent and task. A task that an agent has no attempt at counts as failed, as in the index."""
    try:
        counts = {}
        for row in csv.DictReader(io.StringIO(read_text(path.parent, path.name), newline="")):
            agent, task, passes, attempts = (row[name].strip() for name in COLUMNS)
            if not 0 <= float(passes) <= float(attempts):
                raise ValueError(f"{agent} has {passes} passes in {attempts} attempts at {task}")
            counts[agent, task] = counts.get((agent, task), 0) + np.array([float(passes), float(attempts)])
    except (ProctorError, KeyError, ValueError, AttributeError) as error:
        sys.exit(f"{path} cannot be read ({error!r}). Name a CSV file with the columns {','.join(COLUMNS)}.")
    agents, tasks = (sorted({key[part] for key in counts}) for part in (0, 1))
    if len(agents) < AGENTS:
        sys.exit(f"{path} has {len(agents)} agents, and a run takes {AGENTS}.")
    table = np.array([[counts.get((agent, task), (0, 0)) for task in tasks] for agent in agents])
    return table[..., 0] / np.maximum(1, table[..., 1])


def figures_of(rates):
    rule = StoppingRule(a_plan_that_asks("Best", AGENTS, rates.shape[1]))
    close = rates[np.argsort(-rates.mean(axis=1))[:CLOSE_FIELD]]
    figures = _field(rule, rates)
    return figures | {f"close{name[0].upper()}{name[1:]}": value for name, value in _field(rule, close).items()}


def _field(rule, rates):
    draw = np.random.default_rng(0)
    draws = [_one_run(rule, draw, rates[draw.choice(len(rates), AGENTS, replace=False)]) for _ in range(DRAWS)]
    return {name: round(float(np.mean([each[name] for each in draws])), 3) for name in draws[0]}


def _one_run(rule, draw, rates):
    scores = whole_run(draw, rates)
    seconds = durations(draw, scores)
    run = replay(rule, scores, seconds)
    winner, in_full, by_table = winner_of(rule, scores, run.findings), scores.mean(axis=1), rates.mean(axis=1)
    return {
        "attemptShare": sum(run.begun) / scores.size,
        "wrongShare": _is_behind(in_full, winner),
        "timeShare": run.seconds / (seconds.sum() / 20),
        # The whole run is a sample too, so it also misses the agent with the best pass rates at times.
        "wrongByRatesShare": _is_behind(by_table, winner),
        "wholeRunWrongByRatesShare": _is_behind(by_table, in_full.argmax()),
    }


def _is_behind(indexes, row):
    return indexes.max() - indexes[row] > MARGIN + 1e-9
