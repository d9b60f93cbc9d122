"""The ledger's promises hold in any order of events, wherever an operator or a runner stops."""

import asyncio
import logging
import os
from types import SimpleNamespace

import pytest

from proctor_api.clients import kube
from proctor_operator.runs import attempts
from proctor_runner.evidence import ledger_entry
from tests.support.store import MemoryStore
from tests.unit.operator.runs import turns
from tests.unit.operator.runs.world import STOPS, World

# PROCTOR_LEDGER_SEEDS=5000 searches for longer.
SEEDS = range(int(os.environ.get("PROCTOR_LEDGER_SEEDS", "30")))


@pytest.fixture
def play(monkeypatch, tmp_path, caplog):
    caplog.set_level(logging.ERROR)
    monkeypatch.setattr(asyncio, "to_thread", turns.to_thread)
    monkeypatch.setattr(asyncio, "sleep", turns.no_pause)
    (tmp_path / "trial").mkdir()
    (tmp_path / "trial/result.json").write_text("{}")

    async def play(seed, faults=6, stop=None):
        world = World(seed, tmp_path / "trial", faults=faults, stop=stop)
        monkeypatch.setattr(ledger_entry, "datetime", SimpleNamespace(now=lambda _: world.cluster.now))
        try:
            await world.play()
        except AssertionError as error:
            error.add_note(f"seed {seed}, {faults} faults, stopped at {stop}")
            raise
        return world

    return play


async def test_a_seed_always_gives_the_same_story(play):
    assert (await play(1)).story == (await play(1)).story != (await play(2)).story


async def test_the_promises_hold_under_random_faults(play):
    met = set()
    for seed in SEEDS:
        met |= (await play(seed)).met
    assert met >= {"a duplicate Pod", "a Pod that came too late", "a refused record"}


async def _seed_with_every_kind_of_write(play):
    kinds = ("POST /api/v1/namespaces/evals/pods", "DELETE", "PATCH", "/jobs", "claim", "findings", "upload")
    for seed in SEEDS:
        writes = (await play(seed, faults=3)).writes
        recorders = {"operator" in write for write in writes if "record.json" in write}
        if recorders == {True, False} and all(any(kind in write for write in writes) for kind in kinds):
            return seed
    raise AssertionError("no story has every kind of write")


@pytest.mark.parametrize("when", STOPS)
async def test_the_promises_hold_when_the_sender_of_any_write_dies(play, when):
    for seed in (await _seed_with_every_kind_of_write(play), *SEEDS[30::30]):
        writes = (await play(seed, faults=3)).writes
        for number, write in enumerate(writes, 1):
            assert (await play(seed, faults=3, stop=(number, when))).writes[number - 1] == write


def _overwrite(store, key, data):
    store.put(key, data)
    return True


async def _delete_first(self, work, start_deadline, settle=attempts.Attempts._settle):
    if pod := self.pods.get(work):
        await kube.delete(self._context.cluster, f"{self._path}/{pod.id.name}", pod.id.uid)
    await settle(self, work, start_deadline)


def _blind_to(name, look):
    return lambda store, key, *rest: None if key.endswith(name) else look(store, key, *rest)


GUARDS = {
    "the claim": (ledger_entry, "write_once", lambda store, key, ours: ours, "started twice"),
    "the look for a record": (turns.Process, "exists", lambda process, key: False, "an agent started"),
    "the conditional write": (MemoryStore, "create", _overwrite, "second record|started twice"),
    "the findings": (attempts, "read", _blind_to("findings.json", attempts.read), "a sound try was given up"),
    "record, then delete": (attempts.Attempts, "_settle", _delete_first, "deleted before its record"),
}


@pytest.mark.parametrize(("owner", "name", "stand_in", "broken"), GUARDS.values(), ids=GUARDS)
async def test_a_promise_is_broken_without_its_guard(play, monkeypatch, owner, name, stand_in, broken):
    assert hasattr(owner, name) or owner is turns.Process
    monkeypatch.setattr(owner, name, stand_in, raising=False)
    with pytest.raises(AssertionError, match=broken):  # noqa: PT012
        for seed in range(500):
            await play(seed, faults=20)
