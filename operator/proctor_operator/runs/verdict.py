"""The state of a run that has been scored."""

from proctor_api.kube import Json
from proctor_api.resources.run import AttemptCounts
from proctor_operator.states import Aspect, Health, State


def final_state(counts: AttemptCounts, results: list[Json]) -> State:
    reasons = [
        f"{item['name']}: {' '.join(item['unpublishableReasons'])}" for item in results if not item["publishable"]
    ]
    if reasons:
        publishable = Aspect("Publishable", False, "NotPublishable", " ".join(reasons))
    else:
        publishable = Aspect("Publishable", True, "Publishable", "Every variant's result can be published.")

    if counts.infrastructure_errors == counts.planned:
        reason = "NothingRan"
        message = "Every attempt was lost to the infrastructure. Mend what the Events name, and create a new EvalRun."
        aspects = (Aspect("Complete", False, reason, message), Aspect("Failed", True, reason, message), publishable)
        return State(Health.STALLED, reason, message, aspects=aspects)

    errors = counts.planned - counts.graded
    message = f"Scored {counts.planned} attempts" + (
        f", of which {errors} are errors and count as 0." if errors else "."
    )
    return State(Health.READY, "Scored", message, aspects=(Aspect("Complete", True, "Scored", message), publishable))
