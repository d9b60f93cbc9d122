"""The totals that a run's status shows, kept up record by record."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from proctor_api.ledger.records import Outcome, Record, Ruling
from proctor_api.plans.plan import Plan
from proctor_api.resources.run_status import AttemptCounts, CauseCount, ReviewCounts, VariantCounts
from proctor_operator.runs.standing import Standing

# Keeps the status small, and the metrics' labels few, whatever a kubelet gives as its reasons.
CAUSE_LIMIT = 12
_OTHER_CAUSES = "Other"
_TOKEN_NAMES = {
    "input_tokens": "input",
    "cache_read_tokens": "cacheRead",
    "cache_write_tokens": "cacheWrite",
    "reasoning_tokens": "reasoning",
    "output_tokens": "output",
}


@dataclass
class _VariantTally:
    finished: Counter[str] = field(default_factory=Counter)  # by benchmark
    scores: dict[str, float] = field(default_factory=dict)  # likewise
    spend_usd: float | None = None
    setup_seconds: float = 0
    timed_tries: int = 0
    tokens: Counter[str] = field(default_factory=Counter)
    tries: Counter[tuple[Outcome, str]] = field(default_factory=Counter)


class Tallies:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._variants = {variant.name: _VariantTally() for variant in plan.variants}
        self._outcomes: Counter[Outcome | None] = Counter()
        self._rulings: Counter[Ruling | None] = Counter()
        self._tries = self._reused = 0
        self.saved: Counter[str] = Counter()  # attempts that the run's question does not need, by variant
        self.spend_usd: float | None = None
        self.last_record_at: datetime | None = None

    @property
    def finished(self) -> int:
        return self._outcomes.total()

    @property
    def planned(self) -> int:
        return self._plan.attempt_count - self.saved.total()

    def count(self, standing: Standing, times: int = 1) -> None:
        """With -1, takes an attempt out again before it changes."""
        if not standing.is_finished:
            return
        variant, benchmark = self._variants[standing.attempt.variant], standing.attempt.benchmark
        score = 0 if standing.ruling == Ruling.FLAGGED else standing.score
        self._outcomes[standing.outcome] += times
        variant.finished[benchmark] += times
        variant.scores[benchmark] = variant.scores.get(benchmark, 0) + times * score
        if standing.needs_ruling:
            self._rulings[standing.ruling] += times

    def add(self, record: Record) -> None:
        if record.origin:
            self._reused += record.follow_up is None
            return
        variant = self._variants[record.variant]
        self.last_record_at = max(self.last_record_at or record.finished_at, record.finished_at)
        if record.spend_usd is not None:
            self.spend_usd = (self.spend_usd or 0) + record.spend_usd
            variant.spend_usd = (variant.spend_usd or 0) + record.spend_usd
        if record.follow_up is None:
            self._tries += 1
            variant.tries[record.outcome, record.cause or ""] += 1
            variant.tokens.update({kind: n for kind, n in record.usage if kind in _TOKEN_NAMES and n is not None})
            if record.timing.setup_seconds is not None:
                variant.setup_seconds += record.timing.setup_seconds
                variant.timed_tries += 1

    def attempts(self, active: int) -> AttemptCounts:
        return AttemptCounts(
            planned=self.planned,
            active=active,
            graded=self._outcomes[Outcome.GRADED],
            agent_errors=self._outcomes[Outcome.AGENT_ERROR],
            verifier_errors=self._outcomes[Outcome.VERIFIER_ERROR],
            infrastructure_errors=self._outcomes[Outcome.INFRASTRUCTURE_ERROR],
            discarded_tries=self._tries + self._reused - self.finished,
            reused=self._reused or None,
        )

    def reviews(self) -> ReviewCounts | None:
        if not any(benchmark.review for benchmark in self._plan.benchmarks):
            return None
        rulings = self._rulings
        cleared = rulings[Ruling.CLEARED] + rulings[Ruling.NOT_APPLICABLE]
        return ReviewCounts(cleared=cleared, flagged=rulings[Ruling.FLAGGED], pending=rulings[None])

    def variant(self, name: str, active: int, under_way_usd: float) -> VariantCounts:
        tally = self._variants[name]
        return VariantCounts(
            name=name,
            planned=self._plan.attempt_count // len(self._variants) - self.saved[name],
            saved=self.saved.get(name),
            active=active,
            finished=tally.finished.total(),
            provisional_index=self._provisional_index(tally),
            spend_usd=with_under_way(tally.spend_usd, under_way_usd),
            tokens={_TOKEN_NAMES[kind]: count for kind, count in sorted(tally.tokens.items())},
            setup_seconds=round(tally.setup_seconds, 1),
            timed_tries=tally.timed_tries,
            tries=_commonest(tally.tries),
        )

    def _provisional_index(self, tally: _VariantTally) -> float | None:
        """None until each benchmark has a finished attempt, since the others' mean would be another index."""
        weights = {benchmark.name: benchmark.weight for benchmark in self._plan.benchmarks if benchmark.tasks}
        if not all(tally.finished[name] for name in weights):
            return None
        total = sum(weight * tally.scores[name] / tally.finished[name] for name, weight in weights.items())
        return round(abs(total) / sum(weights.values()), 4)


def with_under_way(recorded_usd: float | None, under_way_usd: float) -> float | None:
    return None if recorded_usd is None and not under_way_usd else round((recorded_usd or 0) + under_way_usd, 9)


def _commonest(tries: Counter[tuple[Outcome, str]]) -> list[CauseCount]:
    shown: Counter[tuple[Outcome, str]] = Counter()
    for place, (outcome, cause) in enumerate(sorted(tries, key=lambda key: (-tries[key], key))):
        shown[outcome, cause if place < CAUSE_LIMIT or not cause else _OTHER_CAUSES] += tries[outcome, cause]
    return [CauseCount(outcome=outcome, cause=cause, count=count) for (outcome, cause), count in sorted(shown.items())]
