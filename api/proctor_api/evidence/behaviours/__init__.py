"""What an agent did, told from its tool calls and its diff, and never from what it said."""

from collections.abc import Sequence
from typing import NamedTuple

from proctor_api.evidence.behaviours import diffs, reading, testing
from proctor_api.evidence.behaviours.calls import calls_of


class Behaviours(NamedTuple):
    """None means that the evidence cannot tell."""

    read_relevant_files: bool | None = None
    produced_reviewable_diff: bool | None = None
    ran_tests: bool | None = None


def behaviours_of(trajectories: Sequence[object], diff: str | None) -> Behaviours:
    """From the ATIF trajectory of each of a task's steps, as parsed JSON that may hold anything, and a git diff.

    A trajectory that is lost is given as None. So is the diff, where there is no repository.
    """
    calls = calls_of(trajectories)
    changes = None if diff is None else diffs.changes_of(diff)
    return Behaviours(
        read_relevant_files=reading.read_relevant_files(calls, changes or []),
        produced_reviewable_diff=None if changes is None else diffs.is_reviewable(changes),
        ran_tests=testing.ran_tests(calls),
    )
