"""The verifier, and its errors."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import override

from harbor.models.verifier.result import VerifierResult
from harbor.trial.trial import Trial
from harbor.verifier.verifier import RewardFileNotFoundError, Verifier

type Verify = Callable[[], Awaitable[VerifierResult]]


class UnreadVerifier(Verifier):
    """Runs the tests and fetches their files, but does not read the reward: Harbor refuses many sound ones."""

    @override
    def _parse_reward_json(self) -> dict[str, float | int]:
        return {}

    @override
    def _parse_reward_text(self) -> dict[str, float | int]:
        return {}


def around_timed_verifier(trial: Trial, around: Callable[[Verify], Awaitable[VerifierResult]]) -> None:
    """`around` may verify more than once, and each time has the whole timeout."""
    timed = trial._verify_with_timeout
    vars(trial).update(_verify_with_timeout=lambda verifier, timeout_sec: around(partial(timed, verifier, timeout_sec)))
