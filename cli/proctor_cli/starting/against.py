"""What `--against` makes of a run that a schedule or a file describes. No I/O."""

from proctor_api.clients.kube import Json
from proctor_api.resources.reuse import ReusePolicy
from proctor_api.resources.schedule import SCHEDULE_LABEL


def held(spec: Json, described: Json, *, of_schedule: bool) -> Json:
    """`described` is the spec before the options changed it."""
    spec = {key: value for key, value in spec.items() if key not in ("series", "onlyWhenChanged")}
    gates = {"regression": {}} | spec.get("gates", {})
    if gated := gates.get("variants"):
        # A variant that the options brought must not pass unjudged.
        new = [name for name in spec["variants"] if name in gated or name not in described.get("variants", ())]
        gates["variants"] = new or gated
    if of_schedule:
        gates.pop("webhook", None)  # its readers would take the verdict for the night's
        spec["reuse"] = {key: value for key, value in spec.get("reuse", {}).items() if value != ReusePolicy.NEVER}
    # Each such run has a name of its own, so the usual policy would never find an unchanged agent's attempts.
    return spec | {"gates": gates, "reuse": {"policy": ReusePolicy.ANY.value} | spec.get("reuse", {})}


def without_schedule(metadata: Json) -> Json:
    """Or the schedule would count the run as its own, wait for it and show its verdict."""
    labels = {key: value for key, value in metadata["labels"].items() if key != SCHEDULE_LABEL}
    return {key: value for key, value in metadata.items() if key != "ownerReferences"} | {"labels": labels}
