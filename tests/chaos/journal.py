"""Plays rounds, and keeps what each act did and found. A step that fails is noted, and the next one is played."""

import time
import traceback
from contextlib import contextmanager

from proctor_operator.pods.common import OWNER_LABEL
from tests.chaos import audit, nodes
from tests.chaos.provider import BEHAVE
from tests.chaos.strikes import GRADED, Via


class Journal:
    def __init__(self, tell=print):
        self._tell, self._began = tell, time.monotonic()
        self._faults, self._surprises, self._lost, self._twice, self._leaked = [], [], [], [], []
        self._scores, self._undisturbed, self._starts = {}, {}, []
        self._attempts = self._counted_usd = 0
        self._records_seen = {}

    def tell(self, text):
        self._tell(f"{self._seconds():4} s  {text}")

    def note(self, name, evidence, during="attempts"):
        self._faults.append({"name": name, "during": during, "second": self._seconds(), "evidence": evidence})
        self.tell(f"{name} ({during}): {evidence}")

    def surprise(self, *texts):
        for text in texts:
            self._surprises.append(text)
            self.tell(f"UNEXPECTED: {text}")

    @contextmanager
    def surviving(self, stage, what):
        try:
            yield
        except Exception as error:
            self._tell(traceback.format_exc())
            ready = stage.condition("evalrun", stage.run.name) if stage.run else {}
            said = f"{ready.get('reason')}: {ready.get('message')}"
            self.surprise(f"{what} did not go as it should: {error}. The run said {said}")

    def play(self, stage, rounds, label, during="attempts"):
        for round_ in rounds:
            target = nodes.target_on_last_node(stage, label) if round_.strike.hits_node else stage.next_target(label)
            with self.surviving(stage, f"{round_} ({during})"):
                self._strike(stage, target, round_.strike, round_.condition, during)
            target.start.fates = target.start.fates or [BEHAVE]

    def _strike(self, stage, target, strike, condition, during):
        target.start.is_interrupted = strike.outcome != GRADED
        if condition:
            with _Holding(condition.hold(stage, target)) as holding:
                evidence = strike.act(stage, target)
            self.note(condition.name, holding.evidence, during)
        else:
            evidence = strike.act(stage, target)

        record = self._records_seen[stage.run, target.folder] = stage.wait_for_object(target, "record.json")
        found = record["outcome"], record["cause"]
        unknown = ("PodLost", "PodDeleted") if condition and condition.blinds and strike.via == Via.POD else ()
        if found not in [(strike.outcome, cause) for cause in (strike.cause, *unknown)]:
            self.surprise(f"{strike.name} gave {found} in {target.folder}: {record['message']}")
        if (strike.via, strike.outcome) == (Via.PROVIDER, GRADED) and not record["timing"]["providerWaitSeconds"]:
            self.surprise(f"{strike.name} left no wait in the record of {target.folder}.")
        if not record["spendUsd"]:
            self.surprise(f"{strike.name} left the spend of {target.folder} uncounted.")
        self.note(strike.name, f"{evidence}; {' '.join(filter(None, found))}", during)

    def check_work(self, tasks, records, starts):
        """Of one variant's tries, or of its reviews, or its regrades. Each of `tasks` must have a result."""
        self._lost += audit.lost(tasks, records, starts)
        self._twice += audit.graded_twice(records, starts)
        self.surprise(*audit.wasted_tries(records, starts))

    def check_bill(self, run, records, starts, attempts):
        """Of a whole run that was disturbed."""
        counted = run.status.get("spendUsd")
        self.surprise(*audit.spend_gaps(records, starts, counted))
        self._attempts += attempts
        self._counted_usd += counted or 0
        self._starts += starts

    def check_unpaid(self, starts):
        """Of a run that could have reused everything."""
        self._twice += [f"{start.task} ran again in {start.pod}" for start in starts]

    def check_leaks(self, stage):
        def left():
            return stage.kubectl("get", "pods,jobs", "-l", OWNER_LABEL, "-o", "name").split()

        try:
            stage.until(lambda: not left(), "all Pods and Jobs to go")
        except AssertionError:
            self._leaked += left()

    def compare(self, act, scores, undisturbed):
        self._scores[act], self._undisturbed[act] = scores, undisturbed
        so_far = f"{len(self._lost)} lost, {len(self._twice)} graded twice, {len(self._leaked)} leaked"
        self.tell(f"the scores of {act} {'match' if scores == undisturbed else 'DIFFER'}; so far {so_far}")

    def report(self):
        changed = [
            f"The record of {folder} changed."
            for (run, folder), record in self._records_seen.items()
            if run.json(f"{folder}/record.json") != record
        ]
        return {
            "faults": len(self._faults),
            "attempts": self._attempts,
            "lost": len(self._lost),
            "gradedTwice": len(self._twice),
            "leaked": len(self._leaked),
            "scoreMatches": bool(self._scores) and all(self._scores.values()) and self._scores == self._undisturbed,
            "surprises": self._surprises + changed,
            "agentStarts": len(self._starts),
            "interruptedStarts": sum(start.is_interrupted for start in self._starts),
            "billedUsd": sum(start.answers for start in self._starts),
            "countedUsd": round(self._counted_usd, 6),
            "seconds": self._seconds(),
            "details": {
                "lost": self._lost,
                "gradedTwice": self._twice,
                "leaked": self._leaked,
                "scores": self._scores,
                "undisturbed": self._undisturbed,
            },
            "injected": self._faults,
        }

    def _seconds(self):
        return round(time.monotonic() - self._began)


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
