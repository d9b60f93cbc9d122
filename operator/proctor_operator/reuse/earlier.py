"""An earlier run, as far as one that would take from it needs to read it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Self

from proctor_api.clients.store import Bucket, read_if_sound, unless_damaged
from proctor_api.evidence.trajectories import TRAJECTORY
from proctor_api.ledger import layout, reader
from proctor_api.ledger.annotations import Annotation
from proctor_api.ledger.failures import NOT_REGRADABLE, TESTS_NOT_RUN
from proctor_api.ledger.follow_ups import History, Repair, late_reward_keys, with_late_judges
from proctor_api.ledger.gathered import read_final_tries
from proctor_api.ledger.grading import has_passed
from proctor_api.ledger.records import Outcome
from proctor_api.ledger.reused import NOT_REGRADED, read_reused, reused_tasks
from proctor_api.ledger.set_aside import without_cancelled_repairs
from proctor_api.plans.plan import AttemptId, Plan, RunId
from proctor_operator.reuse.identity import Setting, conditions_of

_TRIAL_CONFIG = "config.json"


def settings_by_task(plan: Plan, repairs: Sequence[Repair] = ()) -> dict[str, list[Setting]]:
    conditions, settings = conditions_of(plan), defaultdict(list)
    for benchmark in plan.benchmarks:
        for task in benchmark.tasks:
            settings[task.name].append(Setting(conditions, benchmark, task, late_reward_keys(repairs, benchmark.name)))
    return dict(settings)


def _annotations_by_attempt(store: Bucket, run: RunId) -> dict[str, list[Annotation]]:
    found = defaultdict(list)
    for annotation in reader.read_annotations(store, run):
        found[annotation.attempt].append(annotation)
    return dict(found)


class EarlierRun:
    def __init__(self, store: Bucket, plan: Plan) -> None:
        self._store = store
        self._repairs = reader.read_repairs(store, plan.run)
        self._reused_tasks = set(reused_tasks(store, plan))
        self._annotations = _annotations_by_attempt(store, plan.run)
        self._annotations_in = cache(partial(_annotations_by_attempt, store))
        self.plan = with_late_judges(plan, self._repairs)
        self.settings = settings_by_task(plan, self._repairs)

    @classmethod
    def read(cls, store: Bucket, run: RunId) -> Self | None:
        plan = read_if_sound(store, layout.plan(run), Plan)
        return unless_damaged(lambda: cls(store, plan)) if plan else None

    def histories(self, task: str, attempts: Sequence[AttemptId]) -> dict[AttemptId, History]:
        """Of attempts at one task, with all their annotations. Those whose records are damaged are left out."""
        store, plan = self._store, self.plan
        reused = unless_damaged(lambda: dict(read_reused(store, plan, task))) if task in self._reused_tasks else {}
        known = {attempt: History([record]) for attempt, record in read_final_tries(store, plan, task).items()}
        known |= reused or {}

        def history(attempt: AttemptId) -> History:
            whole = reader.read_rest(store, plan, attempt, self._repairs, known.get(attempt))
            counted = without_cancelled_repairs(attempt, whole, self._repairs)
            # The try of a cancelled retry is paid for, and running it again would give it a second draw.
            return replace(counted, tries=whole.tries, annotations=self._said_of(attempt, whole))

        return {attempt: found for attempt in attempts if (found := unless_damaged(partial(history, attempt)))}

    def _said_of(self, attempt: AttemptId, history: History) -> list[Annotation]:
        """With what has been added, in the run that paid, since this one took the attempt."""
        said = [*history.annotations, *self._annotations.get(str(attempt), ())]
        if not (history.tries and history.tries[-1].origin):
            return said
        payer, work = history.tries[-1].kept_in(self.plan.run)
        theirs = self._annotations_in(payer).get(str(work.attempt), ())
        renamed = (item.model_copy(update={"attempt": str(attempt)}) for item in theirs)
        late = [item for item in renamed if item not in said]
        return sorted([*said, *late], key=lambda item: item.made_at) if late else said

    def has_more_to_pay(self, attempt: AttemptId, history: History) -> bool:
        """If the run goes on."""
        grading, benchmark = history.grading, self.plan.benchmark_of(attempt)
        if grading is None or not grading.outcome.is_final:
            return True
        if grading.cause == NOT_REGRADED:
            return not any(record.outcome.is_final for record in history.regrades)
        return bool(benchmark.review) and history.judgement is None and has_passed(grading, benchmark.scoring.rule)

    def can_never_be_graded(self, attempt: AttemptId, history: History) -> bool:
        """No test has met its work and none can, so only a new attempt can tell what the agent earns."""
        if history.grading is None or history.grading.cause not in (TESTS_NOT_RUN, NOT_REGRADED):
            return False
        is_regradable = self.plan.task_of(attempt).is_regradable(self.plan.benchmark_of(attempt).scoring.rule)
        return not is_regradable or any(record.cause == NOT_REGRADABLE for record in history.regrades)

    def has_evidence(self, history: History) -> bool:
        """One file stands for the trial, since a rule that expires it takes the others on the same day."""
        record = history.tries[-1]
        # A sandbox that the agent broke may have left none, and running it again would give failures a second draw.
        if record.outcome == Outcome.AGENT_ERROR or not record.evidence_complete:
            return True
        has_one_trajectory = record.has_trajectory and not self.plan.task_of(record.try_id.attempt).step_names
        folder = layout.trial_folder(*record.kept_in(self.plan.run))
        return self._store.exists(f"{folder}/{TRAJECTORY if has_one_trajectory else _TRIAL_CONFIG}")
