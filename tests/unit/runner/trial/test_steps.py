import pytest
from harbor.models.task.config import MultiStepRewardStrategy, StepConfig
from harbor.models.trial.result import StepResult, TrialResult
from harbor.models.verifier.result import VerifierResult

from proctor_api.ledger.rewards import valid_reward
from proctor_runner.trial.steps import as_one_step

MEAN, FINAL = MultiStepRewardStrategy.MEAN, MultiStepRewardStrategy.FINAL


def planned(**first):
    return [StepConfig(name="0", **first), StepConfig(name="1"), StepConfig(name="2")]


@pytest.mark.parametrize(
    ("rewards", "harbor_went_on_to_score", "mean", "final"),
    [
        pytest.param([1, 1, 1], True, 1, 1, id="all passed"),
        pytest.param([1, 0, 0.5], True, 0.5, 0.5, id="some passed"),
        pytest.param([1, 0.5], True, 0.5, 0, id="stopped by min_reward"),
        pytest.param([1, None], True, None, None, id="a verifier left nothing"),
        pytest.param([1, 1, None], True, None, None, id="the last verifier left nothing"),
        pytest.param([2, 0, 1], True, None, 1, id="an invalid reward that the mean would hide"),
        pytest.param([1, 1], False, None, None, id="cut short between steps"),
        pytest.param([1, 1, 1], False, 1, 1, id="cut short after the last reward"),
    ],
)
def test_the_reward_of_three_steps(rewards, harbor_went_on_to_score, mean, final):
    steps = [
        StepResult(
            step_name=str(index), verifier_result=None if own is None else VerifierResult(rewards={"reward": own})
        )
        for index, own in enumerate(rewards)
    ]
    harbors = VerifierResult(rewards={"reward": 1}) if harbor_went_on_to_score else None
    result = TrialResult.model_construct(step_results=steps, verifier_result=harbors)
    verdicts = [as_one_step(result, planned(), strategy).verifier_result for strategy in (MEAN, FINAL)]
    assert [valid_reward(verdict and verdict.rewards) for verdict in verdicts] == [mean, final]


@pytest.mark.parametrize(("min_reward", "by_speed"), [(None, 0.5), (0.75, 0.5 / 3)])
def test_steps_with_several_numbers_keep_the_whole_reward_by_each(min_reward, by_speed):
    given = [{"works": 1, "speed": 0.5}, {"reward": 1}, {"works": 1, "speed": 0}]
    steps = [StepResult(step_name=str(n), verifier_result=VerifierResult(rewards=own)) for n, own in enumerate(given)]
    result = TrialResult.model_construct(step_results=steps, verifier_result=None)
    whole = as_one_step(result, planned(min_reward=min_reward), MEAN)
    assert whole.verifier_result.rewards == {"works": 1, "speed": by_speed}
