"""Reads rows in SWE-bench's format."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, Field

from proctor_api.base import TaskName
from proctor_api.errors import ProctorError
from proctor_api.reading.files import read_text, valid_text

_NOT_BLANK = re.compile(r"\S")


def _listed(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise ValueError('must be a list, or a list as JSON text such as ["a", "b"]') from None


def _one_a_line(tests: list[str]) -> list[str]:
    return [line for test in tests if (line := re.sub(r"[\t\r\n]", " ", valid_text(test)).strip())]


Text = Annotated[str, Field(pattern=r"\S"), BeforeValidator(lambda v: valid_text(v) if isinstance(v, str) else v)]
Tests = Annotated[list[str], BeforeValidator(_listed), AfterValidator(_one_a_line)]
Remark = Annotated[str, BeforeValidator(lambda value: "" if value is None else valid_text(str(value)).strip())]


class Row(BaseModel):
    instance_id: TaskName
    repo: Text
    problem_statement: Text
    patch: Text
    test_patch: Text
    fail_to_pass: Tests = Field(alias="FAIL_TO_PASS")
    pass_to_pass: Tests = Field(alias="PASS_TO_PASS")
    image: Remark = Field(default="", validation_alias=AliasChoices("image", "docker_image", "image_name"))
    base_commit: Remark = ""
    version: Remark = ""
    created_at: Remark = ""


def read_rows(file: Path) -> list[Any]:
    """Unchecked, so that one bad row does not hide the others."""
    if file.suffix.lower() == ".parquet":
        return _parquet_rows(file)
    values = _json_values(read_text(Path(), str(file)), file)
    return [row for value in values for row in (value if isinstance(value, list) else [value])]


def _json_values(text: str, file: Path) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(), 0
    while start := _NOT_BLANK.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            remedy = "Give JSON, JSON Lines, or a file that ends in .parquet or .yaml"
            raise ProctorError(f"{file} line {error.lineno} is not JSON: {error.msg}. {remedy}.") from None
        except (ValueError, RecursionError):
            raise ProctorError(f"{file} has a value that is too long or too deep. Correct the file.") from None
        yield value


def _parquet_rows(file: Path) -> list[Any]:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise ProctorError("Parquet needs pyarrow. Install Proctor with it: uv tool install '.[parquet]'") from None
    try:
        return list(parquet.ParquetFile(file).read().to_pylist())
    except (ArrowException, OSError) as error:
        cause = str(error).rstrip(".")
        raise ProctorError(f"{file} cannot be read: {cause}. If it is in Git LFS, run git lfs pull.") from None
