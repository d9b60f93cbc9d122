"""What the operator and a runner tell each other, through the store, while a Pod works."""

from pydantic import Field

from proctor_api.base import Document
from proctor_api.ledger.failures import Findings


class Allowance(Document):
    """How much one Pod may spend in all, its verifier's model included. The one with the highest number holds."""

    usd: float | None  # None once the run has no budget
    wait_seconds: int  # for a higher one


class Interim(Findings):
    """What a runner has spent so far. These are its findings if it dies before it has any others."""

    allowance: int = 1  # the number of the one that it keeps to: it has given up any before that
    waits_for_budget: bool = False
    provider_waits: dict[str, float] = Field(default_factory=dict)  # seconds so far, by route
