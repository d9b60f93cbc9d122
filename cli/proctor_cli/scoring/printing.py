"""Prints results or a comparison in the format asked for."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from proctor_api.base import Document
from proctor_api.errors import ProctorError
from proctor_cli.scoring.options import Output
from proctor_scorer.tables.formats import Cell, Section, csv_text, markdown, print_sections, printable


def show(output: Output, document: Document, sections: Sequence[Section], rows: Sequence[dict[str, Cell]]) -> None:
    if output == Output.TABLE:
        print_sections(sections)
    elif output == Output.JSON:
        sys.stdout.buffer.write(document.encode())
    else:
        sys.stdout.buffer.write((csv_text(rows) if output == Output.CSV else markdown(sections)).encode())


@contextmanager
def printable_errors() -> Iterator[None]:
    """An error may quote names from a stranger's job folder, which must not act on the terminal."""
    try:
        yield
    except ProctorError as error:
        raise ProctorError("\n".join(map(printable, str(error).split("\n")))) from None
