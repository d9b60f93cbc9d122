"""Prints what `proctor grep` finds, as it finds it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection

from proctor_cli.scoring.listing import Listing
from proctor_cli.ui.terminal import columns, note, one_line, plain, say
from proctor_scorer.report.lines import Unread, lines_of

MATCHED, UNMATCHED, TROUBLE = 0, 1, 2
_CONTEXT = 150
_COUNTED = ("LINES", "ATTEMPTS", "SEARCHED")


def search(listing: Listing, pattern: re.Pattern[str], parts: Collection[str], *, only_counts: bool) -> int:
    """Returns grep's exit code."""
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    has_trouble, unsearched = False, 0
    for row, attempt, variant in listing:
        name = one_line(f"{row.source}:{row.attempt}" if listing.has_several_sources else row.attempt)
        matches, has_text = 0, False
        for line in lines_of(variant, attempt, parts) if attempt else ():
            if isinstance(line, Unread):
                has_trouble = True
                note(f"{name}: {one_line(line.reason)}")
                continue
            has_text = True
            # As it is printed, so that a colour within a phrase does not hide it.
            if match := pattern.search(plain(line.text)):
                matches += 1
                if not only_counts:
                    say(f"{name}:{one_line(line.place)}:{line.number}:{_around(match)}")
        source = f"{len(variant.sources):,} jobs" if len(variant.sources) > 1 else row.source
        counts[source, row.variant].update(LINES=matches, ATTEMPTS=int(matches > 0), SEARCHED=int(has_text))
        unsearched += not has_text
    if only_counts:
        rows = [(*map(one_line, key), *(str(own[name]) for name in _COUNTED)) for key, own in counts.items()]
        say("\n".join(columns([("SOURCE", "VARIANT", *_COUNTED), *rows])))
    if unsearched:
        note(f"Attempts that are unfinished, or left nothing to search: {unsearched:,}.")
    return TROUBLE if has_trouble else MATCHED if any(own["LINES"] for own in counts.values()) else UNMATCHED


def _around(match: re.Match[str]) -> str:
    start, end = max(0, match.start() - _CONTEXT), min(match.end(), match.start() + _CONTEXT) + _CONTEXT
    return "..." * (start > 0) + match.string[start:end] + "..." * (end < len(match.string))
