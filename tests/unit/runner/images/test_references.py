import pytest

from proctor_api.errors import RefusedError
from proctor_api.resources.suite import ImageRewrite
from proctor_runner.images.references import parse, rewrite

DIGEST = "@sha256:" + "a" * 64


def rewritten(text, *rules):
    return str(rewrite(text, [ImageRewrite(from_=source, to=target) for source, target in rules]))


@pytest.mark.parametrize(
    ("text", "full"),
    [
        ("ubuntu", "docker.io/library/ubuntu:latest"),
        ("node:22", "docker.io/library/node:22"),
        ("acme/tool:V1", "docker.io/acme/tool:V1"),
        ("index.docker.io/ubuntu", "docker.io/library/ubuntu:latest"),
        ("localhost/a", "localhost/a:latest"),
        ("mirror:5000/a/b" + DIGEST, "mirror:5000/a/b" + DIGEST),
    ],
)
def test_short_names_are_spelt_out(text, full):
    assert str(parse(text)) == full


@pytest.mark.parametrize("text", ["", "--help", "Ubuntu", "a b", "docker://a", "a:", "a@sha256:12", "a\n", "${X}"])
def test_what_is_no_reference_is_refused(text):
    with pytest.raises(RefusedError, match="not an image reference"):
        parse(text)


@pytest.mark.parametrize(
    ("text", "source", "target", "result"),
    [
        ("ubuntu:24.04", "docker.io", "m.test/hub", "m.test/hub/library/ubuntu:24.04"),
        ("ubuntu:24.04", "docker.io/library/", "m.test/", "m.test/ubuntu:24.04"),
        ("docker.io/library/ubuntu:24.04", "ubuntu", "m.test/u", "m.test/u:24.04"),
        ("acme/tool:1", "acme", "m.test:5000", "m.test:5000/tool:1"),
        ("acme/tool:1", "docker.io/acme", "m.test", "m.test/tool:1"),
        ("node:22", "node:22", "m.test/n:1", "m.test/n:1"),
        ("node", "node:latest", "m.test/n:1", "m.test/n:1"),
        ("r.test/a:1", "r.test/a", "m.test/b:2", "m.test/b:2"),
        ("r.test/a" + DIGEST, "r.test", "m.test", "m.test/a" + DIGEST),
        ("r.test/a:1" + DIGEST, "r.test/a" + DIGEST, "m.test/b:2", "m.test/b:2"),
        ("r.test/a:1" + DIGEST, "r.test/a:1", "m.test/b", "m.test/b" + DIGEST),
    ],
)
def test_a_rewrite_replaces_the_matched_part(text, source, target, result):
    assert rewritten(text, (source, target)) == result


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("r.test/ab:1", "r.test/a"),
        ("r.test/a:12", "r.test/a:1"),
        ("r.test.evil/a:1", "r.test"),
        ("r.test:5000/a:1", "r.test"),
        ("r.test/ubuntu:1", "ubuntu"),
    ],
)
def test_a_rewrite_matches_only_whole_parts(text, source):
    assert rewritten(text, (source, "m.test/x")) == text


def test_the_first_match_wins_and_is_not_rewritten_again():
    assert rewritten("r.test/a:1", ("r.test/a", "m.test/b"), ("r.test", "x.test"), ("m.test", "y.test")) == "m.test/b:1"
