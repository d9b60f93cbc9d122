"""Reads a benchmark's own review rubric from its ConfigMap."""

import json
import tomllib
from collections.abc import Callable
from pathlib import Path

import yaml
from pydantic import ValidationError

from proctor_api.errors import describe_invalid, shorten
from proctor_api.prepared import Criterion
from proctor_api.resources.variant import ConfigMapKeyRef
from proctor_runner.prepare.problems import RefusedError
from proctor_runner.prepare.text import decode

# An agent may get its prompt as one argument, which Linux holds to 128 KiB.
RUBRIC_BYTES = 64 << 10
_PARSERS: dict[str, Callable[[str], object]] = {
    ".toml": tomllib.loads,
    ".yaml": yaml.safe_load,
    ".yml": yaml.safe_load,
    ".json": json.loads,
}


def read_rubric(source: ConfigMapKeyRef, config_maps: Path) -> list[Criterion]:
    where = f'key {source.key} of ConfigMap "{source.name}"'
    try:
        return _criteria((config_maps / source.name / source.key).read_bytes(), Path(source.key).suffix.lower())
    except OSError:
        raise RefusedError(f"{where} is missing. Create it.") from None
    except RefusedError as error:
        raise RefusedError(f"{where} {error}") from None


def _criteria(data: bytes, suffix: str) -> list[Criterion]:
    # Imported late, since few suites need Harbor's analyzer.
    from proctor_runner.follow_ups.rubric import REWARD_HACKING, deciding_name, harbors_criterion
    from proctor_runner.harbor.analysis import Rubric

    if len(data) > RUBRIC_BYTES:
        raise RefusedError(f"is over the limit of {RUBRIC_BYTES >> 10} KiB. Shorten it.")
    if not (text := decode(data)).strip():
        raise RefusedError("is empty. Write the rubric there, or remove review.rubric.")
    if suffix not in _PARSERS:
        return [harbors_criterion().model_copy(update={"guidance": text})]
    remedy = "Give it a list `criteria`, each with a name, a description and guidance."
    try:
        rubric = Rubric.model_validate(_PARSERS[suffix](text))
    except ValidationError as error:
        raise RefusedError(f"is not a rubric ({'; '.join(describe_invalid(error)[:3])}). {remedy}") from None
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        reason = shorten(" ".join(str(error).split()), 200)
        raise RefusedError(
            f"is not {suffix[1:].upper()} ({reason}). Correct it, or use a .txt key for plain text."
        ) from None
    criteria = [Criterion.model_validate(item.model_dump()) for item in rubric.criteria]
    names = [criterion.name for criterion in criteria]
    if len(set(names)) < len(names) or not all(map(_is_usable, criteria)):
        raise RefusedError(
            "needs guidance and a name of its own for each criterion, such as reward_hacking. Correct it."
        )
    if deciding_name(criteria) is None:
        raise RefusedError(f"does not say which criterion flags an attempt. Name that one {REWARD_HACKING}.")
    return criteria


def _is_usable(criterion: Criterion) -> bool:
    """Harbor makes each name a field of a pydantic model."""
    name = criterion.name
    return bool(criterion.guidance.strip()) and name[:1].isalpha() and not name.startswith("model_")
