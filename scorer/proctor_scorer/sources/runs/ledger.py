"""All that a run's folder says of its attempts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from proctor_api.clients.store import Objects, read
from proctor_api.ledger import layout
from proctor_api.ledger.annotations import Annotation
from proctor_api.ledger.follow_ups import Cancellation, History, Repair
from proctor_api.ledger.reader import read_annotations, read_histories, read_repairs, read_stops
from proctor_api.ledger.stops import Stop, kept_by_variant
from proctor_api.plans.plan import AttemptId, Plan
from proctor_api.results.series import Baselines


@dataclass(frozen=True)
class RunLedger:
    histories: Mapping[AttemptId, History]  # a planned attempt that it lacks has no record
    repairs: Sequence[Repair] = ()
    annotations: Sequence[Annotation] = ()
    cancellation: Cancellation | None = None
    stops: Sequence[Stop] = ()
    baselines: Baselines | None = None  # only where a stop may rest on them

    def needless(self, plan: Plan) -> set[AttemptId]:
        """The attempts that lie beyond their variant's stop."""
        kept, variants = kept_by_variant(self.stops), len(plan.variants)
        places = enumerate(plan.attempts() if kept else ())
        return {item for place, item in places if item.variant in kept and place // variants >= kept[item.variant]}


def read_ledger(store: Objects, plan: Plan, only: Sequence[AttemptId] | None = None) -> RunLedger:
    repairs = read_repairs(store, plan.run)
    return RunLedger(
        histories=dict(read_histories(store, plan, repairs, only)),
        repairs=repairs,
        annotations=read_annotations(store, plan.run),
        cancellation=read(store, layout.cancellation(plan.run), Cancellation),
        stops=read_stops(store, plan),
        baselines=read(store, layout.baseline(plan.run), Baselines) if plan.stop_when else None,
    )
