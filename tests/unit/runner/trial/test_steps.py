import pytest
from harbor.models.task.config import MultiStepRewardStrategy
from harbor.models.trial.result import StepResult, TrialResult
from harbor.models.verifier.result import VerifierResult

from proctor_api.ledger.records import valid_reward
from proctor_runner.trial.steps import as_one_step

MEAN, FINAL = MultiStepRewardStrategy.MEAN, MultiStepRewardStrategy.FINAL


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
        StepResult(step_name=str(index), verifier_result=None if own is None else VerifierResult(rewards={"a": own}))
        for index, own in enumerate(rewards)
    ]
    harbors = VerifierResult(rewards={"reward": 1}) if harbor_went_on_to_score else None
    result = TrialResult.model_construct(step_results=steps, verifier_result=harbors)
    verdicts = [as_one_step(result, 3, strategy).verifier_result for strategy in (MEAN, FINAL)]
    assert [valid_reward(verdict and verdict.rewards) for verdict in verdicts] == [mean, final]
