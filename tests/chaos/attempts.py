"""The first act: the same tasks under a schedule of faults, and undisturbed."""

import re
from functools import partial
from pathlib import Path

from tests.chaos import audit, milestones
from tests.chaos.provider import BEHAVE, MISBEHAVE
from tests.chaos.workload import MISBEHAVIOURS, write_tasks

CALM, DISTURBED = "calm", "disturbed"
_FORKER = "agent-forks-without-end"


class Attempts:
    def __init__(self, stage, journal, schedule):
        self._stage, self._journal, self._schedule = stage, journal, schedule
        self._tasks, self._doomed, self._scores = [], None, None

    def disturb(self, folder, image):
        stage, journal, schedule = self._stage, self._journal, self._schedule
        self._tasks = write_tasks(folder, image, schedule.plain_tasks, schedule.misbehaviours)
        stage.apply_suite(folder)
        stage.provider.held.add(DISTURBED)
        stage.provider.fates_of = self._fates_of
        with journal.surviving(stage, "The schedule"):
            self._play()
        stage.provider.release(DISTURBED)
        with journal.surviving(stage, "The run's end"):
            stage.wait_until_scored()
            self._look_at_misbehaviours()
        journal.check_leaks(stage)
        records, starts = stage.run.records(), stage.starts(DISTURBED)
        journal.check_work(self._tasks, records, starts)
        journal.check_bill(stage.run, records, starts, len(self._tasks))
        if self._doomed:
            journal.check_work([], self._doomed.records(), stage.starts(milestones.DOOMED))
        self._scores = audit.scores(stage.run.status, records)

    def repeat_undisturbed(self):
        stage, journal, count = self._stage, self._journal, len(self._tasks)
        journal.tell(f"running the same {count} attempts undisturbed")
        calm = stage.begin(CALM, [CALM], max(4, self._schedule.parallelism))
        with journal.surviving(stage, "The undisturbed run"):
            stage.wait_until_scored(count)
        records, starts = calm.records(), stage.starts(CALM)
        journal.compare("attempts", self._scores, audit.scores(calm.status, records))
        journal.surprise(*audit.spend_gaps(records, starts, calm.status.get("spendUsd")))
        if len(starts) != count:
            journal.surprise(f"The undisturbed run started {len(starts)} agents for {count} tasks.")

    def _fates_of(self, start):
        if start.task not in MISBEHAVIOURS or start.run != DISTURBED:
            return None
        if start.task == _FORKER and not _limits_processes(self._stage.cluster):
            self._journal.surprise("The Pods have no limit on processes, so the agent was not told to fork.")
            return [BEHAVE]
        return [MISBEHAVE]

    def _play(self):
        stage, schedule, note = self._stage, self._schedule, self._journal.note
        if schedule.has_all_milestones:
            self._doomed = milestones.begin_and_delete(stage, note, DISTURBED, schedule.parallelism)
        else:
            stage.begin(milestones.NAME, [DISTURBED], schedule.parallelism)
        self._journal.play(stage, schedule.rounds, DISTURBED)
        ending = milestones.spoil_scoring if schedule.has_all_milestones else milestones.kill_scorer
        ending(stage, note, partial(stage.provider.release, DISTURBED))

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
                self._journal.note(name, f"{sign.splitlines()[0][:200]}; {record['outcome']}")
            if not sign or not re.fullmatch(bad.outcome, record["outcome"]):
                self._journal.surprise(f"{name} gave {record['outcome']}: {told}"[:1000])
        if keys := [key for key in run.stored() if "AWS_" in key]:
            self._journal.surprise(f"The runner's credentials are among the evidence: {keys}")


def _limits_processes(cluster):
    """Read from the kernel, for every Pod of the cluster, since a kubelet's setting may not have been applied."""
    nodes = cluster.instance.nodes
    roots = [Path("/sys/fs/cgroup", part, node.label, "kubepods") for part in ("pids", "") for node in nodes]
    limits = [file.read_text().strip() for root in roots for file in root.glob("*/pod*/pids.max")]
    return bool(limits) and all(limit != "max" and int(limit) <= 8192 for limit in limits)
