"""Shares out the tests that run side by side."""

import pytest


def group_of(item):
    """A file's tests share its fixtures, and those of installation a cluster, so one worker gets them all."""
    return "installation" if "own_cluster" in item.fixturenames else item.path.stem


def arrange(items, slowest_first):
    """The slowest groups must start first, or one of them ends up running alone. It must precede xdist's own hook."""
    places = {name: place for place, name in enumerate(slowest_first)}
    items.sort(key=lambda item: places.get(group_of(item), len(places)))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
