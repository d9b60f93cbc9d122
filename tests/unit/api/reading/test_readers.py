import pytest

from proctor_api.errors import RefusedError
from proctor_api.reading.documents import documents_in, only_document
from proctor_api.reading.files import decode
from proctor_api.reading.loose_json import parse, parse_object, parse_quickly

DOUBLINGS = "a0: &a0 {x: x}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_text_is_the_same_however_it_was_saved(encoding, end):
    assert decode(f"café{end}日本{end}".encode(encoding), "f") == "café\n日本\n"


@pytest.mark.parametrize(("data", "message"), [(b"a\ncaf\xe9\n", "f line 2 is not UTF-8"), (b"text\0", "f holds NUL")])
def test_what_is_not_text_is_refused(data, message):
    with pytest.raises(RefusedError, match=message):
        decode(data, "f")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\na: 2", "f line 2: a is given twice"),
        ("a: &a [*a]", "expands to more than"),
        pytest.param(DOUBLINGS, "expands to more than", id="many values"),
        pytest.param(f"a: &a {'x' * 10_000}\nb: [{'*a, ' * 1000}]", "expands to more than", id="much text"),
        ("a: !!bool perhaps", "Correct the file"),
        ("a: 1\n---\na: 2", "holds 2 YAML documents"),
    ],
)
def test_bad_yaml_is_named_with_its_fault(text, message):
    with pytest.raises(RefusedError, match=message):
        only_document(documents_in(text, "f"), "f")


def test_a_key_given_twice_is_refused_in_json_too():
    with pytest.raises(RefusedError, match="a is given twice"):
        documents_in('{"a": 1,\t"a": 2}', "f", is_json=True)


def test_dates_stay_text_and_other_scalars_do_on_request():
    text = "[2026-01-02, no, 1.10]"
    assert documents_in(text, "f") == [["2026-01-02", False, 1.1]]
    assert documents_in(text, "f", as_text=True) == [["2026-01-02", "no", "1.10"]]


def test_half_an_emoji_does_not_cost_a_document():
    data = rb'{"a": "x\ud83d"}'
    assert parse(data) == parse_quickly(data) == {"a": "x\ud83d"}
    assert parse_object(data) == {"a": "x?"}


@pytest.mark.parametrize("data", [b"", b"{", b"\xff", pytest.param(b"[" * 200_000, id="deep")])
def test_what_is_not_json_is_nothing(data):
    assert (parse(data), parse_quickly(data), parse_object(data)) == (None, None, {})
