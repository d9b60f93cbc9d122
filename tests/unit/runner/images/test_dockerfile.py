import pytest

from proctor_api.errors import RefusedError
from proctor_runner.images.dockerfile import for_builder, image_uses, instructions


@pytest.mark.parametrize(
    ("text", "images"),
    [
        ("# syntax=docker/dockerfile:1\n\nfrom a:1", ["a:1"]),
        ("FROM --platform=linux/amd64 \\\n  # why\n\n  a AS one\nFROM one\nFROM scratch", ["a"]),
        ("FROM a AS a\nFROM b\nCOPY --from=a x y\nCOPY --from=0 x y", ["a", "b"]),
        ("FROM a\nCOPY --chown=1 --from=r.test/tool:2 /t /t", ["a", "r.test/tool:2"]),
        ("FROM a\nRUN --mount=type=bind,from=b,target=/b ls --from=c", ["a", "b"]),
        ('ARG V=1 R="r.test"\nARG I=$R/a:${V}\nFROM ${I}\nARG V=2\nFROM b:$V', ["r.test/a:1", "b:1"]),
        ("ARG V\nFROM a:${V:-3}${V:+x}", ["a:3"]),
        ("ARG GIVEN=default\nFROM $GIVEN", ["given"]),
        ("FROM a:${TARGETOS}", ["a:linux"]),
        ("FROM a\nRUN python <<'END'\nfrom os import path\nEND\nFROM b", ["a", "b"]),
        ("FROM a\nCOPY <<-ONE <<TWO /\n\tFROM x\n\tONE\nFROM y\nTWO\nFROM b", ["a", "b"]),
        ('FROM a\nRUN echo "x <<END" $((1 << 2))\nFROM b\nEND', ["a", "b"]),
        ("FROM a\nRUN echo \\\nfrom b", ["a"]),
        ("# escape=`\nFROM `\n a\nRUN dir c:\\\nFROM b", ["a", "b"]),
    ],
)
def test_every_image_is_found_and_nothing_else(text, images):
    assert [use.image for use in image_uses(text, {"GIVEN": "given"})] == images


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no FROM"),
        ("# one\nRUN true\nFROM a", "line 2: RUN comes before any FROM"),
        ("FROM", "line 1: FROM cannot be read"),
        ("FROM a b", "line 1: FROM cannot be read"),
        ("FROM Capital", "line 1: 'Capital' is not an image reference"),
        ("FROM a\nARG B=b\nFROM $B", "line 3: $B comes to ''"),
        ("FROM $GIVEN", "line 1: $GIVEN comes to ''"),
    ],
)
def test_what_names_no_image_is_refused_by_line(text, cause):
    with pytest.raises(RefusedError) as refusal:
        image_uses(text, {"GIVEN": "given"})
    assert str(refusal.value).startswith(cause)


def test_the_builder_gets_local_names_and_all_else_as_it_was():
    text = "ARG B=a\nFROM \\\n $B AS a\nRUN <<END\nFROM a\nEND\nFROM a\nCOPY --link --from=b --link=true b --link b\n"
    assert for_builder(text, {}, {"a": "id-a", "b": "id-b"}, ["LENT"]) == (
        "ARG B=a\nFROM id-a AS a\nARG LENT\nRUN <<END\nFROM a\nEND\nFROM a\nARG LENT\nCOPY --from=id-b b --link b\n"
    )


def test_an_instruction_knows_its_lines():
    assert list(instructions("\n# c\nrun a \\\n b\n")) == [("RUN", "a  b", range(2, 4))]
