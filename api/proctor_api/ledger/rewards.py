"""Reads a verifier's reward files, and finds the one number in them that is meant as the reward.

The choice goes by names and never by values, so that a pass and a failure of one task are read alike.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from proctor_api.wording import some_of

REWARD = "reward"
JSON_FILE, TEXT_FILE = "reward.json", "reward.txt"
AMBIGUOUS_REWARD = "AmbiguousReward"
_NUMBERS_KEPT = 50
_PASSED_OVER = "json.reward"  # the file's own `reward`, where a key chose another number
_DEPTH = 4
# bc prints a half as .5, which scripts then paste into JSON.
_BARE_POINT = re.compile(r"(?<=[:\[,\s])\.(?=\d)")
# Names that count or time something, or for which less is better.
_NO_SCORE = re.compile(
    r"(?!.*(score|reward|accuracy))(.*(time|duration|latency|seconds|elapsed|version|(exit|return|status)_?code|tests_?run)"
    r"|(.*_)?(count|total|fail(ed|s|ures?)?|errors?|skipped)(_|$)|(n|num)_|(code|loss)$)"
)
# Here a 1 is bad news, even with nothing beside it.
_FAILURE = re.compile(r"errors?|fail(ed|ures?)|(exit|return)_?code", re.IGNORECASE)
_COUNT_OF_TESTS = re.compile(r"(\b|_)(tests|checks|cases)(\b|_)")
# Beside one of these, `score` may be a part of the whole or a count of points.
_RIVAL_OF_SCORE = re.compile(r"score|reward|max|out_?of|possible|^total$", re.IGNORECASE)

type _Leaves = dict[str, float | bool | str | None]


@dataclass(frozen=True)
class Reading:
    """`numbers` are by their dotted paths. The one that is meant, if any is, is also there as `reward`."""

    numbers: Mapping[str, float] = field(default_factory=dict)
    is_ambiguous: bool = False
    warning: str | None = None

    @property
    def reward(self) -> float | None:
        return valid_reward(self.numbers)

    @property
    def has_credit(self) -> bool:
        """Whether the reward is above 0, or could be by some key."""
        return any(0 < value <= 1 for value in self.numbers.values()) if self.is_ambiguous else bool(self.reward)


def valid_reward(numbers: Mapping[str, float | None] | None) -> float | None:
    """The one named `reward`, if it lies from 0 to 1."""
    value = (numbers or {}).get(REWARD)
    return float(value) if value is not None and 0 <= value <= 1 else None


def invalid_reward_message(given: object) -> str:
    return f"The verifier gave {given}. It must give one reward from 0 to 1."


def ambiguous_reward_message(names: Iterable[str]) -> str:
    return f"The verifier gave several numbers. Set scoring.rewardKey to one of these: {some_of(names, 12)}."


def read_rewards(json_text: str | None, plain_text: str | None, key: str | None = None) -> Reading:
    """From the texts of reward.json and reward.txt. None is a file that is not there."""
    return reading_of(_parsed(json_text), _parsed(plain_text), key)


def reading_of(of_json: object, of_text: object = None, key: str | None = None) -> Reading:
    detailed, plain = _leaves(of_json), _leaves(of_text)
    if not detailed or list(plain) not in ([], [REWARD]):
        detailed, plain = plain | detailed, {}
    written = _number(plain.get(REWARD))
    numbers = {name: number for name, value in detailed.items() if (number := _number(value)) is not None}
    name = _name_by_key(detailed, key) if key else _name_meant(detailed, has_text=written is not None)
    alone = _only(list(detailed)) if isinstance(of_json, dict) and list(of_json) == list(detailed) else None
    if not key and written is None:
        # With nothing at all beside it, a number is meant under almost any name.
        name = name or (None if alone and _FAILURE.fullmatch(alone) else alone)
    elif not key and name and _last(name) != REWARD and (name != alone or _COUNT_OF_TESTS.search(name)):
        # One test's score, or a count that happens to be 1, is a detail of what reward.txt says.
        name = None
    meant = numbers.get(name) if name else None
    has_choice = name is None and any(_may_be_score(item) and 0 <= value <= 1 for item, value in numbers.items())
    warning = None
    if meant is None and not (key and has_choice):
        meant = written
    elif None not in (meant, written) and meant != written and not key:
        warning = f"{JSON_FILE} gives {meant:g} and {TEXT_FILE} gives {written:g}. As in Harbor, the first counts."
    if name != REWARD and REWARD in numbers:
        numbers[_PASSED_OVER] = numbers.pop(REWARD)
    # The shallowest first, so that a long list of details cannot push out what a key may name.
    kept = dict(islice(sorted(numbers.items(), key=lambda item: item[0].count(".")), _NUMBERS_KEPT))
    if meant is None:
        return Reading(kept, is_ambiguous=has_choice)
    return Reading(kept | {REWARD: meant}, warning=warning)


def reward_by_keys(numbers: Mapping[str, float], keys: Sequence[str]) -> float | None:
    """The first of the keys that names a number decides, so that a later one cannot choose a better."""
    names = (name for key in keys if (name := _name_by_key(numbers, key)) in numbers)
    return next((numbers[name] for name in names if name), None)


def by_other_key(numbers: Mapping[str, float], key: str) -> Reading:
    """From the numbers of an earlier reading."""
    as_written = dict(numbers)
    if _PASSED_OVER in as_written:
        as_written[REWARD] = as_written.pop(_PASSED_OVER)
    return reading_of(as_written, key=key)


def by_late_keys(reading: Reading, keys: Sequence[str]) -> Reading:
    """Keys that were given after a run began decide only what had been left open."""
    chosen = reward_by_keys(reading.numbers, keys) if reading.is_ambiguous else None
    return reading if chosen is None else Reading({**reading.numbers, REWARD: chosen})


def _parsed(text: str | None) -> object:
    try:
        return json.loads(_BARE_POINT.sub("0.", text or ""), strict=False)
    except (ValueError, RecursionError):
        return _number(text)


def _leaves(data: object) -> _Leaves:
    """A bare value is named `reward`. Texts that are no numbers are left out, unless they stand for the reward."""
    found = dict(_walk(data, ()))
    return {name: value for name, value in found.items() if _number(value) is not None or _last(name) == REWARD}


def _walk(data: object, path: tuple[str, ...]) -> Iterator[tuple[str, float | bool | str | None]]:
    if isinstance(data, list) and len(data) == 1 and len(path) < _DEPTH and not isinstance(data[0], list):
        yield from _walk(data[0], path)
    elif isinstance(data, dict | list):
        for name, value in (data.items() if isinstance(data, dict) else enumerate(data)) if len(path) < _DEPTH else ():
            yield from _walk(value, (*path, str(name)))
    elif isinstance(data, int | float | str) or (data is None and path):
        yield ".".join(path) or REWARD, data


def _number(value: float | bool | str | None) -> float | None:
    try:
        number = float(value) if value is not None else math.nan
    except (ValueError, OverflowError):
        return None
    return number if abs(number) < 1e300 else None


def _last(name: str) -> str:
    return name.rpartition(".")[2].lower()


def _may_be_score(name: str) -> bool:
    return not _NO_SCORE.match(_last(name))


def _only(names: Sequence[str]) -> str | None:
    return names[0] if len(names) == 1 else None


def _name_by_key(leaves: Mapping[str, object], key: str) -> str | None:
    """A key is a whole path, or the end of only one. A bare number needs no key."""
    if key in leaves:
        return key
    return REWARD if list(leaves) == [REWARD] else _only([name for name in leaves if name.endswith(f".{key}")])


def _name_meant(leaves: _Leaves, *, has_text: bool) -> str | None:
    if REWARD in leaves:
        return REWARD
    if only := _only(list(leaves)):
        is_in_range = valid_reward({REWARD: _number(leaves[only])}) is not None
        return only if _may_be_score(only) and (is_in_range or not has_text) else None
    if has_text:
        return None
    top = [name for name in leaves if "." not in name]
    named = [name for name in leaves if _last(name) == REWARD or name.lower().startswith(f"{REWARD}.")]
    if found := _only([name for name in top if name in named]):
        return found
    if named and not any(_may_be_score(name) and not isinstance(leaves[name], bool) for name in top):
        return _only(named)
    if [name.lower() for name in top if _RIVAL_OF_SCORE.search(name)] == ["score"]:
        return next(name for name in top if name.lower() == "score")
    numbers = [name for name, value in leaves.items() if type(value) in (int, float)]
    found = _only(numbers) or (None if numbers else _only([n for n, v in leaves.items() if isinstance(v, str)]))
    return found if found and _may_be_score(found) else None
