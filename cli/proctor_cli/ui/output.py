"""`-o json|yaml`, for the commands that otherwise print for a person."""

import json
import sys
from enum import StrEnum
from typing import Annotated

import typer


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    YAML = "yaml"


FormatOption = Annotated[Format, typer.Option("--output", "-o", help="The format.")]


def print_data(data: object, output: Format) -> None:
    """Both formats escape every character that could act on a terminal."""
    if output == Format.YAML:
        import yaml

        sys.stdout.write(yaml.safe_dump(data, sort_keys=False, width=120))
    else:
        sys.stdout.write(json.dumps(data, indent=2) + "\n")
