"""Attempts are started so that few runs meet the limit, and yet the budget is used."""

import random

from proctor_api.ledger.records import Measurements
from proctor_api.ledger.under_way import Interim
from proctor_api.resources.run import Budget
from proctor_operator.runs.budget import Outlook
from proctor_operator.runs.progress import Progress
from proctor_operator.runs.spending.accounts import Account
from tests.support.builders import a_benchmark, a_plan, a_record
from tests.support.story import metered

PLAN = a_plan([a_benchmark(tasks=[f"t{number}" for number in range(100)])], [metered()], attempts=3)


def share_spent(seed):
    """Of a budget for 10 to 100 attempts, with nothing to stop them. Their costs vary about as much as their mean."""
    chance = random.Random(seed)
    median, parallelism = chance.choice([0.5, 2, 8]), chance.choice([4, 16, 64])
    progress, budget = Progress(PLAN), Budget(usd=1.4 * median * chance.uniform(10, 100))
    (lane,) = (lane for lane in progress.lanes.values() if lane.open)
    costs = {}
    while True:
        outlook = Outlook(progress, budget)
        while len(progress.active) < parallelism and outlook.affords(lane) and (due := progress.first_due(lane)):
            progress.activate(due[1])
            costs[due[1]] = median * chance.lognormvariate(0, 0.8)
        if not costs:
            return progress.spend_usd / budget.usd
        for work, cost in list(costs.items()):
            if (spent := progress.accounts.get(work, Account()).spent_usd + median / 4) < cost:
                progress.accounts[work] = Account(Interim(measurements=Measurements(spend_usd=spent)))
            else:
                progress.add(a_record(work.attempt, spend_usd=costs.pop(work)))


def test_few_runs_meet_the_limit_and_none_stops_far_below_its_budget():
    shares = [share_spent(seed) for seed in range(200)]
    assert sum(share > 1.25 for share in shares) <= 0.1 * len(shares)
    assert min(shares) >= 0.95
