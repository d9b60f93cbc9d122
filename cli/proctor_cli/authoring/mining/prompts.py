"""A prompt from a commit's message, and from the names that its tests need to find."""

import builtins
import keyword
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from proctor_cli.authoring.mining.candidates import Candidate
from proctor_cli.authoring.repository import Clone

THIN_WORDS = 15
_CHORE_WORDS = 8
_ITEMS = 25
_WORD = re.compile(r"[^\W\d]\w{2,}")
_COMMENT = re.compile(r"#|//|/?\*|>>>")
_STRING = re.compile(r""""((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|`([^`\n]*)`""")
_PLACEHOLDER = re.compile(r"\$?\{[^}]*\}|%[-+#\d.]*[a-zA-Z]")
_DEFINITION = re.compile(
    r"^[ \t]*(?:export +(?:default +)?)?(?:async +)?"
    r"(?:(?:def|function\*?|func(?: \([^)]*\))?) +(?P<function>\w+)(?:[\[<][^(\n]*)? *\((?:[^()]|\([^()]*\))*\)[^{\n]*?"
    r"(?=:? *(?:\{|#|$))|(?:class|type|interface) +(?P<type>\w+)[^{:=\n]*)",
    re.MULTILINE,
)
_NOISE = re.compile(
    r"^[\w-]+-by:.*$|^(Change-Id|Refs?|PR-URL):.*$|^-{5,}$|^\[pre-commit\.ci\].*|^for more information, see .*|^\* "
    r"|\b(fix(es|ed)?|close[sd]?|resolve[sd]?):? +(#\d+|https?://\S+)|\(https?://\S+\)|https?://\S+|\(#\d+\)"
    r"|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b",
    re.MULTILINE | re.IGNORECASE,
)
# What a branch's lesser commits say, in a paragraph of one line.
_CHORE = re.compile(r".*\b(typos?|lint\w*|mypy|comments?|clean ?ups?|review|tests?|docs|changelog)\b.*", re.IGNORECASE)
_OF_THE_LANGUAGE = {*dir(builtins), *keyword.kwlist, "const", "let", "typeof", "undefined", "switch", "defer"}
_TELLING_LENGTH = 20  # a shorter line of code may be in any sentence
_CLOSING = (
    "Make this change in the repository in the working directory. Hidden tests will check it, and the tests that pass "
    "now must still pass. Your own changes to tests are not graded, and no package can be installed.\n"
)


@dataclass(frozen=True)
class Interface:
    """What the tests use, and only the solution brings."""

    files: list[str]
    signatures: list[str]
    names: list[str]
    messages: list[str]

    def text(self) -> str:
        kinds = {
            "New files": self.files,
            "Signatures": self.signatures,
            "New names": self.names,
            "Texts": self.messages,
        }
        lists = (
            "\n".join([f"{kind}:", *(f"- `{item}`" for item in items[:_ITEMS])])
            for kind, items in kinds.items()
            if items
        )
        body = "\n\n".join(lists)
        return body and f"The tests expect these, spelled exactly so.\n\n{body}"


def _lines(diff: str, sign: str) -> list[str]:
    lines = (line[1:].strip() for line in diff.split("\n") if line.startswith(sign) and not line.startswith(sign * 3))
    return [line for line in lines if line and not _COMMENT.match(line)]


def solution_lines(clone: Clone, candidate: Candidate) -> list[str]:
    return _lines(clone.diff(candidate.change.base, candidate.commit, candidate.code, context=0), "+")


def _signatures(source: str) -> dict[str, str]:
    """Each on one line, with its name."""
    found = ((" ".join(match[0].split()), match["function"] or match["type"]) for match in _DEFINITION.finditer(source))
    return {re.sub(r"(?<=\() |,? (?=\))", "", signature): name for signature, name in found}


def _absent_before(clone: Clone, commit: str, texts: Collection[str], *options: str) -> list[str]:
    return [text for text in sorted(texts)[: 4 * _ITEMS] if not clone.has_text(commit, text, *options)]


def interface_of(clone: Clone, candidate: Candidate) -> Interface:
    base, added = candidate.change.base, "\n".join(solution_lines(clone, candidate))
    tests = "\n".join(_lines(clone.diff(base, candidate.commit, candidate.change.tests, context=0), "+"))
    used = set(_WORD.findall(tests))
    had, has = (set(candidate.code).intersection(clone.files(commit)) for commit in (base, candidate.commit))
    old = _signatures("\n".join(clone.read(base, path) for path in sorted(had)))
    new = _signatures("\n".join(clone.read(candidate.commit, path) for path in sorted(has)))
    signatures = [signature for signature, name in new.items() if name in used and signature not in old]
    # Not a test's own variable, which may have the name of one in the solution.
    own = set(re.findall(r"(?m)^(?:const |let |var |for )?(\w+)(?:, \w+)* (?::?=|in) ", tests))
    in_both = set(_WORD.findall(_STRING.sub("", added))) & set(_WORD.findall(_STRING.sub("", tests)))
    names = _absent_before(
        clone, base, in_both - own - _OF_THE_LANGUAGE - set(_WORD.findall(" ".join(signatures))), "--word-regexp"
    )
    parts = (part.strip() for match in _STRING.findall(added) for part in _PLACEHOLDER.split("".join(match)))
    messages = _absent_before(
        clone, base, {part for part in parts if _WORD.search(part) and part in tests} - {*new.values()}
    )
    stems = {path: path.rpartition("/")[2].partition(".")[0] for path in sorted(has - had) if not path.endswith(".go")}
    imports = "\n".join(line for line in tests.split("\n") if re.search(r"\b(import|require|from)\b", line))
    files = [path for path, stem in stems.items() if re.search(rf"\b{re.escape(stem)}\b", imports)]
    return Interface(files, signatures, names, messages)


def giving_away(text: str, solution: Sequence[str]) -> list[str]:
    """The lines of the text that repeat a statement of the solution."""
    telling = [line for line in solution if len(line) >= _TELLING_LENGTH and not _DEFINITION.match(line)]
    code = [line for line in telling if re.search(r"(^(return|if|for|raise|throw)\b|[^=]=[^=])", line)]
    return [line for line in text.split("\n") if any(each in line for each in code)]


def description_of(message: str, solution: Sequence[str]) -> str:
    """The message without what points to the fix or repeats it."""
    given_away = giving_away(message, solution)
    lines = (_NOISE.sub("", line).rstrip() for line in message.split("\n") if line not in given_away)
    paragraphs: dict[str, str] = {}
    for paragraph in map(str.strip, re.split(r"\n{2,}", "\n".join(lines))):
        is_chore = paragraphs and len(paragraph.split()) < _CHORE_WORDS and _CHORE.fullmatch(paragraph)
        if _WORD.search(paragraph) and not is_chore:
            paragraphs.setdefault(re.sub(r"\W", "", paragraph.lower()), paragraph)
    return "\n\n".join(paragraphs.values())


def is_thin(description: str) -> bool:
    return len(description.split()) < THIN_WORDS


def prompt_of(description: str, interface: Interface) -> str:
    return "\n\n".join(filter(None, (description.strip(), interface.text(), _CLOSING)))
