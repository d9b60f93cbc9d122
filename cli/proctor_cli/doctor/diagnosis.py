"""What a check reports."""

from collections.abc import Callable
from enum import StrEnum
from typing import Self

from proctor_api.base import Model
from proctor_api.errors import ProctorError


class Result(StrEnum):
    PASSED = "Passed"
    OFF = "Off"  # by the chart's values
    WARNING = "Warning"  # runs work, but not all of them as they would under Docker
    FAILED = "Failed"
    UNKNOWN = "Unknown"  # the check could not be made


class CannotCheckError(ProctorError):
    pass


class CaveatError(ProctorError):
    pass


class Check(Model):
    name: str
    result: Result
    message: str  # unless it passed, with the remedy

    @classmethod
    def of_error(cls, name: str, error: ProctorError) -> Self:
        result = {CannotCheckError: Result.UNKNOWN, CaveatError: Result.WARNING}.get(type(error), Result.FAILED)
        return cls(name=name, result=result, message=str(error))

    @property
    def is_fine(self) -> bool:
        return self.result in (Result.PASSED, Result.OFF, Result.WARNING)


def check(name: str, examine: Callable[[], str]) -> Check:
    """`examine` says what it found to hold, or raises."""
    try:
        return Check(name=name, result=Result.PASSED, message=examine())
    except ProctorError as error:
        return Check.of_error(name, error)
