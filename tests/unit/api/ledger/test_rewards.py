"""Reward files as people write them."""

import pytest

from proctor_api.evidence.verifier_folder import read_reward_files
from proctor_api.ledger.rewards import by_late_keys, read_rewards

AMBIGUOUS = "ambiguous"


def outcome_of(reading):
    return AMBIGUOUS if reading.is_ambiguous else reading.reward


ONE_NUMBER = [
    *("N", '"N"', "[N]", '[{"reward": N}]', '{"reward": N}', '{"reward": "N"}', '{"Reward": N, "speed": 0.3}'),
    *('{"accuracy": N}', '{"error_free": N}', '{"works": N, "note": "fine", "failed": []}', '{"works": N, "ok": true}'),
    *('{"reward": N, "partial": 0.92, "ok": false, "log": null}', '{"result": {"accuracy": N}}'),
    *('{"reward": {"value": N, "why": "all met"}}', '{"rewards": {"reward": N, "partial": 0.3}, "ok": true}'),
    *('{"score": N, "seconds": 0.3, "cases": 12}', '{"score": N, "details": {"a": 1, "b": 0}}'),
    *('{"works": N, "python": "3.13"}', '{"runtime_score": N, "note": ""}'),
]


@pytest.mark.parametrize("number", ["0", "0.5", "1"])
@pytest.mark.parametrize("form", ONE_NUMBER)
def test_the_one_number_that_is_meant_is_taken_whatever_its_value(form, number):
    assert read_rewards(form.replace("N", number), None).reward == float(number)


@pytest.mark.parametrize(
    ("detailed", "plain", "expected"),
    [
        ("true", None, 1),
        ('{"passed": false}', None, 0),
        ('{"passed": true, "note": "all met"}', None, 1),
        ('{"reward": .5}', None, 0.5),
        (None, " .5\r\n", 0.5),
        (None, '{"reward": 1, "note": ""}', 1),
        ('{"works": 1, "speed": 0.4}', "0", 0),
        ('{"failed": 0}', "1", 1),
        ('{"cases": 12}', "1", 1),
        ('{"tests_passed": 1}', "0", 0),
        ('{"latency": 0.3}', "1", 1),
        ('{"tests": [{"name": "a", "score": 1}]}', "0", 0),
        ('[{"name": "a", "passed": true}]', "0", 0),
        ('{"reward": 1, "log": "two\nlines"}', None, 1),
        ('{"error": true}', None, None),
        ('{"failed": 1}', None, None),
        ('{"status": "crashed", "code": 1}', None, None),
        ('{"note": "fine"}', "1", 1),
        ('{"reward": null}', "1", 1),
        ('{"cut": ', "1", 1),
        ("", "1", 1),
        ('{"reward": 0.5}', "0", 0.5),
        ('{"works": 1, "speed": 0.4}', None, AMBIGUOUS),
        ('{"passed": 1, "total": 12}', None, AMBIGUOUS),
        ('{"score": 1, "max_score": 10}', None, AMBIGUOUS),
        ('{"passed": true, "duration": 0.4}', None, AMBIGUOUS),
        ('{"passed": true, "failures": 0}', None, AMBIGUOUS),
        ('{"works": 0, "style": {"reward": 1}}', None, AMBIGUOUS),
        ("[1, 0]", None, AMBIGUOUS),
        ('{"reward": null, "partial": 0.9}', None, None),
        ('{"reward": NaN, "partial": 0.9}', None, None),
        ('{"reward": -1, "partial": 0.9}', "1", None),
        ('{"works": 1, "speed": 0.4}', "-1", None),
        ('{"error": 1, "message": "crashed"}', None, None),
        ('{"score": 85}', None, None),
        ("1e999", None, None),
        ("1" + "0" * 400, None, None),
        ("{}", None, None),
        ("[" * 100_000, None, None),
        (None, "0,5", None),
        (None, None, None),
    ],
    ids=lambda value: str(value)[:40],
)
def test_other_forms_and_both_files(detailed, plain, expected):
    assert outcome_of(read_rewards(detailed, plain)) == expected


def test_files_that_disagree_get_a_warning():
    assert "0.5" in read_rewards('{"reward": 0.5}', "0").warning
    assert read_rewards('{"reward": 1.0}', "1").warning is None


@pytest.mark.parametrize(
    ("detailed", "plain", "expected"),
    [
        ('{"works": 1, "speed": 0.4}', None, 0.4),
        ('{"reward": 1, "speed": 0.4}', "1", 0.4),
        ('{"metrics": {"works": 1, "speed": 0.4}}', None, 0.4),
        (None, "0", 0),
        ('{"reward": 0, "note": "did not build"}', None, 0),
        ('{"reward": 1, "pace": 0.4}', "1", AMBIGUOUS),
        ('{"a": {"speed": 1}, "b": {"speed": 0}}', None, AMBIGUOUS),
        ('{"works": 1, "speed": 40}', None, None),
    ],
)
def test_a_key_chooses_and_a_wrong_one_does_not_fall_back_on_another_number(detailed, plain, expected):
    assert outcome_of(read_rewards(detailed, plain, "speed")) == expected


def test_a_late_key_decides_only_what_was_open_and_the_first_that_fits_stands():
    assert by_late_keys(read_rewards('{"works": 1, "speed": 0.4}', None), ["pace", "speed", "works"]).reward == 0.4
    assert by_late_keys(read_rewards('{"reward": 1, "speed": 0.4}', None), ["speed"]).reward == 1
    assert by_late_keys(read_rewards('{"reward": 1, "speed": 0.4}', None, "sped"), ["reward"]).reward == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("name", "text"), [("reward.txt", "1\r\n"), ("reward.json", '{\r\n\t"reward": 1\r\n}')])
def test_files_as_windows_saves_them(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert read_reward_files(tmp_path).reward == 1
