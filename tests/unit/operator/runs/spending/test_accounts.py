"""The bound of a budget, with runners, an operator and a store that take their turns in a seeded order."""

import random
from dataclasses import dataclass

import pytest

from proctor_api.clients.store import StoreError, read
from proctor_api.ledger import layout
from proctor_api.ledger.records import Measurements
from proctor_api.ledger.under_way import Allowance, Interim
from proctor_api.plans.plan import AttemptId, TryId
from proctor_api.resources.run import Budget
from proctor_operator.runs.spending import books
from proctor_operator.runs.spending.accounts import Account, divide
from tests.support.builders import RUN
from tests.support.store import MemoryStore

SEEDS = range(150)


@dataclass
class Runner:
    request_usd: float
    spent: float = 0
    in_flight: float = 0
    number: int = 0
    allowed: float = 0
    is_cut_off: bool = False  # from the store


class FlakyStore(MemoryStore):
    def __init__(self, chance):
        super().__init__()
        self.chance = chance

    def create(self, key, data):
        fate = self.chance.random()
        created = fate > 0.1 and super().create(key, data)
        if fate < 0.2:
            raise StoreError("The write, or its answer, was lost.")
        return created


class World:
    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.budget = Budget(usd=chance.uniform(3, 20), max_overshoot=chance.choice([0, 0.25, 1]))
        self.parallelism, self.dearest = chance.randint(1, 6), chance.choice([0.1, 1, 2])
        self.store, self.runners, self.accounts = FlakyStore(chance), {}, {}
        self.recorded, self.launched = 0, 0

    @property
    def billed(self):
        return self.recorded + sum(runner.spent + runner.in_flight for runner in self.runners.values())

    @property
    def at_stake(self):
        """The bill if nothing more were heard from the operator, and each runner spent all that it could."""
        return self.recorded + sum(
            max(runner.spent + runner.in_flight, runner.allowed and runner.allowed + runner.request_usd)
            for runner in self.runners.values()
        )

    def play(self, steps):
        of_runner = [self.ask] * 12 + [self.look, self.look_for_the_last_time, self.tell, self.tell]
        of_operator = [self.launch, self.read, self.allot] * 6 + [self.record, self.restart]
        is_down = False
        for _ in range(steps):
            is_down ^= self.chance.random() < (0.03 if is_down else 0.01)
            if not is_down and self.chance.random() < 0.3:
                self.chance.choice(of_operator)()
            elif self.runners:
                self.chance.choice(of_runner)(*self.chance.choice(list(self.runners.items())))
            if self.chance.random() < 0.001:
                self.budget = self.budget.model_copy(update={"usd": self.budget.usd * 1.5})
            assert self.billed <= self.at_stake <= self.budget.limit_usd + self.parallelism * self.dearest + 1e-9

    def ask(self, _, runner):
        runner.spent += runner.in_flight
        runner.in_flight = runner.request_usd if runner.spent < runner.allowed else 0

    def look(self, work, runner):
        if runner.is_cut_off:
            return
        while allowance := read(self.store, layout.allowance(RUN, work, runner.number + 1), Allowance):
            runner.number, runner.allowed = runner.number + 1, allowance.usd

    def look_for_the_last_time(self, work, runner):
        self.look(work, runner)
        runner.is_cut_off = runner.allowed > 0

    def tell(self, work, runner):
        interim = Interim(measurements=Measurements(spend_usd=runner.spent), allowance=max(runner.number, 1))
        self.store.put(layout.spend_so_far(RUN, work), interim.encode())

    def launch(self):
        """With no regard for the budget, which must hold however badly attempts are started."""
        if len(self.runners) < self.parallelism:
            self.launched += 1
            work = TryId(AttemptId("agent", "bench", "task", self.launched), 1)
            self.runners[work] = Runner(self.dearest * self.chance.choice([0, 0.1, 1, 1]))
            self.accounts[work] = Account()

    def read(self):
        for work, account in self.accounts.items():
            if self.chance.random() < 0.7:
                books.read_interim(self.store, RUN, work, account)

    def allot(self):
        for work, allowance in divide(self.budget, self.recorded, self.accounts, self.runners).items():
            try:
                books.write_allowance(self.store, RUN, work, self.accounts[work], allowance)
            except StoreError:
                continue

    def record(self):
        if self.runners:
            work = self.chance.choice(list(self.runners))
            runner = self.runners.pop(work)
            self.recorded += runner.spent + runner.in_flight
            del self.accounts[work]

    def restart(self):
        self.accounts = {work: Account() for work in self.runners}
        for work, account in self.accounts.items():
            books.read_interim(self.store, RUN, work, account)
            books.read_allowances(self.store, RUN, work, account)


def test_the_bill_never_passes_the_limit_by_more_than_the_requests_in_flight():
    worlds = [World(seed) for seed in SEEDS]
    for world in worlds:
        world.play(1500)
    assert sum(world.billed >= world.budget.limit_usd for world in worlds) > len(worlds) / 4


def test_the_search_finds_an_operator_that_takes_a_lowered_allowance_for_seen(monkeypatch):
    def held_usd(account):
        return max(account.spent_usd, account.unsure_usd, *(last.usd for last in account.allowances[-1:]))

    monkeypatch.setattr(Account, "held_usd", property(held_usd))
    with pytest.raises(AssertionError):
        [World(seed).play(1500) for seed in SEEDS]


@pytest.mark.parametrize("seed", range(20))
def test_no_runner_is_left_waiting_while_another_sits_on_money(seed):
    world = World(seed)
    world.play(100)
    world.launch()
    for runner in world.runners.values():
        runner.is_cut_off = False
    next(iter(world.runners.values())).request_usd = world.dearest
    for _ in range(1500):
        for work, runner in world.runners.items():
            for step in (world.look, world.ask, world.tell):
                step(work, runner)
        world.read()
        world.allot()
        if world.billed >= world.budget.limit_usd - 1e-6:
            return
    pytest.fail(f"only {world.billed} of {world.budget.limit_usd} could be spent")


def test_a_lowered_allowance_is_given_to_another_only_once_its_runner_has_seen_it():
    budget, grants = Budget(usd=8, max_overshoot=0), [Allowance(usd=usd, wait_seconds=600) for usd in (8, 2)]
    accounts = {"old": Account(Interim(), allowances=grants), "new": Account()}
    assert divide(budget, 0, accounts, accounts)["new"].usd == 0
    accounts["old"].interim = Interim(allowance=2)
    assert divide(budget, 0, accounts, accounts)["new"].usd == 2
