"""The state of a run that has ended."""

from proctor_api.clients.kube import Json
from proctor_api.resources.run_status import AttemptCounts
from proctor_operator.states import Aspect, Health, State

_HEALTH_CONDITIONS = ("Ready", "Reconciling", "Stalled")


def final_state(
    counts: AttemptCounts, results: list[Json], *, answer: Json | None = None, is_cancelled: bool = False
) -> State:
    reasons = [
        f"{item['name']}: {' '.join(item['unpublishableReasons'])}" for item in results if not item["publishable"]
    ]
    if reasons:
        publishable = Aspect("Publishable", False, "NotPublishable", " ".join(reasons))
    else:
        publishable = Aspect("Publishable", True, "Publishable", "Every variant's result can be published.")

    errors = counts.agent_errors + counts.verifier_errors + counts.infrastructure_errors
    if is_cancelled:
        return cancelled_state(
            f"Cancelled after {counts.graded + errors} of {counts.planned} attempts, which are scored."
        )

    if counts.infrastructure_errors == counts.planned:
        reason = "NothingRan"
        message = "Every attempt was lost to the infrastructure. Mend what the Events name, and run `proctor retry`."
        aspects = (Aspect("Complete", False, reason, message), Aspect("Failed", True, reason, message), publishable)
        return State(Health.STALLED, reason, message, aspects=aspects)

    message = f"Scored {counts.planned} attempts" + (
        f", of which {errors} are errors and count as 0." if errors else "."
    )
    message += f" Reused from earlier runs: {counts.reused}." if counts.reused else ""
    if answer:
        message += f" {answer['message']}"
    return State(Health.READY, "Scored", message, aspects=(Aspect("Complete", True, "Scored", message), publishable))


def cancelled_state(message: str) -> State:
    """Complete, so that whoever waits for the run stops waiting."""
    aspects = (
        Aspect("Complete", True, "Cancelled", message),
        Aspect("Publishable", False, "NotPublishable", "The run was cancelled."),
    )
    return State(Health.READY, "Cancelled", message, aspects=aspects)


def restated(conditions: list[Json]) -> State:
    """The state that these conditions tell of."""
    aspects = {
        item["type"]: Aspect(item["type"], item["status"] == "True", item["reason"], item["message"])
        for item in conditions
    }
    ready = aspects["Ready"]
    others = tuple(aspect for aspect in aspects.values() if aspect.type not in _HEALTH_CONDITIONS)
    return State(Health.READY if ready.holds else Health.STALLED, ready.reason, ready.message, aspects=others)
