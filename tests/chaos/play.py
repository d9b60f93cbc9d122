"""Runs the same tasks undisturbed and under a schedule of faults, and reports on the second run."""

import re
import time
import traceback
from contextlib import contextmanager
from pathlib import Path

from proctor_operator.pods.common import OWNER_LABEL
from tests.chaos import audit, milestones
from tests.chaos.provider import BEHAVE, MISBEHAVE
from tests.chaos.strikes import GRADED, Via
from tests.chaos.workload import MISBEHAVIOURS, write_tasks
from tests.e2e.support.lab import until
from tests.e2e.support.tasks import build_image

CALM, DISTURBED = "calm", "disturbed"
_FORKER = "agent-forks-without-end"


class Play:
    def __init__(self, stage, schedule, tell=print):
        self._stage, self._schedule, self._tell = stage, schedule, tell
        self._began = time.monotonic()
        self._faults, self._surprises = [], []
        self._records_seen = {}
        self._doomed = None
        self._is_holding = True

    def perform(self, folder):
        stage, schedule = self._stage, self._schedule
        image = build_image(stage.cluster, folder / "image", "plain")
        tasks = write_tasks(folder / "tasks", image, schedule.plain_tasks, schedule.misbehaviours)
        stage.apply_suite(folder / "tasks")
        stage.provider.fates_of = self._fates_of
        with self._surviving("The schedule"):
            self._disturb()
            stage.until(lambda: stage.reason() == "Scored", "the run to be scored")
            self._look_at_misbehaviours()
        disturbed, leaked = stage.run, self._leaked()
        self._tell(f"{self._seconds():4} s  running the same {len(tasks)} attempts undisturbed")
        calm = stage.begin(CALM, CALM, max(4, schedule.parallelism))
        until(lambda: stage.reason() == "Scored", "the undisturbed run", stage.patience + 60 * len(tasks))
        return self._report(tasks, disturbed, calm, leaked)

    @contextmanager
    def _surviving(self, what):
        """A step that fails breaks a promise, and what else was lost is still worth a report."""
        try:
            yield
        except Exception as error:
            self._tell(traceback.format_exc())
            self._surprise(f"{what} did not go as it should: {error}. The run said {self._stage.reason()}.")

    def _seconds(self):
        return round(time.monotonic() - self._began)

    def _note(self, name, evidence):
        self._faults.append({"name": name, "second": self._seconds(), "evidence": evidence})
        self._tell(f"{self._seconds():4} s  {name}: {evidence}")

    def _surprise(self, text):
        self._surprises.append(text)
        self._tell(f"{self._seconds():4} s  UNEXPECTED: {text}")

    def _fates_of(self, start):
        if start.run == CALM:
            return [BEHAVE]
        if start.task not in MISBEHAVIOURS or start.run != DISTURBED:
            return [] if self._is_holding else [BEHAVE]
        if start.task == _FORKER and not _limits_processes(self._stage.cluster):
            self._surprise("The Pods have no limit on processes, so the agent was not told to fork.")
            return [BEHAVE]
        return [MISBEHAVE]

    def _disturb(self):
        stage, schedule = self._stage, self._schedule
        if schedule.has_all_milestones:
            self._doomed = milestones.begin_and_delete(stage, self._note, DISTURBED, schedule.parallelism)
        else:
            stage.begin(milestones.NAME, DISTURBED, schedule.parallelism)
        for round_ in schedule.rounds:
            target = stage.next_target(DISTURBED)
            with self._surviving(round_):
                self._play(target, round_.strike, round_.condition)
            target.start.fates = target.start.fates or [BEHAVE]
        ending = milestones.spoil_scoring if schedule.has_all_milestones else milestones.kill_scorer
        ending(stage, self._note, self._let_finish)

    def _play(self, target, strike, condition):
        stage = self._stage
        target.start.is_interrupted = strike.outcome != GRADED
        if condition:
            with _Holding(condition.hold(stage, target)) as holding:
                evidence = strike.act(stage, target)
            self._note(condition.name, holding.evidence)
        else:
            evidence = strike.act(stage, target)

        record = self._records_seen[target.folder] = stage.wait_for_object(target, "record.json")
        found = record["outcome"], record["cause"]
        unknown = ("PodLost", "PodDeleted") if condition and condition.blinds and strike.via == Via.POD else ()
        if found not in [(strike.outcome, cause) for cause in (strike.cause, *unknown)]:
            self._surprise(f"{strike.name} gave {found} in {target.folder}: {record['message']}")
        if (strike.via, strike.outcome) == (Via.PROVIDER, GRADED) and not record["timing"]["providerWaitSeconds"]:
            self._surprise(f"{strike.name} left no wait in the record of {target.folder}.")
        if not record["spendUsd"]:
            self._surprise(f"{strike.name} left the spend of {target.folder} uncounted.")
        self._note(strike.name, f"{evidence}; {' '.join(filter(None, found))}")

    def _let_finish(self):
        self._is_holding = False
        for start in self._stage.starts(DISTURBED):
            start.fates = start.fates or [BEHAVE]

    def _look_at_misbehaviours(self):
        run = self._stage.run
        for name in self._schedule.misbehaviours:
            bad, record = MISBEHAVIOURS[name], run.record(DISTURBED, name)
            output = self._stage.store.get(
                f"{run.folder}/attempts/{DISTURBED}/bench/{name}/1/1/trial/agent/command.txt"
            )
            told = [record["cause"], record["agentEnding"], *record["warnings"], (output or b"")[:2000].decode()]
            told.append(record["message"])
            if sign := next((text for text in told if text and bad.sign in text), None):
                self._note(name, f"{sign.splitlines()[0][:200]}; {record['outcome']}")
            if not sign or not re.fullmatch(bad.outcome, record["outcome"]):
                self._surprise(f"{name} gave {record['outcome']}: {told}"[:1000])
        if keys := [key for key in run.stored() if "AWS_" in key]:
            self._surprise(f"The runner's credentials are among the evidence: {keys}")

    def _leaked(self):
        def left():
            return self._stage.kubectl("get", "pods,jobs", "-l", OWNER_LABEL, "-o", "name").split()

        try:
            self._stage.until(lambda: not left(), "all Pods and Jobs to go")
        except AssertionError:
            return left()
        return []

    def _report(self, tasks, run, calm, leaked):
        stage = self._stage
        records, starts = run.records(), stage.starts(DISTURBED)
        lost = audit.lost(tasks, records, starts)
        if self._doomed:
            lost += audit.lost([], self._doomed.records(), stage.starts(milestones.DOOMED))
        twice = audit.graded_twice(records, starts)
        expected, scores = audit.scores(calm.status, calm.records()), audit.scores(run.status, records)
        surprises = self._surprises + audit.wasted_tries(records, starts)
        surprises += audit.spend_gaps(records, starts, run.status.get("spendUsd"))
        surprises += [
            f"The record of {folder} changed."
            for folder, record in self._records_seen.items()
            if run.json(f"{folder}/record.json") != record
        ]
        surprises += audit.spend_gaps(calm.records(), stage.starts(CALM), calm.status.get("spendUsd"))
        if len(stage.starts(CALM)) != len(tasks):
            surprises.append(f"The undisturbed run started {len(stage.starts(CALM))} agents for {len(tasks)} tasks.")
        return {
            "faults": len(self._faults),
            "attempts": len(tasks),
            "lost": len(lost),
            "gradedTwice": len(twice),
            "leaked": len(leaked),
            "scoreMatches": scores is not None and scores == expected,
            "surprises": surprises,
            "agentStarts": len(starts),
            "interruptedStarts": sum(start.is_interrupted for start in starts),
            "billedUsd": sum(start.answers for start in starts),
            "countedUsd": run.status.get("spendUsd"),
            "seconds": self._seconds(),
            "details": {
                "lost": lost,
                "gradedTwice": twice,
                "leaked": leaked,
                "scores": scores,
                "undisturbed": expected,
            },
            "injected": self._faults,
        }


class _Holding:
    """As contextlib.contextmanager, but it keeps what the generator returns."""

    def __init__(self, steps):
        self._steps = steps
        self.evidence = None

    def __enter__(self):
        next(self._steps)
        return self

    def __exit__(self, kind, *_):
        if kind:
            self._steps.close()
            return
        try:
            next(self._steps)
        except StopIteration as end:
            self.evidence = end.value


def _limits_processes(cluster):
    """Read from the kernel, for every Pod of the cluster, since a kubelet's setting may not have been applied."""
    roots = [Path("/sys/fs/cgroup", part, cluster.instance.label, "kubepods") for part in ("pids", "")]
    limits = [file.read_text().strip() for root in roots for file in root.glob("*/pod*/pids.max")]
    return bool(limits) and all(limit != "max" and int(limit) <= 8192 for limit in limits)
