"""Finds the programs that a shell script starts. It follows quoting and nesting, and evaluates nothing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

UNKNOWN = "$?"  # stands for a word that only running the script would tell
_DEPTH_LIMIT = 6

_QUOTED = r"""'[^']*+'?|"(?:[^"\\]++|\\.)*+"?"""
_TOKEN = re.compile(
    r"(?P<blank>[ \t\r]+|\\\n|#[^\n]*)"
    r"|(?P<redirect>\d?(?:<<<|<<-?|&>>?|>[>&|]?|<&?)(?!\())"
    r"|(?P<open>[$<>]?\(|`)|(?P<close>\))|(?P<end>[\n;&|])"
    rf"""|(?P<word>(?:[^\s;&|()<>`'"\\$]++|\$(?!\()|\\.|{_QUOTED})++)""",
    re.S,
)
_PART = re.compile(rf"\\.|{_QUOTED}", re.S)
_ESCAPE_IN_QUOTES = re.compile(r'\\(["\\$`])')
_SUBSTITUTION = re.compile(r"(?<!\\)\$\(([^()]*+)\)")
_ASSIGNMENT = re.compile(r"\w+=")
_DURATION = re.compile(r"[\d.]+[smh]?")
_SHELL_CODE_OPTION = re.compile(r"-[a-z]*c[a-z]*")
_PYTHON = re.compile(r"(python|pypy)[\d.]*")

SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ash"})
_KEYWORDS = frozenset({"if", "then", "elif", "else", "while", "until", "do", "!", "{"})
# Each of these runs the rest of its words as a command.
_WRAPPER = re.compile(
    r"(sudo|env|time|timeout|nice|nohup|setsid|exec|command|stdbuf|xargs|xvfb-run|cross-env|npx|pnpx|bunx|uvx|c8|nyc)"
    r"|(uv|poetry|pipenv|pdm|hatch|pixi|rye|conda|mamba|micromamba|coverage) run|(npm|pnpm|yarn|bundle) (exec|dlx)"
)
_TAKES_A_VALUE = re.compile(
    r"--(with|python|extra|group|project|directory|package|from|name|prefix|filter|workspace|cwd|dir"
    r"|import|require|loader|loglevel)"
)
# The letters of the short options that take one. Each program has its own: `sudo -u app`, but `python -u app.py`.
_LETTERS_WITH_A_VALUE = {
    **dict.fromkeys(("conda", "mamba", "micromamba", "npx", "nice"), "np"),
    **dict.fromkeys(("make", "gmake", "ninja"), "CIf"),
    **dict.fromkeys(("sudo", "env"), "ugC"),
    **dict.fromkeys(("node", "tsx", "ts-node", "ruby", "perl"), "rIP"),
    **dict.fromkeys(("uv", "uvx"), "pw"),
    **dict.fromkeys(("go", "pnpm", "poetry"), "CF"),
    **dict.fromkeys(("xargs", "xvfb-run"), "nsIP"),
    **dict.fromkeys(SHELLS, "o"),
    "npm": "wC",
    "python": "WX",
    "timeout": "ks",
}


@dataclass
class Command:
    words: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)  # files, as are outputs
    outputs: list[str] = field(default_factory=list)
    fed: str = ""  # the text of a here-document

    @property
    def program(self) -> str:
        return _program(self.words[0]) if self.words else ""


def commands_of(script: str, depth: int = 0) -> Iterator[Command]:
    """Each without its wrappers, so that `timeout 60 bash -c 'npx jest'` gives `jest`."""
    if depth > _DEPTH_LIMIT:
        yield Command([UNKNOWN])
        return
    for written in _Parser(script, depth).parse():
        command = replace(written, words=_unwrapped(written.words))
        inner = _inner_script(command)
        if inner is not None:
            yield from commands_of(inner, depth + 1)
            command.words = []
        yield command


def without_options(program: str, words: Sequence[str]) -> list[str]:
    """From the first word that is neither an option nor an option's value."""
    return list(words[_after_options(program, words, 0) :])


def _after_options(program: str, words: Sequence[str], at: int) -> int:
    short = {f"-{letter}" for letter in _LETTERS_WITH_A_VALUE.get(program, "")}
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in short or _TAKES_A_VALUE.fullmatch(words[at]) else 1
    return at


