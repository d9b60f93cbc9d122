"""Checks that are too slow for CI, on the cluster of the end-to-end tests."""

import pytest

from tests.e2e.conftest import cluster, lab
from tests.support.ordering import arrange

__all__ = ["cluster", "lab"]

_SLOWEST_FIRST = (
    *("installation", "test_tutorial", "test_real_agents", "test_provider_trouble", "test_same_sandbox"),
    *("test_outside_the_checkout", "test_own_tasks", "test_reuse", "test_stopping"),
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    arrange(items, _SLOWEST_FIRST)
