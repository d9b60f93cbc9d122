"""A throttle against a provider that serves so many Pods at a time, second by second."""

from collections import Counter
from datetime import timedelta
from itertools import count

import pytest

from proctor_api.resources.model import ModelSpec
from proctor_operator.reconciling.throttles import Access, Throttle
from tests.support.builders import NOW


class Namespace:
    def __init__(self, parallelism, runs="a", work_seconds=60):
        self.now, self.throttle = NOW, Throttle(NOW)
        self.parallelism, self.work_seconds = parallelism, work_seconds
        self.pods = {run: {} for run in runs}
        self.finished, self._ids = Counter(), count()

    def play(self, seconds, capacity):
        """The mean number of Pods."""
        total = 0
        for _ in range(seconds):
            self.now += timedelta(seconds=1)
            served = min(1, capacity / max(self.throttle.running, 1))
            for run, pods in self.pods.items():
                for pod in list(pods):
                    self.throttle.note_work(pod, 1 - served)
                    pods[pod] -= served
                    if pods[pod] <= 0:
                        del pods[pod]
                        self.finished[run] += 1
                self.throttle.note_running(run, len(pods), self.now)
                while len(pods) < self.parallelism and self.throttle.has_room(run, self.now):
                    self.throttle.take(run, self.now)
                    pods[next(self._ids)] = self.work_seconds
            total += self.throttle.running
        return total / seconds


@pytest.mark.parametrize("capacity", [1, 3, 10])
def test_it_settles_near_what_the_provider_serves_and_opens_again(capacity):
    namespace = Namespace(parallelism=40)
    namespace.play(3000, capacity)
    assert 0.8 * capacity <= namespace.play(3000, capacity) <= 1.4 * capacity
    assert namespace.throttle.holds_back("a")
    namespace.play(900, 100)
    assert (namespace.play(100, 100), namespace.throttle.holds_back("a")) == (40, False)


def test_a_provider_that_makes_nobody_wait_limits_nothing():
    namespace = Namespace(parallelism=40)
    assert (namespace.play(300, 40), namespace.throttle.limit) == (40, None)


def test_an_outage_costs_long_attempts_nothing_once_it_is_over():
    namespace = Namespace(parallelism=20, work_seconds=3600)
    namespace.play(60, 0)
    assert namespace.throttle.limit == 1
    namespace.parallelism = 21
    namespace.play(45, 100)
    assert namespace.throttle.running == 21


def test_runs_take_turns_even_at_a_single_place():
    namespace = Namespace(parallelism=2, runs="abc")
    namespace.play(6000, 1)
    assert max(namespace.finished.values()) - min(namespace.finished[run] for run in "abc") <= 2


def test_a_run_that_has_gone_keeps_no_place():
    namespace = Namespace(parallelism=3, runs="ab", work_seconds=3600)
    namespace.play(30, 1)
    namespace.pods = {"c": {}}
    namespace.play(90, 1)
    assert namespace.pods["c"]


def test_models_share_a_throttle_if_they_share_the_endpoint_and_the_key():
    def access(name, secret="team", **fields):
        return Access.of(ModelSpec(name=name, api_key_secret_ref={"name": secret, "key": "key"}, **fields))

    assert access("openai/big") == access("acme/small", base_url="https://api.openai.com/v1/")
    assert len({access("openai/big"), access("openai/big", "other"), access("openrouter/big")}) == 3
