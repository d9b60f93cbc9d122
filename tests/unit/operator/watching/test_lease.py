"""Two operators, of which never both may act."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from proctor_api.clients.kube import KubeError
from proctor_operator.watching.lease import DURATION_SECONDS, TRUSTED_SECONDS, Lease, LeaseLostError
from tests.support.api_server import Clock, MemoryApiServer

PODS = "/api/v1/namespaces/evals/pods?limit=1"


class Pair:
    def __init__(self):
        self.server, self.clock = MemoryApiServer(), Clock()
        self.old, self.new = self.operator("old"), self.operator("new")

    def operator(self, pod):
        return Lease(self.server, "evals", pod, self.clock)


@pytest.fixture
async def pair():
    pair = Pair()
    assert await pair.old.try_to_hold()
    assert not await pair.new.try_to_hold()
    return pair


async def test_the_second_stands_by_for_as_long_as_the_first_renews(pair):
    for _ in range(20):
        pair.clock.now += 3
        assert (await pair.old.try_to_hold(), await pair.new.try_to_hold()) == (True, False)
    assert (await pair.old.request("GET", PODS))["items"] == []
    with pytest.raises(KubeError, match="Lease"):
        await pair.new.request("GET", PODS)


async def test_a_lease_that_was_released_is_taken_at_once(pair):
    await pair.old.release()
    assert (pair.old.is_held, await pair.new.try_to_hold()) == (False, True)


async def test_a_restarted_container_need_not_wait_for_itself(pair):
    assert await pair.operator("old").try_to_hold()


async def test_one_that_is_cut_off_stops_before_the_other_begins_and_never_goes_on(pair):
    pair.clock.now += TRUSTED_SECONDS
    assert (pair.old.is_held, await pair.new.try_to_hold()) == (False, False)
    pair.clock.now += DURATION_SECONDS - TRUSTED_SECONDS
    assert await pair.new.try_to_hold()
    await pair.new.release()
    assert not await pair.old.try_to_hold()
    with pytest.raises(LeaseLostError):
        await pair.old.try_to_hold()


async def test_an_outage_of_the_api_server_is_only_a_pause(pair):
    pair.server.is_down = True
    pair.clock.now += 3600
    assert (await pair.old.try_to_hold(), pair.old.is_held) == (False, False)
    pair.server.is_down = False
    assert (await pair.old.try_to_hold(), await pair.new.try_to_hold()) == (True, False)


async def test_a_deleted_lease_is_made_again(pair):
    pair.server.objects.clear()
    await pair.old.try_to_hold()
    assert (await pair.old.try_to_hold(), len(pair.server.objects)) == (True, 1)


@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from([0, 3, 9, 14, 16]), st.booleans()), max_size=30))
async def test_no_order_of_tries_waits_and_outages_lets_both_act(steps):
    pair = Pair()
    operators = {pod: pair.operator(pod) for pod in "ab"}
    for pod, seconds, is_down in steps:
        pair.clock.now += seconds
        pair.server.is_down = is_down
        try:
            await operators[pod].try_to_hold()
        except LeaseLostError:
            operators[pod] = pair.operator(pod)
        assert not all(operator.is_held for operator in operators.values())
