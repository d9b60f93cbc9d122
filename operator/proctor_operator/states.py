"""What a pass over a resource can come to, and the kstatus conditions that say so."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto

from proctor_api.clients.kube import Json
from proctor_api.errors import shorten

MESSAGE_LIMIT = 4000


class Health(Enum):
    READY = auto()
    RECONCILING = auto()  # will move on by itself
    STALLED = auto()  # needs a person
    SUSPENDED = auto()


@dataclass(frozen=True)
class Aspect:
    """A condition that is particular to one kind."""

    type: str
    holds: bool
    reason: str
    message: str


@dataclass(frozen=True)
class State:
    health: Health
    reason: str
    message: str
    fields: Json = field(default_factory=dict)
    aspects: tuple[Aspect, ...] = ()


class NotReadyError(Exception):
    """Ends a pass early, with the state to report."""

    def __init__(self, state: State) -> None:
        super().__init__(state.message)
        self.state = state


class WaitingError(NotReadyError):
    def __init__(self, reason: str, message: str) -> None:
        super().__init__(State(Health.RECONCILING, reason, message))


class StalledError(NotReadyError):
    def __init__(self, reason: str, message: str) -> None:
        super().__init__(State(Health.STALLED, reason, message))


def timestamp(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def conditions_for(state: State, previous: list[Json], generation: int, now: datetime) -> list[Json]:
    aspects = [Aspect("Ready", state.health is Health.READY, state.reason, state.message)]
    # kstatus wants these two present only while they are true.
    if state.health in (Health.RECONCILING, Health.STALLED):
        aspects.append(Aspect(state.health.name.title(), True, state.reason, state.message))
    since = {(condition["type"], condition["status"]): condition["lastTransitionTime"] for condition in previous}
    return [
        {
            "type": aspect.type,
            "status": str(aspect.holds),
            "reason": aspect.reason,
            "message": shorten(aspect.message, MESSAGE_LIMIT),
            "observedGeneration": generation,
            "lastTransitionTime": since.get((aspect.type, str(aspect.holds)), timestamp(now)),
        }
        for aspect in (*aspects, *state.aspects)
    ]


def back_off(failures: int, first: float = 10, longest: float = 300) -> float:
    """Seconds to wait after this many failures in a row."""
    return float(min(first * 2 ** min(failures - 1, 20), longest))
