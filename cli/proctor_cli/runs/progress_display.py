"""Shows a run's progress: redrawn in place on a terminal, and otherwise as a line for each change."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TextIO

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from proctor_api.resources.run_status import Phase, VariantCounts
from proctor_api.wording import dollars, percent
from proctor_cli.runs import progress
from proctor_cli.runs.evalruns import EvalRun
from proctor_cli.ui.terminal import one_line

type Show = Callable[[EvalRun], None]

_LINE_SECONDS = 10  # between lines that tell only of progress
_BAR_WIDTHS = (8, 40)
_MARGIN = 3  # or the ^C that a terminal echoes would wrap, and the last redrawing would be a line off
_HEADERS = ("done", "active", "provisional", "spend")
_STYLES = {Phase.STALLED: "red", Phase.FAILED: "red", Phase.SUSPENDED: "yellow", Phase.COMPLETE: "green"}


@contextmanager
def display(stream: TextIO) -> Iterator[Show]:
    if not stream.isatty() or os.environ.get("TERM") == "dumb":
        yield Lines(stream).show
        return
    console, pace = Console(file=stream, highlight=False), progress.Pace()
    with Live(console=console, auto_refresh=False, redirect_stdout=False) as live:

        def show(run: EvalRun) -> None:
            now = datetime.now(UTC)
            bar = "#-" if console.options.ascii_only else "█░"
            live.update(Group(*screen(run, now, pace.seconds_left(run, now), console.width, bar)), refresh=True)

        yield show


class Lines:
    def __init__(self, stream: TextIO, now: Callable[[], datetime] = lambda: datetime.now(UTC)) -> None:
        self._stream, self._now = stream, now
        self._pace = progress.Pace()
        self._last: tuple[object, list[str], datetime] | None = None

    def show(self, run: EvalRun) -> None:
        now, ready = self._now(), run.condition("Ready")
        left = progress.time_left(self._pace.seconds_left(run, now))
        kind = (progress.phase_of(run), ready and ready.reason)
        figures = [*progress.totals(run), *progress.provisional(run)]
        words = [progress.state_of(run), *(f"{remark}." for remark in progress.remarks(run.status))]
        if self._last and kind == self._last[0]:
            _, said, said_at = self._last
            if figures + words == said or (now - said_at).total_seconds() < _LINE_SECONDS:
                return
        self._last = kind, figures + words, now
        summary = ", ".join([f"{run.name} {kind[0]}", *figures, *left])
        print(f"{now:%H:%M:%SZ} {summary}. {' '.join(words)}", file=self._stream, flush=True)


def screen(run: EvalRun, now: datetime, seconds_left: float | None, width: int, bar: str) -> list[Text]:
    """What is stuck comes before the variants, of which a short terminal may cut some off."""
    status = run.status
    style = _STYLES.get(status.phase, "") if status.phase and run.is_current else ""
    title = Text.assemble((run.name, "bold"), "  ", (progress.phase_of(run), style))
    if status.started_at:
        ended_at = status.finished_at if run.has_ended else None
        span = progress.duration(((ended_at or now) - status.started_at).total_seconds())
        title.append(f"  took {span}" if ended_at else f"  started {span} ago", "dim")
    lines = [title]
    if figures := [*progress.totals(run), *progress.time_left(seconds_left)]:
        lines.append(Text(", ".join(figures)))
    lines += [Text(progress.state_of(run), style), *map(Text, progress.remarks(status))]
    if (rows := progress.rows_of(run)) and not run.has_ended:
        lines += [Text(), *_table(rows, width, bar)]
    return lines


def _table(rows: list[VariantCounts], width: int, bar: str) -> list[Text]:
    cells = [_HEADERS, *map(_figures, rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    figures = ["".join(cell.rjust(size + 2) for cell, size in zip(row, widths, strict=True)) for row in cells]
    room = width - _MARGIN - len(figures[0]) - 2
    name_width = max(len("variant"), min(max(len(row.name) for row in rows), room - _BAR_WIDTHS[0]))
    bar_width = min(max(room - name_width, 0), _BAR_WIDTHS[1])
    lines = [Text("variant".ljust(name_width + 2 + bar_width) + figures[0], "dim")]
    for row, text in zip(rows, figures[1:], strict=True):
        done = bar_width * row.finished // max(row.planned, 1)
        name = _shortened(one_line(row.name), name_width).ljust(name_width + 2)
        lines.append(Text.assemble(name, (bar[0] * done, "cyan"), (bar[1] * (bar_width - done), "dim"), text))
    return lines


def _figures(row: VariantCounts) -> tuple[str, ...]:
    score = "-" if row.provisional_index is None else percent(row.provisional_index)
    return (
        f"{row.finished}/{row.planned}",
        str(row.active),
        score,
        "-" if row.spend_usd is None else dollars(row.spend_usd),
    )


def _shortened(name: str, width: int) -> str:
    """In the middle, since variants' names tend to differ at their ends."""
    if len(name) <= width:
        return name
    head = (width - 2) // 2
    return f"{name[:head]}..{name[head + 2 - width :]}"
