"""Those mistakes in docs/faults.md that no other test covers."""

import pytest

from proctor_api.evidence.verifier_folder import read_reward_files
from proctor_api.ledger.records import Outcome
from proctor_api.resources.run import Fit
from tests.support.builders import RUN, a_plan, a_record, a_variant
from tests.unit.scorer.samples import at, stored, write_results


@pytest.mark.parametrize(
    ("text", "reward"), [("1\n", 1), ("0", 0), *((text, None) for text in ("10", "1abc", "-1", "1 0", "nan", ""))]
)
def test_a_reward_file_is_read_whole(tmp_path, text, reward):
    (tmp_path / "reward.txt").write_text(text)
    assert read_reward_files(tmp_path).reward == reward


def test_a_pass_and_two_timeouts_score_a_third():
    records = [
        a_record(at("task", number=1)),
        a_record(at("task", number=2), reward=0, agent_ending="TimedOut"),
        a_record(at("task", number=3), outcome=Outcome.VERIFIER_ERROR, cause="VerifierTimedOut"),
    ]
    (row,) = write_results(stored(a_plan(attempts=3), records), RUN).variants
    assert row.index.value == pytest.approx(1 / 3)


def test_the_results_state_how_requests_and_limits_were_scaled():
    fit = Fit(request_multiplier=0.5, limit_multiplier=3)
    results = write_results(stored(a_plan(fit=fit), [a_record(at("task"))]), RUN)
    assert results.sources[0].run.fit == fit
    assert "limitMultiplier=3" in " ".join(results.variants[0].notes)


def test_there_is_no_cost_cap_unless_the_variant_has_one_and_then_it_is_another_variant():
    spec = {"agent": {"name": "command", "command": "true"}, "model": {"name": "openai/big"}}
    free, capped = a_variant(**spec), a_variant(**spec, maxCostUsd=1)
    assert free.spec.max_cost_usd is None
    assert free.digest != capped.digest
