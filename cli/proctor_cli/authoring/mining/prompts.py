"""A prompt from a commit's message, and from the names that its tests need to find."""

import builtins
import keyword
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from proctor_cli.authoring.mining.candidates import Candidate
from proctor_cli.authoring.repository import Clone

THIN_WORDS = 15
_CHORE_WORDS = 8
_TELLING_TEXT = 8  # characters; a shorter part of a message may be a word of any
_WORD = re.compile(r"[^\W\d]\w{2,}")
_COMMENT = re.compile(r"#|//|/?\*|>>>")
_STRING = re.compile(r""""((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|`([^`\n]*)`""")
_PATTERN = re.compile(r"(?<=[(, ])/((?:[^/\\\n]|\\.)+)/")  # a regular expression in JavaScript
_PLACEHOLDER = re.compile(r"\$?\{[^}]*\}|%[-+#\d.]*[a-zA-Z]")
_DEFINITION = re.compile(
    r"^[ \t]*(?:export +(?:default +)?)?(?:async +)?"
    r"(?:(?:(?P<python>def)|function\*?|func(?: \([^)]*\))?) +(?P<function>\w+)(?:[\[<][^(\n]*)? *"
    r"\((?:[^()]|\([^()]*\))*\)(?(python)(?: *->[^:\n]+)?|[^{\n]*?(?= *(?:\{|$)))"
    r"|(?:class|type|interface) +(?P<type>\w+)[^{:=\n]*)",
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
    "now must still pass. Your changes to tests, and to files that set up the test runner (such as pyproject.toml, "
    "package.json and go.mod), are left out of the grading. No package can be installed.\n"
)


@dataclass(frozen=True)
class Interface:
    """What the tests use, and only the solution brings."""

    files: list[str]
    signatures: list[str]
    names: list[str]
    messages: list[str]
    places: Mapping[str, str]  # the file of each signature and name, since a test may import it from there

    def text(self) -> str:
        kinds = {
            "New files": self.files,
            "Signatures": self.signatures,
            "New names": self.names,
            "Texts": self.messages,
        }
        places = {item: f" in `{path}`" for item, path in self.places.items()}
        lists = (
            "\n".join([f"{kind}:", *(f"- `{item}`{places.get(item, '')}" for item in items)])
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
    return [text for text in sorted(texts) if not clone.has_text(commit, text, *options)]


def interface_of(clone: Clone, candidate: Candidate) -> Interface:
    base, added = candidate.change.base, "\n".join(solution_lines(clone, candidate))
    tests = "\n".join(_lines(clone.diff(base, candidate.commit, candidate.change.tests, context=0), "+"))
    used = set(_WORD.findall(tests))
    had, has = (
        {path: clone.read(commit, path) for path in sorted(set(candidate.code).intersection(clone.files(commit)))}
        for commit in (base, candidate.commit)
    )
    defined = {path: _signatures(text) for path, text in has.items()}
    old = {path: _signatures(had.get(path, "")) for path in has}
    places = {
        signature: path
        for path, signatures in defined.items()
        for signature, name in signatures.items()
        if name in used and signature not in old[path]
    }
    signatures = list(places)
    # Not a test's own variable, which may have the name of one in the solution.
    own = set(re.findall(r"(?m)^(?:const |let |var |for )?(\w+)(?:, \w+)* (?::?=|in) ", tests))
    in_both = set(_WORD.findall(_STRING.sub("", added))) & set(_WORD.findall(_STRING.sub("", tests)))
    names = _absent_before(
        clone, base, in_both - own - _OF_THE_LANGUAGE - set(_WORD.findall(" ".join(signatures))), "--word-regexp"
    )
    for name in names:
        assignment = re.compile(rf"(?m)^(?:export )?(?:const |let |var |(?:module\.)?exports\.)?{name}\b[^=\n(]*=")
        if place := next((path for path, text in has.items() if assignment.search(text)), None):
            places[name] = place
    functions = {name for signatures in defined.values() for name in signatures.values()}
    messages = [text for text in _messages(clone, candidate, added, tests) if text not in functions]
    return Interface(_new_files(clone, base, has.keys() - had.keys(), tests), signatures, names, messages, places)


def _texts(code: str) -> set[str]:
    parts = (part.strip() for match in _STRING.findall(code) for part in _PLACEHOLDER.split("".join(match)))
    return set(filter(_WORD.search, parts))


def _messages(clone: Clone, candidate: Candidate, added: str, tests: str) -> list[str]:
    """The solution's texts that the tests look for, whole or in part."""
    base = candidate.change.base
    removed = "\n".join(_lines(clone.diff(base, candidate.commit, candidate.code, context=0), "-"))
    patterns = {part.strip() for pattern in _PATTERN.findall(tests) for part in re.split(r"[^\w ,:'-]", pattern)}
    parts = [part for part in _texts(tests) | patterns if len(part) >= _TELLING_TEXT and " " in part]
    texts = _texts(added)
    whole = {text for text in texts if text in tests}
    sought = whole | {part for part in parts if any(part in text for text in texts - whole)}
    # Even if the repository has a phrase elsewhere, nothing says that it is the one to use here.
    phrases = {text for text in sought if " " in text and text not in removed}
    return sorted({*phrases, *_absent_before(clone, base, sought - phrases)})


def _new_files(clone: Clone, base: str, paths: Collection[str], tests: str) -> list[str]:
    """Those that the tests import. Go's tests find any file of their folder, so there only a new folder matters."""
    folders = {PurePosixPath(path).parent for path in clone.files(base) if path.endswith(".go")}
    imports = "\n".join(line for line in tests.split("\n") if re.search(r"\b(import|require|from)\b", line))

    def is_needed(path: PurePosixPath) -> bool:
        if path.suffix == ".go":
            return path.parent not in folders
        stem = path.name.partition(".")[0]
        module = path.parent.name if stem in ("__init__", "index") and path.parent.name else stem
        return bool(re.search(rf"\b{re.escape(module)}\b", imports))

    return [path for path in sorted(paths) if is_needed(PurePosixPath(path))]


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
