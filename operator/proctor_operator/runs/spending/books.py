"""Keeps an account in step with the store. Calls block."""

from proctor_api.clients.store import Objects, read, write_once
from proctor_api.ledger import layout
from proctor_api.ledger.under_way import Allowance, Interim
from proctor_api.plans.plan import RunId, WorkId
from proctor_operator.runs.spending.accounts import Account


def read_interim(store: Objects, run: RunId, work: WorkId, account: Account) -> None:
    account.interim = read(store, layout.spend_so_far(run, work), Interim) or account.interim
    if account.interim and account.interim.allowance > max(len(account.allowances), 1):
        read_allowances(store, run, work, account)


def read_allowances(store: Objects, run: RunId, work: WorkId, account: Account) -> None:
    while allowance := read(store, layout.allowance(run, work, len(account.allowances) + 1), Allowance):
        _add(account, allowance)


def write_allowance(store: Objects, run: RunId, work: WorkId, account: Account, allowance: Allowance) -> None:
    """If another has taken its number, that one stands, and the next division starts from it."""
    account.unsure_usd = max(account.unsure_usd, allowance.usd or 0)
    _add(account, write_once(store, layout.allowance(run, work, len(account.allowances) + 1), allowance))


def close(store: Objects, run: RunId, work: WorkId, account: Account) -> None:
    """A Pod that is given up may run on, as on a node that is cut off, and nothing that it spends would be counted."""
    read_allowances(store, run, work, account)
    write_allowance(store, run, work, account, Allowance(usd=0, wait_seconds=0))


def _add(account: Account, allowance: Allowance) -> None:
    account.allowances.append(allowance)
    account.unsure_usd = 0
