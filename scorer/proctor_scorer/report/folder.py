"""Writes a report to a folder, and touches no file there that is not an earlier report's, unchanged."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import batched, chain
from pathlib import Path
from uuid import uuid4

from proctor_api.errors import ProctorError
from proctor_scorer.report import addresses
from proctor_scorer.report.pages import Page, Report

_WRITERS = 8
_PAGES_HELD = 256
# Each page ends with the digest of the rest. Unlike a list of files, that is still true after an interruption.
# A script takes it as a comment too.
_SEAL = b"\n<!-- proctor report %s -->\n"
_SEALED = re.compile(rb"(.*)\n<!-- proctor report ([0-9a-f]{64}) -->\n", re.DOTALL)


def check_folder(folder: Path) -> None:
    """What can be told before any evidence is read."""
    with _explained(folder):
        for path in (folder, folder / "attempts", folder / "variants"):
            if (path.is_symlink() and path != folder) or (path.exists() and not path.is_dir()):
                raise ProctorError(f"{path} is not a plain folder. Name another folder for the report.")
        _refuse_unless_ours(folder / addresses.FIRST_PAGE)


def write_report(
    report: Report, folder: Path, advance: Callable[[int], object] = lambda pages: None, written: Mapping[str, str] = {}
) -> dict[str, str]:
    """`advance` is told of the pages as they are written. Given what it returned before, it skips unchanged ones."""
    check_folder(folder)
    with _explained(folder):
        paths = {addresses.FIRST_PAGE, *report.paths()}
        inputs: dict[str, str] = {}
        kept = (
            {page.path for page in report.attempt_pages() if written.get(page.path) == page.inputs}
            if written
            else set()
        )
        for path in paths - kept:
            _refuse_unless_ours(folder / path)
        # If it stops halfway, the first page says so.
        _write(folder, Page(addresses.FIRST_PAGE, lambda: report.first_page(report.attempt_count - len(kept))))
        with ThreadPoolExecutor(_WRITERS) as pool:
            for batch in batched(chain(report.summary_pages(), report.attempt_pages()), _PAGES_HELD):
                list(pool.map(lambda page: _write(folder, page), (page for page in batch if page.path not in kept)))
                inputs |= {page.path: page.inputs for page in batch}
                advance(len(batch))
        _write(folder, Page(addresses.FIRST_PAGE, report.first_page))
        # An earlier report's transcripts must not be passed on with this one.
        for path in _pages_in(folder):
            if path not in paths and _is_ours(folder / path):
                (folder / path).unlink()
    return inputs


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        where = error.filename or folder
        raise ProctorError(f"Cannot write {where}: {error.strerror}. Mend that, or name another folder.") from None


def _pages_in(folder: Path) -> Iterator[str]:
    paths = [*folder.glob("*.html"), *folder.glob("attempts/*.html"), *folder.glob("variants/*.html")]
    return filter(addresses.PAGE.fullmatch, (path.relative_to(folder).as_posix() for path in paths))


def _refuse_unless_ours(path: Path) -> None:
    if path.exists(follow_symlinks=False) and not _is_ours(path):
        raise ProctorError(
            f"{path} was not written by `proctor report`, or was changed since. Move it away, or name another folder."
        )


def _is_ours(path: Path) -> bool:
    sealed = _SEALED.fullmatch(path.read_bytes()) if path.is_file() and not path.is_symlink() else None
    return sealed is not None and _digest(sealed[1]) == sealed[2]


def _digest(page: bytes) -> bytes:
    return hashlib.sha256(page).hexdigest().encode()


def _write(folder: Path, page: Page) -> None:
    data, path = page.make(), folder / page.path
    path.parent.mkdir(parents=True, exist_ok=True)
    # Half a page would have no seal, and would stop the next try.
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        draft.write_bytes(data + _SEAL % _digest(data))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
