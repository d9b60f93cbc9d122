"""Decides whether the budget lets more work start, and says so when it does not. No I/O."""

import math

from proctor_api.resources.run import Budget
from proctor_api.wording import counted, dollars
from proctor_operator.runs.lanes import Lane
from proctor_operator.runs.planning import unpriced_models
from proctor_operator.runs.progress import Progress
from proctor_operator.runs.spending.accounts import is_spent
from proctor_operator.states import Health, State

# Stands in for an attempt's cost until one has finished, so that a small budget is not spent many times at once.
FIRST_ESTIMATE_USD = 5.0
# Of the total cost of all that is under way. So many standard deviations must fit below the limit.
_DEVIATIONS = 3
# One that has passed its estimate is still not done.
_LEAST_SHARE_TO_GO = 0.25


class Outlook:
    """What the run will have spent once the work under way has ended."""

    def __init__(self, progress: Progress, budget: Budget) -> None:
        self._progress, self._budget = progress, budget
        self._usd, self._variance = progress.spend_usd or 0, 0.0
        under_way = [(progress.lane_of(work), progress.spent_by(work)) for work in progress.active]
        self._dearest = dict.fromkeys(progress.lanes, 0.0)
        for lane, spent in under_way:
            self._dearest[lane.id] = max(self._dearest[lane.id], spent)
        for lane, spent in under_way:
            self.add(lane, spent)

    def add(self, lane: Lane, spent_usd: float = 0) -> None:
        estimate = self.estimate(lane)
        self._usd += max(estimate - spent_usd, _LEAST_SHARE_TO_GO * estimate)
        self._variance += lane.costs.variance

    def affords(self, lane: Lane) -> bool:
        if self._usd >= self._budget.usd:
            return False
        if not self._progress.active:
            # Waiting would teach nothing, so only what is known to be too dear is held back.
            return self._usd + lane.costs.mean_usd <= self._budget.limit_usd
        margin = _DEVIATIONS * math.sqrt(self._variance + lane.costs.variance)
        return self._usd + self.estimate(lane) + margin <= self._budget.limit_usd

    def estimate(self, lane: Lane) -> float:
        """The lane's mean so far, or else its cap, or else a cautious guess."""
        if lane.costs.count:
            return lane.costs.mean_usd
        if not lane.has_model and not self._progress.plan.verifier_prices:
            return 0
        return (lane.agent and lane.agent.spec.max_cost_usd) or max(FIRST_ESTIMATE_USD, 2 * self._dearest[lane.id])


def cannot_count(progress: Progress) -> State | None:
    if unpriced := unpriced_models(progress.plan):
        message = f"The plan was frozen with no price for {', '.join(unpriced)}. Remove spec.budget to go on."
        return State(Health.STALLED, "PriceMissing", message)
    if unknown := [lane.id.name for lane in progress.lanes.values() if lane.has_unknown_spend]:
        message = (
            f"An attempt of {', '.join(unknown)} has no cost, and none can be estimated. "
            "Remove spec.budget to go on without one."
        )
        return State(Health.STALLED, "SpendUnknown", message)
    return None


def exhausted(progress: Progress, budget: Budget) -> State | None:
    spent = progress.spend_usd or 0
    waiting = sum(progress.accounts[work].waits_for_budget for work in progress.active & progress.accounts.keys())
    if waiting and is_spent(budget, spent):
        detail = (
            f" Waiting at the limit of {dollars(budget.limit_usd)}: {counted(waiting, 'attempt')}. "
            f"After {budget.wait_seconds} s, such an attempt ends ungraded and must be paid for again."
        )
    elif spent >= budget.usd and any(lane.open > lane.active for lane in progress.lanes.values()):
        detail = ""
    elif not progress.active and (lane := progress.next_lane) and not Outlook(progress, budget).affords(lane):
        detail = f" The next attempt would cost about {dollars(lane.costs.mean_usd)}, and so be cut short."
    else:
        return None
    message = f"{dollars(spent)} counts as spent, of a budget of {dollars(budget.usd)}.{detail}"

    return State(Health.STALLED, "BudgetExhausted", f"{message} Raise spec.budget.usd to go on.")
