"""Prints `proctor attempts`. CSV and JSON Lines are flat, and are written row by row."""

import io
import json
import sys
from collections.abc import Iterable
from typing import Any

from proctor_api.evidence.behaviours import Behaviours
from proctor_cli.runs.attempt_list import Row
from proctor_cli.scoring.listing import Found
from proctor_scorer.scoring.same_task import conduct_of
from proctor_scorer.tables.formats import write_csv


def data_of(found: Found) -> dict[str, Any]:
    """With the behaviours, for which a Harbor trial's trajectory has to be read."""
    row = found.row
    if found.attempt:
        conduct, _ = conduct_of(found.variant, found.attempt.deciding)
        row = row.model_copy(update={name: getattr(conduct, name) for name in Behaviours._fields})
    return row.model_dump(mode="json")


def print_csv(listing: Iterable[Found]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    headers = [field.alias or name for name, field in Row.model_fields.items()]
    write_csv(sys.stdout, headers, (_flat(found).values() for found in listing))


def print_json_lines(listing: Iterable[Found]) -> None:
    for found in listing:
        print(json.dumps(_flat(found)))


def _flat(found: Found) -> dict[str, Any]:
    return data_of(found) | {"lostTo": " ".join(found.row.lost_to)}
