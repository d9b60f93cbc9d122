"""Reads a benchmark's own review rubric from its ConfigMap."""

import tomllib
from pathlib import Path

from pydantic import ValidationError

from proctor_api.errors import RefusedError, describe_invalid, shorten
from proctor_api.plans.prepared import Criterion
from proctor_api.reading.documents import documents_in, only_document
from proctor_api.reading.files import decode
from proctor_api.resources.variant import ConfigMapKeyRef

# An agent may get its prompt as one argument, which Linux holds to 128 KiB.
RUBRIC_BYTES = 64 << 10


def read_rubric(source: ConfigMapKeyRef, config_maps: Path) -> list[Criterion]:
    where = f'key {source.key} of ConfigMap "{source.name}"'
    try:
        data = (config_maps / source.name / source.key).read_bytes()
    except OSError:
        raise RefusedError(f"{where} is missing. Create it.") from None
    return _criteria(data, Path(source.key).suffix.lower(), where)


def _criteria(data: bytes, suffix: str, where: str) -> list[Criterion]:
    # Imported late, since few suites need Harbor's analyzer.
    from proctor_runner.grading.review_criteria import REWARD_HACKING, deciding_name, harbors_criterion
    from proctor_runner.harbor.analysis import Rubric

    if len(data) > RUBRIC_BYTES:
        raise RefusedError(f"{where} is over the limit of {RUBRIC_BYTES >> 10} KiB. Shorten it.")
    if not (text := decode(data, where)).strip():
        raise RefusedError(f"{where} is empty. Write the rubric there, or remove review.rubric.")
    if suffix not in (".toml", ".yaml", ".yml", ".json"):
        return [harbors_criterion().model_copy(update={"guidance": text})]
    remedy = "Give it a list `criteria`, each with a name, a description and guidance."
    try:
        if suffix == ".toml":
            rubric = Rubric.model_validate(tomllib.loads(text))
        else:
            rubric = Rubric.model_validate(only_document(documents_in(text, where, is_json=suffix == ".json"), where))
    except ValidationError as error:
        raise RefusedError(f"{where} is not a rubric ({'; '.join(describe_invalid(error)[:3])}). {remedy}") from None
    except (ValueError, RecursionError) as error:
        reason = shorten(" ".join(str(error).split()), 200)
        raise RefusedError(f"{where} is not TOML ({reason}). Correct it, or use a .txt key for plain text.") from None
    criteria = [Criterion.model_validate(item.model_dump()) for item in rubric.criteria]
    names = [criterion.name for criterion in criteria]
    if len(set(names)) < len(names) or not all(map(_is_usable, criteria)):
        raise RefusedError(
            f"{where} needs guidance and a name of its own for each criterion, such as reward_hacking. Correct it."
        )
    if deciding_name(criteria) is None:
        raise RefusedError(f"{where} does not say which criterion flags an attempt. Name that one {REWARD_HACKING}.")
    return criteria


def _is_usable(criterion: Criterion) -> bool:
    """Harbor makes each name a field of a pydantic model."""
    name = criterion.name
    return bool(criterion.guidance.strip()) and name[:1].isalpha() and not name.startswith("model_")
