"""Reading a Dockerfile as far as its instructions and the images that they name."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from proctor_api.errors import RefusedError
from proctor_api.pods.machines import own_architecture
from proctor_runner.images import references

_DIRECTIVE = re.compile(r"\s*#\s*(\w+)\s*=\s*(\S+)\s*")
_WORD = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|\S)+""")
_HERE_DOCUMENT = re.compile(r"""\d*<<(-?)["']?([^<"']*)["']?""")
_VARIABLE = re.compile(r"\$(?:(?P<bare>\w+)|\{(?P<name>\w+)(?:(?P<test>:?[-+])(?P<other>(?:[^{}]|\{[^{}]*\})*))?\})")
_FLAGS = re.compile(r"(?:--\S+\s+)*")
_FROM = re.compile(rf"(?P<flags>{_FLAGS.pattern})(?P<image>\S+)(?:\s+as\s+(?P<stage>\S+))?", re.IGNORECASE)
_SOURCE = re.compile(r"(?:--from=|--mount=(?:\S*,)?from=)([^\s,]+)")


class Instruction(NamedTuple):
    keyword: str  # in capitals
    value: str  # on one line, without its here-documents
    lines: range  # counted from 0, without its here-documents


class Use(NamedTuple):
    """An image, as opposed to an earlier stage, that FROM, COPY --from or RUN --mount names."""

    instruction: Instruction
    written: str
    image: str  # with variables filled in


def instructions(text: str) -> Iterator[Instruction]:
    lines = text.split("\n")
    continued = re.compile(re.escape(_escape_character(lines)) + r"[ \t]*$")
    position = 0
    while position < len(lines):
        start, whole = position, ""
        while position < len(lines):
            line, position = lines[position], position + 1
            if line.strip() and not line.lstrip().startswith("#"):
                whole += continued.sub("", line)
                if not continued.search(line):
                    break
            elif not whole:
                start = position
        if whole.strip():
            keyword, value = [*whole.split(None, 1), ""][:2]
            yield Instruction(keyword.upper(), value.strip(), range(start, position))
            if keyword.upper() in ("RUN", "COPY", "ADD"):
                position = _past_here_documents(value, lines, position)


def _escape_character(lines: Sequence[str]) -> str:
    for line in lines:
        if not (directive := _DIRECTIVE.fullmatch(line)):
            break
        if directive[1].lower() == "escape":
            return directive[2]
    return "\\"


def _past_here_documents(value: str, lines: Sequence[str], position: int) -> int:
    """Their lines are not instructions, though Python's `from a import b` looks like one."""
    words = _WORD.findall(value)
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if opening := _HERE_DOCUMENT.fullmatch(word):
            end, indent = opening[2] or following.strip("\"'"), "\t" if opening[1] else ""
            ends = (index + 1 for index in range(position, len(lines)) if lines[index].lstrip(indent) == end)
            position = next(ends, position) if end else position
    return position


def image_uses(text: str, arguments: Mapping[str, str]) -> list[Use]:
    """A refusal starts with the line, if one is at fault."""
    variables, uses = _platform_variables(), []
    stages: list[str] = []
    for instruction in instructions(text):
        try:
            if instruction.keyword == "ARG" and not stages:
                variables |= _declared(instruction.value, variables, arguments)
            for written in _names_in(instruction, has_stage=bool(stages)):
                image = _filled(written, variables)
                if image != "scratch" and not (image and image.lower() in stages) and not image.isdigit():
                    _check_reference(written, image)
                    uses.append(Use(instruction, written, image))
            if instruction.keyword == "FROM":
                stages.append((_from(instruction)["stage"] or "").lower())
        except RefusedError as error:
            raise RefusedError(f"line {instruction.lines.start + 1}: {error}") from None
    if not stages:
        raise RefusedError("has no FROM. Add one.")
    return uses


def _platform_variables() -> dict[str, str]:
    architecture = own_architecture()
    values = {"OS": "linux", "ARCH": architecture, "PLATFORM": f"linux/{architecture}"}
    return {side + name: value for side in ("BUILD", "TARGET") for name, value in values.items()}


def _declared(value: str, known: Mapping[str, str], arguments: Mapping[str, str]) -> dict[str, str]:
    declared: dict[str, str] = {}
    for name, equals, default in (word.partition("=") for word in _WORD.findall(value)):
        if name in arguments:
            declared[name] = arguments[name]
        elif equals:
            declared[name] = _filled(default, {**known, **declared})
    return declared


def _filled(word: str, variables: Mapping[str, str]) -> str:
    def fill(use: re.Match[str]) -> str:
        value, test = variables.get(use["bare"] or use["name"]), use["test"] or ""
        is_set = bool(value) if test.startswith(":") else value is not None
        if test and is_set == test.endswith("+"):
            return _filled(use["other"], variables)
        return "" if test.endswith("+") else value or ""

    return _VARIABLE.sub(fill, re.sub("[\"']", "", word))


def _from(instruction: Instruction) -> re.Match[str]:
    if not (match := _FROM.fullmatch(instruction.value)):
        raise RefusedError("FROM cannot be read. Write FROM image, or FROM image AS name.")
    return match


def _flags(instruction: Instruction) -> str:
    match = _FLAGS.match(instruction.value)
    return match[0] if match else ""


def _names_in(instruction: Instruction, *, has_stage: bool) -> list[str]:
    if instruction.keyword == "FROM":
        return [_from(instruction)["image"]]
    if not has_stage and instruction.keyword != "ARG":
        raise RefusedError(f"{instruction.keyword} comes before any FROM. Start with FROM.")
    return _SOURCE.findall(_flags(instruction)) if instruction.keyword in ("COPY", "RUN") else []


def _check_reference(written: str, image: str) -> None:
    try:
        references.parse(image)
    except RefusedError:
        if "$" not in written:
            raise
        raise RefusedError(
            f"{written} comes to {image!r}, which names no image. Give its ARG a default above the first FROM."
        ) from None


def for_builder(text: str, arguments: Mapping[str, str], local_names: Mapping[str, str], declare: Sequence[str]) -> str:
    """The Dockerfile with each image under its local name, and with more ARGs in every stage."""
    uses = image_uses(text, arguments)
    if unknown := [use.image for use in uses if use.image not in local_names]:
        raise RefusedError(f"needs {unknown[0]} on this node. Choose the nodes' architecture in builds.pod.")
    lines = text.split("\n")
    for instruction in reversed(list(instructions(text))):
        renamed = {use.written: local_names[use.image] for use in uses if use.instruction == instruction}
        value = _with_names(instruction, renamed)
        added = [f"ARG {' '.join(declare)}"] if declare and instruction.keyword == "FROM" else []
        if value != instruction.value or added:
            lines[instruction.lines.start : instruction.lines.stop] = [f"{instruction.keyword} {value}", *added]
    return "\n".join(lines)


def _with_names(instruction: Instruction, renamed: Mapping[str, str]) -> str:
    value = instruction.value
    if instruction.keyword == "FROM":
        match = _from(instruction)
        return match["flags"] + renamed.get(match["image"], match["image"]) + value[match.end("image") :]
    flags = _flags(instruction)
    changed = _SOURCE.sub(lambda source: source[0].removesuffix(source[1]) + renamed.get(source[1], source[1]), flags)
    if instruction.keyword in ("COPY", "ADD"):
        # It serves BuildKit's cache, and this buildah refuses it.
        changed = re.sub(r"--link(=\w+)?\s+", "", changed)
    return changed + value.removeprefix(flags)
