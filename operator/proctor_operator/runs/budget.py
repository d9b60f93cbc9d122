"""Decides whether the budget lets more work start, and says so when it does not. No I/O."""

import math

from proctor_api.resources.run import Budget
from proctor_api.wording import counted, dollars
from proctor_operator.runs.lanes import Lane
from proctor_operator.runs.planning import unpriced_models
from proctor_operator.runs.progress import Progress
from proctor_operator.runs.spending.accounts import is_spent
from proctor_operator.runs.spending.costs import Estimate
from proctor_operator.states import Health, State

_REMEDY = "Raise spec.budget.usd to go on, as `proctor resume --budget` does."


class Outlook:
    """What the run will have spent once the work under way has ended."""

    def __init__(self, progress: Progress, budget: Budget) -> None:
        self._progress, self._budget = progress, budget
        self._spend_usd = progress.spend_usd or 0
        self._spent = dict.fromkeys(progress.lanes, 0.0)
        for work in progress.active & progress.accounts.keys():
            self._spent[progress.lane_of(work).id] += progress.accounts[work].spent_usd

    def affords(self, lane: Lane) -> bool:
        """Whether one more of its Pods may start."""
        lanes = self._progress.lanes.values()
        if self._spend_usd + sum(self._estimate(each, each.active).usd for each in lanes) >= self._budget.usd:
            return False
        if not self._progress.active:
            # Waiting would teach nothing, so only what is known to be too dear is held back.
            return self._spend_usd + lane.costs.mean_usd <= self._budget.limit_usd
        estimates = [self._estimate(each, each.active + (each is lane)) for each in lanes]
        margin = math.hypot(*(estimate.margin_usd for estimate in estimates))
        return self._spend_usd + sum(estimate.usd for estimate in estimates) + margin <= self._budget.limit_usd

    def _estimate(self, lane: Lane, pods: int) -> Estimate:
        has_verifier_model = bool(self._progress.plan.verifier_prices)
        if not (pods and (lane.has_model or has_verifier_model)):
            return Estimate(0)
        # A cap leaves the verifier's model out.
        cap_usd = lane.agent.spec.max_cost_usd if lane.agent and not has_verifier_model else None
        return lane.costs.yet_to_spend(pods, self._spent[lane.id], cap_usd)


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

    return State(Health.STALLED, "BudgetExhausted", f"{message} {_REMEDY}")
