"""Takes a run from look to look.

A look waits until all the attempts before it have ended, and sees none after it. So a decision is the same whichever
attempts end first, however many run at once, and whether or not later ones were there from the start.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from math import ceil

from proctor_api.ledger.stops import Finding, Stop, findings_in
from proctor_api.stopping.rule import StoppingRule
from proctor_api.stopping.sample import Seen

# While a slow attempt holds a look back, each Pod may go on with so many attempts, which may turn out to be needless.
_ATTEMPTS_AHEAD = 2

# The least and the most that an attempt has scored, and its cost.
type Known = tuple[float, float, float | None]


class Race:
    def __init__(self, rule: StoppingRule, known: Callable[[str, int], Known | None]) -> None:
        """`known` takes a variant and a place among its attempts, and gives None until that attempt has ended."""
        self.stops: list[Stop] = []
        self.running = rule.running([])
        self._rule, self._known = rule, known
        self._next = 0  # of the looks
        self._ended: dict[str, list[Known]] = {name: [] for name in self.running}

    def add(self, stop: Stop) -> None:
        self.stops.append(stop)
        self.running = self._rule.running(findings_in(self.stops))
        self._next = bisect_right(self._rule.looks, stop.after)

    def decide(self) -> tuple[int, Sequence[Finding]] | None:
        """The first look that is due and stops a variant. It is given again until its stop has been added."""
        while self.running and self._next < len(self._rule.looks):
            count = self._rule.looks[self._next]
            if not all(self._have_ended(name, count) for name in self.running):
                return None
            seen = Seen.of([self._ended[name][:count] for name in self.running])
            if findings := self._rule.look(seen, findings_in(self.stops)):
                return count, findings
            self._next += 1
        return None

    def forget_scores(self) -> None:
        """For when attempts that had ended are taken up again."""
        for ended in self._ended.values():
            ended.clear()

    def retire(self) -> None:
        """Looks no more."""
        self._next = len(self._rule.looks)

    def allowed(self, parallelism: int) -> int:
        """How many of its attempts a running variant may have begun by now."""
        looks, size = self._rule.looks, self._rule.sample.size
        if self._next == len(looks) or not self.running:
            return size
        return min(size, looks[self._next] + ceil(_ATTEMPTS_AHEAD * parallelism / len(self.running)))

    def _have_ended(self, variant: str, count: int) -> bool:
        ended = self._ended[variant]
        while len(ended) < count and (known := self._known(variant, len(ended))):
            ended.append(known)
        return len(ended) >= count
