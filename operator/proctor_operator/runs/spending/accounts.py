"""Divides what is left of a budget among the Pods under way. No I/O.

A runner keeps to its allowance by itself. The recorded spend and all that the accounts hold never add up to more than
the limit, so the limit stands however long the operator is away.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from proctor_api.ledger.under_way import Allowance, Interim
from proctor_api.resources.run import Budget

# Less than this is not worth dividing.
_DUST_USD = 1e-6


@dataclass(slots=True)
class Account:
    interim: Interim | None = None  # the runner's latest word
    read_at: datetime | None = None  # when that was last looked for
    allowances: list[Allowance] = field(default_factory=list)
    unsure_usd: float = 0  # of an allowance whose write may or may not have landed

    @property
    def spent_usd(self) -> float:
        return (self.interim and self.interim.measurements.spend_usd) or 0

    @property
    def waits_for_budget(self) -> bool:
        return self.interim is not None and self.interim.waits_for_budget

    @property
    def held_usd(self) -> float:
        """What is set aside for it. A lowered allowance frees nothing until the runner says that it has seen it."""
        in_force = self.allowances[self.interim.allowance - 1 if self.interim else 0 :]
        return max(self.spent_usd, self.unsure_usd, *(allowance.usd or 0 for allowance in in_force))


def divide[K](
    budget: Budget | None, recorded_usd: float, accounts: Mapping[K, Account], with_pod: Collection[K]
) -> dict[K, Allowance]:
    """The allowances to write. What an account with no Pod has spent counts, and it gets nothing more."""
    live = {key: account for key, account in accounts.items() if key in with_pod}
    if budget is None:
        return {key: Allowance(usd=None, wait_seconds=0) for key, account in live.items() if _is_limited(account)}
    left = budget.limit_usd - recorded_usd - sum(account.spent_usd for account in accounts.values())
    free = left - sum(account.held_usd - account.spent_usd for account in live.values())
    # Half stays back, so that a Pod that starts later or spends faster need not wait for others to give some up.
    share = left / (2 * len(live)) if live and left > _DUST_USD else 0
    changes = {}
    for key, account in live.items():
        last = account.allowances[-1] if account.allowances else None
        usd, fair = (last and last.usd) or 0, account.spent_usd + share
        if usd - account.spent_usd > 2 * share + _DUST_USD:
            usd = fair
        elif usd - account.spent_usd < share / 2 and free > 0:
            usd = min(fair, account.held_usd + free)
            free -= max(usd - account.held_usd, 0)
        if last is None or (last.usd, last.wait_seconds) != (usd, budget.wait_seconds):
            changes[key] = Allowance(usd=usd, wait_seconds=budget.wait_seconds)
    return changes


def is_spent(budget: Budget, spend_usd: float) -> bool:
    """Whether nothing is left to divide."""
    return budget.limit_usd - spend_usd <= _DUST_USD


def _is_limited(account: Account) -> bool:
    return account.allowances[-1].usd is not None if account.allowances else account.waits_for_budget
