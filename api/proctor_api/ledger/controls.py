"""What a person may edit in a run's spec, and the plan therefore lacks. It is kept for when the EvalRun is gone."""

from typing import Self

from proctor_api.base import Document
from proctor_api.resources.gates import Webhook
from proctor_api.resources.reuse import Reuse
from proctor_api.resources.run import Budget, EvalRunSpec


class Controls(Document):
    """controls.json. It is replaced at each edit."""

    parallelism: int
    start_deadline_seconds: int
    budget: Budget | None = None
    reuse: Reuse | None = None
    webhook: Webhook | None = None

    @classmethod
    def of(cls, spec: EvalRunSpec) -> Self:
        return cls(
            parallelism=spec.parallelism,
            start_deadline_seconds=spec.start_deadline_seconds,
            budget=spec.budget,
            reuse=spec.reuse,
            webhook=spec.gates.webhook if spec.gates else None,
        )
