"""The Pods that a run's tries, reviews and regrades have now."""

from proctor_api.clients.kube import Json
from proctor_api.plans.plan import WorkId, parse_work
from proctor_api.resources import GROUP
from proctor_cli.runs.stored_runs import StoredRun

# The operator's module that defines these would add a second to the start.
OWNER_LABEL = f"{GROUP}/owner-uid"
TRY_ANNOTATION = f"{GROUP}/try"


def pods_of(found: StoredRun) -> dict[WorkId, Json]:
    """Their metadata alone."""
    if found.live is None or found.live.has_ended:
        return {}
    pods = found.connection.all("Pod", f"{OWNER_LABEL}={found.live.uid}", metadata_only=True)
    named = ((pod["metadata"].get("annotations", {}).get(TRY_ANNOTATION), pod["metadata"]) for pod in pods)
    return {parse_work(work): metadata for work, metadata in named if work}
