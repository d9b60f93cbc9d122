"""Scripts that their line ends or encoding would break."""

import codecs
import re
from pathlib import Path

from proctor_api.errors import RefusedError

SHELL_SUFFIXES = (".sh", ".bash")

_BYTES_READ = 1 << 18
# Only one that is opened and closed by lines that end in LF.
_HEREDOC = re.compile(rb"""<<-? *['"\\]?([A-Za-z_]\w*)\b[^\r\n]*\n.*?^\t*\1$""", re.DOTALL | re.MULTILINE)


def check_script(task: Path, name: str, *, is_shell: bool = False) -> None:
    """Other interpreters take CRLF, so only the `#!` line of their scripts counts."""
    with (task / name).open("rb") as file:
        data = file.read(_BYTES_READ)
    if data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise RefusedError(f"{name} starts with a byte order mark, which breaks a script. Save it as plain UTF-8.")
    first = data.partition(b"\n")[0]
    if b"\r" in first or ((is_shell or names_a_shell(first)) and _is_mostly_crlf(data)):
        raise RefusedError(f"{name} has CRLF line ends, which break a script. Save it with LF line ends.")


def names_a_shell(first_line: bytes) -> bool:
    return bool(re.match(rb"#!.*\b(a|ba|da|k|z)?sh\b", first_line))


def _is_mostly_crlf(data: bytes) -> bool:
    """A few such lines, or those of a heredoc, may be data."""
    if b"\r\n" not in data:
        return False
    code = _HEREDOC.sub(b"", data)
    return 0 < code.count(b"\n") <= 2 * code.count(b"\r\n")
