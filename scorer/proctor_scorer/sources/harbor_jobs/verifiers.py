"""Holds what a trial's verifiers left to the rules of a run."""

from pathlib import Path

from proctor_api.evidence.tests_not_run import why_no_test_ran
from proctor_api.evidence.verifier_folder import read_reward_files, read_verifier_run
from proctor_api.ledger.failures import TESTS_NOT_RUN
from proctor_api.ledger.rewards import AMBIGUOUS_REWARD, Reading, reading_of
from proctor_api.reading.loose_json import Json, object_at, objects_at, text_at

# How Harbor's versions end a trial whose reward file they refuse.
_REFUSALS = ("VerifierOutputParseError", "ValidationError", "RewardFileEmptyError")


def with_rewards_read(folder: Path, result: Json) -> Json:
    """The result, in which each reward that is plainly meant has the name `reward`."""
    steps = [_with_reward(_folder_of(folder, step), step) for step in objects_at(result, "step_results")]
    return _with_reward(folder, result) | ({"step_results": steps} if steps else {})


def verifier_fault(folder: Path, result: Json) -> str | None:
    """The cause, if a verifier ran no test or left the choice of its reward open."""
    steps = objects_at(result, "step_results")
    for place, part in [(_folder_of(folder, step), step) for step in steps] or [(folder, result)]:
        reading = _reading(place, part)
        if not reading.has_credit and why_no_test_ran(read_verifier_run(place / "verifier")):
            return TESTS_NOT_RUN
        if reading.is_ambiguous:
            return AMBIGUOUS_REWARD
    return None


def _folder_of(folder: Path, step: Json) -> Path:
    return folder / "steps" / Path(text_at(step, "step_name")).name


def _reading(folder: Path, part: Json) -> Reading:
    given = object_at(part, "verifier_result", "rewards")
    reading = reading_of(given)
    was_refused = not given and text_at(part, "exception_info", "exception_type") in _REFUSALS
    if was_refused or reading.is_ambiguous:
        # Harbor never looks at reward.txt once there is a reward.json.
        of_files = read_reward_files(folder / "verifier")
        return of_files if of_files.numbers else reading
    return reading


def _with_reward(folder: Path, part: Json) -> Json:
    numbers = _reading(folder, part).numbers
    return part | {"verifier_result": {"rewards": dict(numbers)} if numbers else None}
