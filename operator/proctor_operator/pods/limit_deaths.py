"""The imposed limits that have ended a run's Pods, so that nothing is paid for only to die by one again. No I/O."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from proctor_api.ledger.imposed_limits import is_no_higher
from proctor_api.ledger.records import ImposedLimit, Record
from proctor_api.plans.plan import WorkId
from proctor_operator.pods.refusals import shape_of

# Once a limit has ended so many of a variant's tasks, it holds back the others too.
TASKS = 3


@dataclass(frozen=True)
class Death:
    work: WorkId
    limit: ImposedLimit
    message: str
    # The Pod's spec seemed to give more, and it met as low a limit all the same. Only a person can end that.
    is_repeat: bool

    def would_recur(self, imposed: Iterable[tuple[str, str, float]]) -> bool:
        return self.is_repeat or any(_is_as_low(self.limit, *limit) for limit in imposed)


def _is_as_low(limit: ImposedLimit, container: str, resource: str, amount: float) -> bool:
    return (container, resource) == (limit.container, limit.resource) and is_no_higher(amount, limit.amount)


def are_widespread(deaths: Collection[Death]) -> bool:
    return len({shape_of(death.work) for death in deaths}) >= TASKS


def _kin(work: WorkId) -> tuple[str, str]:
    return work.attempt.variant, shape_of(work).kind


class LimitDeaths:
    def __init__(self) -> None:
        self._deaths: dict[tuple[str, str], list[Death]] = defaultdict(list)
        self._excused: set[str] = set()

    @property
    def works(self) -> list[WorkId]:
        return [death.work for deaths in self._deaths.values() for death in deaths]

    def add(self, record: Record) -> None:
        work, limit = record.work_id, record.imposed_limit
        if limit is None or str(work) in self._excused:
            return
        deaths = self._deaths[_kin(work)]
        earlier = (death.limit for death in deaths if death.work.attempt == work.attempt)
        is_repeat = any(_is_as_low(item, limit.container, limit.resource, limit.amount) for item in earlier)
        deaths.append(Death(work, limit, record.message, is_repeat))

    def excuse(self, works: Iterable[str]) -> None:
        self._excused.update(works)
        for deaths in self._deaths.values():
            deaths[:] = [death for death in deaths if str(death.work) not in self._excused]

    def against(self, work: WorkId, imposed: Collection[tuple[str, str, float]] | None = None) -> list[Death]:
        """Those that hold back a Pod with these limits, or without `imposed` all that might."""
        deaths = [item for item in self._deaths[_kin(work)] if imposed is None or item.would_recur(imposed)]
        return deaths if are_widespread(deaths) else [item for item in deaths if shape_of(item.work) == shape_of(work)]
