"""Small pieces of sentences."""

from collections.abc import Iterable

from proctor_api.errors import shorten

_NAME_LIMIT = 200


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def some_of(names: Iterable[str], limit: int = 5) -> str:
    """The first few names, in order, and how many more there are."""
    ordered = sorted(set(names))
    more = f" and {len(ordered) - limit:,} more" if len(ordered) > limit else ""
    return ", ".join(shorten(name, _NAME_LIMIT) for name in ordered[:limit]) + more


def span(counts: Iterable[int]) -> str:
    return " to ".join(dict.fromkeys(map(str, ordered[:1] + ordered[-1:]))) if (ordered := sorted(counts)) else "0"


def percent(share: float | None) -> str:
    if share is None:
        return "n/a"
    # Only all is shown as 100.0%, and only nothing as 0.0%.
    return f"{share if share in (0, 1) else min(max(share, 0.001), 0.999):.1%}"


def estimated(share: float | None, *, is_estimate: bool) -> str:
    return f"est. {percent(share)}" if is_estimate and share is not None else percent(share)


def points(difference: float | None) -> str:
    return "n/a" if difference is None else f"{difference * 100:+.1f}"


def dollars(usd: float) -> str:
    # A small cost must not read as none.
    return f"${usd:,.2f}" if usd >= 0.1 or usd == 0 else f"${max(usd, 0.0001):.4f}"


def seconds(duration: float) -> str:
    return f"{duration:,.1f} s"


def printable(text: str) -> str:
    """File names need not be UTF-8, but a reply must be."""
    return text.encode(errors="backslashreplace").decode()
