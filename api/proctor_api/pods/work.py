"""What the Pod of a try, a review or a regrade holds. The operator and the runner both work it out from the plan."""

from proctor_api.plans.plan import FollowUpKind, Plan, TryId, WorkId
from proctor_api.plans.prepared import Image, Needs, PreparedTask, Sandbox
from proctor_api.resources.model import SecretKeyRef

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


def secret_keys_of(plan: Plan, work: WorkId) -> list[SecretKeyRef]:
    """A follow-up never has the keys of the variant that made the attempt."""
    if isinstance(work, TryId):
        return plan.secret_keys_of(work.attempt)
    if work.kind == FollowUpKind.REVIEW:
        judge = plan.judge_of(work.attempt)
        return judge.spec.secret_keys() if judge else []
    verifier = plan.benchmark_of(work.attempt).verifier
    return verifier.model.secret_keys() if verifier and verifier.model else []
