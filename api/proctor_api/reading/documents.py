"""The YAML that users write, or JSON in its place. A key given twice is an error, where parsers keep the last."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any, override

import yaml

from proctor_api.errors import RefusedError, field_path, shorten
from proctor_api.reading.files import read_text

LIMIT_MIB = 8
MAX_VALUES = 200_000
MAX_DEPTH = 100
_SLIPS_SHOWN = 10
_INT, _FLOAT = "tag:yaml.org,2002:int", "tag:yaml.org,2002:float"
# Kubernetes' own fields whose values are meant in octal.
_FILE_MODES = ("mode", "defaultMode")


class _Loader(yaml.SafeLoader):
    """Leaves dates and `1:30` as text, and takes `5e-2` for a number, as kubectl does."""

    # Whether `{a, b}` may stand for two keys with no value.
    allows_bare_keys = False
    reads_numbers = True

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._text = text
        self._place: list[str | int | None] = []
        self.slips: list[str] = []

    @override
    def compose_node(self, parent: Any, index: Any) -> Any:
        self._place.append(str(index.value) if isinstance(index, yaml.Node) else index)
        node = super().compose_node(parent, index)
        self._place.pop()
        return node

    @override
    def compose_scalar_node(self, anchor: Any) -> yaml.ScalarNode:
        node = super().compose_scalar_node(anchor)
        if node.tag in (_INT, _FLOAT) and ":" in node.value:
            node.tag = self.DEFAULT_SCALAR_TAG
        elif node.tag == _INT and self.reads_numbers and self._place[-1] not in (None, *_FILE_MODES):
            self._note_octal(node)
        return node

    def _note_octal(self, node: yaml.ScalarNode) -> None:
        digits = node.value.replace("_", "")
        if re.fullmatch("[-+]?0[0-7]+", digits) and int(digits, 8) != int(digits):
            remedy = f"Write {int(digits)}, or put it in quotes if it is text"
            self._slip(node, f"{node.value} is read as {int(digits, 8)}. {remedy}")

    def _slip(self, node: yaml.Node, cause: str, *field: str) -> None:
        place = [part for part in self._place if part is not None]
        self.slips.append(shorten(f"line {node.start_mark.line + 1}: {field_path([*place, *field])}: {cause}.", 300))

    # Not at construction: by then a merge may have put a mapping's defaults beside the keys that override them.
    @override
    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for index, (key, _) in enumerate(node.value):
            if isinstance(key, yaml.ScalarNode) and not (node.flow_style and self._note_slip(node.value, index)):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return node

    def _note_slip(self, pairs: list[tuple[Any, Any]], index: int) -> bool:
        """Between braces a comma ends a value, so `{usd: 1,000}` is `usd: 1` and a key with no colon."""
        key, value = pairs[index]
        if ":" in self._text[key.end_mark.index : value.start_mark.index]:
            return False
        name, before = (str(node.value) for node in pairs[index - 1]) if index else ("", "")
        if re.match(r"\d", key.value) and re.search(r"\d$", before):
            field, cause = name, f"{before},{key.value} is read as {before}. Write it as 1000 or 0.25, with no comma"
        elif self.allows_bare_keys:
            return False
        else:
            field, cause = key.value, "has no value. Write `key: value`, and quote text that has a comma"
        self._slip(key, cause, field)
        return True

    @override
    def construct_document(self, node: yaml.Node) -> Any:
        """Aliases can make a small file expand without end."""
        values, size, waiting = 0, 0, [(node, 0)]
        while waiting:
            inner, depth = waiting.pop()
            if isinstance(inner, yaml.ScalarNode):
                size += len(inner.value)
            else:
                parts = inner.value if isinstance(inner, yaml.SequenceNode) else [n for kv in inner.value for n in kv]
                values += len(parts)
                waiting += [(part, depth + 1) for part in parts]
            if values > MAX_VALUES or size > LIMIT_MIB << 20 or depth > MAX_DEPTH:
                raise RecursionError
        return super().construct_document(node)


class _TextLoader(_Loader):
    """Keeps scalars as written. PyYAML would read `no` as false, `1.10` as 1.1 and `22:22` as 1342."""

    allows_bare_keys = True
    reads_numbers = False


# PyYAML asks for a point, and for a sign in the exponent.
_EXPONENT = re.compile(r"[-+]?\d+(\.\d*)?[eE][-+]?\d\d?$")
_Loader.add_implicit_resolver(_FLOAT, _EXPONENT, list("-+0123456789"))
for _tag in ("timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)
for _tag in ("bool", "int", "float"):
    _TextLoader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def read_documents(folder: Path, name: str, *, as_text: bool = False) -> list[Any]:
    return documents_in(read_text(folder, name, LIMIT_MIB), name, is_json=name.endswith(".json"), as_text=as_text)


def documents_in(text: str, name: str, *, is_json: bool = False, as_text: bool = False) -> list[Any]:
    """Those that are not empty. With `as_text`, numbers and booleans stay as written."""
    try:
        # YAML does not allow the tabs that JSON may be indented with.
        if is_json:
            return [json.loads(text, object_pairs_hook=_unique)]
        loader, documents = (_TextLoader if as_text else _Loader)(text), []
        while loader.check_data():  # type: ignore[no-untyped-call]
            documents.append(loader.get_data())
        if loader.slips:
            raise RefusedError(" ".join(f"{name} {slip}" for slip in loader.slips[:_SLIPS_SHOWN]))
        return [each for each in documents if each is not None]
    except yaml.MarkedYAMLError as error:
        line = f" line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise RefusedError(f"{name}{line}: {error.problem}. Correct the YAML.") from None
    except (yaml.YAMLError, ValueError, LookupError) as error:
        raise RefusedError(f"{name}: {shorten(' '.join(str(error).split()), 200)}. Correct the file.") from None
    except RecursionError:
        limits = f"{MAX_VALUES:,} values, {MAX_DEPTH} levels or {LIMIT_MIB} MiB"
        raise RefusedError(f"{name} expands to more than {limits}. Use fewer aliases.") from None


def only_document(documents: list[Any], name: str) -> Any:
    if len(documents) > 1:
        raise RefusedError(f"{name} holds {len(documents)} YAML documents. Keep one.")
    return documents[0] if documents else None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if twice := [key for key, times in Counter(key for key, _ in pairs).items() if times > 1]:
        raise ValueError(f"{twice[0]} is given twice")
    return dict(pairs)
