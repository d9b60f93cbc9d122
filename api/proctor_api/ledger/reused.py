"""The attempts that a run has taken from earlier ones. Their records are copied, and their evidence stays in place."""

from collections.abc import Iterator

from pydantic import Field

from proctor_api.base import Document, Model
from proctor_api.clients.store import Objects, read, require
from proctor_api.ledger import layout
from proctor_api.ledger.annotations import Annotation
from proctor_api.ledger.follow_ups import History
from proctor_api.ledger.records import Record
from proctor_api.plans.plan import AttemptId, Plan

# The cause of a reused try whose verifier has been mended since. Its old reward is left behind.
NOT_REGRADED = "NotRegraded"


class ReusedAttempt(Model):
    """As it stood when it was taken, under the names and numbers of the run that took it."""

    deciding: Record
    regrades: list[Record] = Field(default_factory=list)
    reviews: list[Record] = Field(default_factory=list)
    annotations: list[Annotation] = Field(default_factory=list)

    @property
    def history(self) -> History:
        return History([self.deciding], self.regrades, self.reviews, self.annotations)


class ReusedOfTask(Document):
    """One document for all attempts at the tasks of one name, so that a large run is read in few requests."""

    attempts: list[ReusedAttempt]


class ReusedTasks(Document):
    """reuse.json. It is written last, and no Pod starts before it is there."""

    tasks: list[str]


def reused_tasks(store: Objects, plan: Plan) -> list[str]:
    found = read(store, layout.reused_tasks(plan.run), ReusedTasks) if plan.may_reuse else None
    return found.tasks if found else []


def read_reused(store: Objects, plan: Plan, task: str) -> Iterator[tuple[AttemptId, History]]:
    """`task` is one of `reused_tasks`."""
    for attempt in require(store, layout.reused_of_task(plan.run, task), ReusedOfTask).attempts:
        yield attempt.deciding.try_id.attempt, attempt.history


def read_all_reused(store: Objects, plan: Plan) -> Iterator[tuple[AttemptId, History]]:
    """The whole ledger of a run that has started no Pod."""
    for task in reused_tasks(store, plan):
        yield from read_reused(store, plan, task)