def _program(word: str) -> str:
    name = word.rpartition("/")[2].partition("@")[0]
    return "python" if _PYTHON.fullmatch(name) else name


def _unwrapped(words: list[str]) -> list[str]:
    at = 0
    while at < len(words):
        name, rest = _program(words[at]), words[at + 1 : at + 6]
        if words[at] in _KEYWORDS or _ASSIGNMENT.match(words[at]) or _DURATION.fullmatch(words[at]):
            at += 1
        elif name == "command" and rest[:1] in (["-v"], ["-V"]):
            break
        elif name == "python" and "-m" in rest[: _after_options(name, rest, 0)]:
            at += rest.index("-m") + 2
        elif wrapper := _WRAPPER.fullmatch(name) or _WRAPPER.fullmatch(" ".join([name, *rest[:1]])):
            at = _after_options(name, words, at + len(wrapper[0].split()))
            words = [*words, UNKNOWN] if name == "xargs" and words[-1] != UNKNOWN else words
        else:
            break
    return words[at:]


def _inner_script(command: Command) -> str | None:
    arguments = command.words[1:]
    if command.program == "eval":
        return " ".join(arguments)
    if command.program not in SHELLS:
        return None
    for at, word in enumerate(arguments[:-1]):
        if _SHELL_CODE_OPTION.fullmatch(word):
            return arguments[at + 1]
    return command.fed if command.fed and not without_options(command.program, arguments) else None


def _unquoted(match: re.Match[str]) -> str:
    part = match[0]
    if part[0] == "\\":
        return part[1:].strip("\n")
    inside = part[1:].removesuffix(part[0])
    return inside if part[0] == "'" else _ESCAPE_IN_QUOTES.sub(r"\1", inside)


class _Parser:
    def __init__(self, script: str, depth: int) -> None:
        self._script, self._depth, self._at = script, depth, 0
        self._done: list[Command] = []
        self._current = Command()
        self._outer: list[tuple[str, Command]] = []  # what opened each nesting, and the command that it interrupts
        self._redirect = ""
        self._awaiting_text: list[tuple[str, Command]] = []

    def parse(self) -> list[Command]:
        previous = None
        while token := _TOKEN.search(self._script, self._at):
            self._at, kind, text = token.end(), token.lastgroup, token[0]
            if kind == "word":
                self._word(text, joined=previous == "close")
            elif kind == "redirect":
                self._redirect = text.lstrip("0123456789")
            elif kind == "close" or (text == "`" and self._outer and self._outer[-1][0] == "`"):
                self._close()
            elif kind == "open":
                self._open(text, joined=previous == "word")
            elif kind == "end":
                self._end()
                if text == "\n":
                    self._read_here_documents()
            previous = kind
        self._end()
        return self._done

    def _word(self, text: str, joined: bool) -> None:
        for part in _PART.findall(text):
            for inner in _SUBSTITUTION.findall(part) if part[0] == '"' else ():
                self._done += commands_of(inner, self._depth + 1)
        self._add(_PART.sub(_unquoted, text), joined)

    def _add(self, word: str, joined: bool) -> None:
        redirect, self._redirect, command = self._redirect, "", self._current
        if redirect in ("<<", "<<-"):
            self._awaiting_text.append((word, command))
        elif redirect == "<<<":
            command.fed = word
        elif redirect:
            (command.inputs if redirect == "<" else command.outputs).append(word)
        elif joined and command.words:
            command.words[-1] += word
        else:
            command.words.append(word)

    def _open(self, opener: str, joined: bool) -> None:
        if opener != "(" or joined:
            self._add(UNKNOWN, joined)
        self._outer.append((opener, self._current))
        self._current = Command()

    def _close(self) -> None:
        self._end()
        if self._outer:
            self._current = self._outer.pop()[1]

    def _end(self) -> None:
        if self._current != Command():
            self._done.append(self._current)
        self._current = Command()

    def _read_here_documents(self) -> None:
        for delimiter, command in self._awaiting_text:
            start = self._at
            while self._at < len(self._script):
                end = self._script.find("\n", self._at) + 1 or len(self._script)
                line, self._at = self._script[self._at : end], end
                if line.strip() == delimiter:
                    break
            command.fed = self._script[start : self._at].rstrip().removesuffix(delimiter)
        self._awaiting_text = []
