"""`proctor grep`"""

import re
from enum import StrEnum
from typing import Annotated

import typer

from proctor_cli.runs.options import Causes, Sources, Tasks, VariantPatterns


class Part(StrEnum):
    MESSAGE = "message"
    REASONING = "reasoning"
    CALL = "call"
    RESULT = "result"
    OUTPUT = "output"
    DIFF = "diff"
    VERIFIER = "verifier"


def grep(
    pattern: Annotated[str, typer.Argument(metavar="PATTERN", help="A regular expression, in Python's syntax.")],
    sources: Sources = None,
    variant: VariantPatterns = None,
    task: Tasks = None,
    cause: Causes = None,
    parts: Annotated[list[Part] | None, typer.Option("--in", help="Search only this. May be repeated.")] = None,
    ignore_case: Annotated[bool, typer.Option("--ignore-case", "-i", help="Take capitals for small letters.")] = False,
    fixed: Annotated[bool, typer.Option("--fixed-strings", "-F", help="Take PATTERN as plain text.")] = False,
    count: Annotated[bool, typer.Option("--count", "-c", help="Print only counts for each variant.")] = False,
) -> None:
    """Search the transcripts, diffs and verifiers' output of runs and Harbor jobs.

    \b
      proctor grep -i 'rate limit' nightly ./jobs --cause Failed
      proctor grep 'git log' ./jobs --in call --count

    It prints [SOURCE:]ATTEMPT:PLACE:LINE:TEXT. The place is a file, or a step as the report numbers it. A long line is
    cut around its match. --count gives each variant's matching lines, the attempts that have one, and the attempts that
    had anything to search.

    --in chooses among a transcript's message, reasoning, call and result, the output of an agent that left no
    transcript, the diff, and the verifier's output. The other filters are those of `proctor attempts`. Discarded tries
    are not searched. It holds the evidence of one attempt at a time.

    It exits with 0 if a line matches, 1 if none does, and 2 if something could not be searched, such as a file that is
    damaged or over 32 MiB.
    """
    try:
        compiled = re.compile(re.escape(pattern) if fixed else pattern, re.IGNORECASE if ignore_case else 0)
    except (re.error, OverflowError) as error:
        raise typer.BadParameter(f"{error}. To search for it as it is, give -F", param_hint="PATTERN") from None
    from proctor_api.errors import ProctorError
    from proctor_cli.runs.attempt_list import Filter
    from proctor_cli.scoring.listing import Listing
    from proctor_cli.scoring.searching import TROUBLE, search
    from proctor_cli.ui.terminal import note

    try:
        listing = Listing(sources or (), Filter(variant or (), task or ()), cause or ())
        code = search(listing, compiled, set(parts or Part), only_counts=count)
    except ProctorError as error:
        note(str(error))
        code = TROUBLE
    raise typer.Exit(code)
