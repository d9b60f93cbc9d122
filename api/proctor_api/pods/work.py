"""What the Pod of a try, a review or a regrade holds. The operator and the runner both work it out from the plan."""

from proctor_api.plans.plan import FollowUpKind, Plan, TryId, WorkId
from proctor_api.plans.prepared import Image, Needs, PreparedTask, Sandbox
from proctor_api.resources.model import SecretKeyRef, SecretVariable

# Those of Harbor's analyze task.
REVIEW_SECONDS, REVIEW_CHECK_SECONDS = 1800, 120
_REVIEW_SETUP_SECONDS = 960
_REVIEW_NEEDS = Needs(memory_mb=2048)


def task_of(plan: Plan, work: WorkId, own_image: str = "Proctor's image") -> PreparedTask:
    """The task as this work's Pod has it. Only the operator needs to name `own_image`."""
    task = plan.task_of(work.attempt)
    if isinstance(work, TryId):
        return task
    ours = Image(reference=own_image, pinned=own_image)
    if work.kind == FollowUpKind.REVIEW:
        return PreparedTask(
            name=task.name,
            digest=task.digest,
            main=Sandbox(image=ours, needs=_REVIEW_NEEDS),
            setup_timeout_seconds=_REVIEW_SETUP_SECONDS,
            agent_timeout_seconds=REVIEW_SECONDS,
            verifier_timeout_seconds=REVIEW_CHECK_SECONDS,
            needs_wall=True,
            has_solution=False,
        )
    # A separate verifier needs nothing of the agent's containers, whose images are large. Ours only idles in main.
    idle = {"main": Sandbox(image=ours), "services": []} if task.verifier else {}
    return task.model_copy(update={"agent_timeout_seconds": 1, **idle})


def timeout_multiplier_of(plan: Plan, work: WorkId) -> float:
    """A run that hurries its agents does not hurry their judge."""
    is_review = not isinstance(work, TryId) and work.kind == FollowUpKind.REVIEW
    return max(1, plan.fit.timeout_multiplier) if is_review else plan.fit.timeout_multiplier


def task_secrets_of(plan: Plan, work: WorkId) -> list[SecretVariable]:
    """A review runs a task of ours."""
    is_review = not isinstance(work, TryId) and work.kind == FollowUpKind.REVIEW
    return [] if is_review else plan.benchmark_of(work.attempt).secrets


def secret_keys_of(plan: Plan, work: WorkId) -> list[SecretKeyRef]:
    """A follow-up never has the keys of the variant that made the attempt."""
    agent = plan.agent_of(work)
    keys = [*(agent.spec.secret_keys() if agent else []), *(each.secret_ref for each in task_secrets_of(plan, work))]
    verifier = plan.benchmark_of(work.attempt).verifier
    if verifier and verifier.model and (isinstance(work, TryId) or work.kind != FollowUpKind.REVIEW):
        keys += verifier.model.secret_keys()
    return keys
