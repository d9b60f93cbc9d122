"""A trial of several steps, scored as in a run. Harbor leaves out the steps that gave no reward, or never ran."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isclose
from statistics import fmean
from typing import Self

from proctor_api.ledger.grading import combined_reward
from proctor_api.ledger.rewards import valid_reward
from proctor_api.reading.loose_json import Json, object_at, objects_at


def deciding_part(result: Json) -> Json:
    """The first step that has no valid reward, or else the trial as a whole."""
    return next((step for step in objects_at(result, "step_results") if _reward_of(step) is None), result)


def failed_in_setup(result: Json) -> bool:
    """Whether a later step could not be set up, in the sandbox as the agent had left it."""
    later = objects_at(result, "step_results")[1:]
    return bool(later and later[-1].get("exception_info")) and later[-1].get("agent_execution", "unknown") is None


@dataclass(frozen=True)
class StepRewards:
    rewards: Sequence[float]  # of each step that ran
    # A job does not record its tasks' multi_step_reward_strategy, but Harbor's own reward may show it.
    is_final_only: bool

    @classmethod
    def of(cls, result: Json) -> Self | None:
        """None unless each step that ran was graded."""
        found, harbors = [*map(_reward_of, objects_at(result, "step_results"))], _reward_of(result)
        rewards = [reward for reward in found if reward is not None]
        if not found or len(rewards) < len(found) or harbors is None:
            return None
        return cls(rewards, harbors == rewards[-1] and not isclose(harbors, fmean(rewards)))

    def combined(self, of_task: Sequence[Self], step_count: int) -> float | None:
        return combined_reward(self.rewards, step_count, final_only=any(each.is_final_only for each in of_task))


def _reward_of(part: Json) -> float | None:
    return valid_reward(object_at(part, "verifier_result", "rewards"))
