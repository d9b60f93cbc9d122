"""The Secrets that sources name, and addresses that must hold none."""

from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from proctor_runner.tasks.sources.errors import SourceError


def read_secret(secrets: Path, name: str, *keys: str) -> list[str]:
    missing = [key for key in keys if not (secrets / name / key).is_file()]
    if missing:
        raise SourceError(
            "secretName",
            f'the Secret "{name}" is missing or lacks {" and ".join(missing)}. '
            f"Create it in the suite's namespace, with the keys {' and '.join(keys)}.",
        )
    # `--from-file` keeps the line end that an editor left.
    return [(secrets / name / key).read_text(errors="replace").strip() for key in keys]


def checked_url(url: str, field: str, schemes: tuple[str, ...]) -> SplitResult:
    """The refusals do not repeat the address, which may hold a token."""
    unusable = SourceError(
        field, f"is not an address that Proctor can fetch. Give one that starts with {schemes[0]}://."
    )
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        raise unusable from None
    if not url.startswith(tuple(f"{scheme}://" for scheme in schemes)) or not url.isprintable() or " " in url:
        raise unusable
    if not parts.hostname or parts.hostname.startswith("-"):
        raise unusable
    if parts.username is not None:
        raise SourceError(field, "holds credentials, which all readers would see. Put them in a Secret: secretName.")
    return parts
