"""Writes tables and sentences for a terminal, as Markdown or as CSV. Users' text stays text in all three."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TextIO

from rich import box
from rich.console import Console
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

_MARKDOWN_MARKS = re.compile(r"[\\`*_\[\]<>|&~$#]|(?<=:)/(?=/)|(?<=www)\.")
_LIST_START = re.compile(r"^(\d*)([-+.)])(?= )")
_FORMULA_STARTS = ("=", "+", "-", "@")
# A pipe has no width, and a folded cell cannot be searched for.
_PIPE_WIDTH = 1000


class Table(NamedTuple):
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    name_columns: int = 1  # these come first and are set left; the rest are figures


class Remarks(NamedTuple):
    title: str
    sentences: Sequence[str]


type Section = Table | Remarks
type Cell = str | float | bool | None


def print_sections(sections: Iterable[Section], console: Console | None = None) -> None:
    if console is None:
        console = Console() if Console().is_terminal else Console(width=_PIPE_WIDTH)
    for section in filter(_has_content, sections):
        console.print(Text(printable(section.title), style="bold"))
        if isinstance(section, Table):
            console.print(_rich_table(section))
        else:
            for sentence in section.sentences:
                console.print(Text(f"- {printable(sentence)}"))
        console.print()


def markdown(sections: Iterable[Section]) -> str:
    lines: list[str] = []
    for section in filter(_has_content, sections):
        lines += [f"### {_escaped(section.title)}", ""]
        if isinstance(section, Table):
            rule = ["---" if column < section.name_columns else "---:" for column in range(len(section.headers))]
            cells = [map(_escaped, section.headers), rule, *(map(_escaped, row) for row in section.rows)]
            lines += [f"| {' | '.join(row)} |" for row in cells]
        else:
            lines += ["- " + _LIST_START.sub(r"\1\\\2", _escaped(sentence).lstrip()) for sentence in section.sentences]
        lines.append("")
    return "\n".join(lines)


def csv_text(rows: Sequence[dict[str, Cell]]) -> str:
    """A header and a line for each row. What is missing is an empty cell."""
    text = io.StringIO()
    write_csv(text, rows[0] if rows else (), (row.values() for row in rows))
    return text.getvalue()


def write_csv(out: TextIO, headers: Iterable[str], rows: Iterable[Iterable[Cell]]) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(headers)
    writer.writerows(map(_csv_cell, row) for row in rows)


def _has_content(section: Section) -> bool:
    return bool(section.rows if isinstance(section, Table) else section.sentences)


def _rich_table(table: Table) -> RichTable:
    columns = [
        Column(Text(printable(header)), justify="left" if index < table.name_columns else "right", overflow="fold")
        for index, header in enumerate(table.headers)
    ]
    result = RichTable(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in table.rows:
        result.add_row(*(Text(printable(cell)) for cell in row))
    return result


def printable(text: str) -> str:
    """Spell out line breaks, escape sequences and the like, which would otherwise act."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _escaped(text: str) -> str:
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", printable(text))


def _csv_cell(value: Cell) -> str | float | None:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    text = printable(value)
    # A spreadsheet would run it.
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
