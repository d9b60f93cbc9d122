"""Usage fields and errors as servers other than the scripted one send them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from proctor_api.evidence.metering import Failure
from proctor_api.plans.prices import Tokens
from proctor_runner.gateway.counts import gemini_tokens, openai_tokens
from proctor_runner.gateway.endpoints import Dialect
from proctor_runner.gateway.estimate import Precedent, estimate
from proctor_runner.gateway.readers import READERS
from proctor_runner.gateway.replies import Reply
from proctor_runner.gateway.trouble.errors import classify, error_in
from scripted.provider import Counts, messages, script

BASE = {"prompt_tokens": 100, "completion_tokens": 30}


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        (BASE | {"prompt_tokens_details": None}, Tokens(input=100, output=30)),
        (BASE | {"prompt_cache_hit_tokens": 60}, Tokens(input=40, cache_read=60, output=30)),
        (BASE | {"cache_creation_input_tokens": 70}, Tokens(input=30, cache_write=70, output=30)),
        (BASE | {"total_tokens": 180}, Tokens(input=100, reasoning=50, output=30)),
        (
            BASE | {"total_tokens": 180, "completion_tokens_details": {"reasoning_tokens": 50}},
            Tokens(input=100, reasoning=50, output=30),
        ),
        (BASE | {"completion_tokens_details": {"reasoning_tokens": 31}}, Tokens(input=100, reasoning=30, output=0)),
        (BASE | {"total_tokens": 180, "cache_creation_input_tokens": 50}, None),
        (BASE | {"prompt_tokens_details": {"cached_tokens": 101}}, None),
        ({"prompt_tokens": 0, "completion_tokens": 0}, None),
        ({"prompt_tokens": "100", "completion_tokens": -1}, None),
    ],
)
def test_openai_compatible_counts(usage, tokens):
    assert openai_tokens(usage) == tokens


def test_gemini_counts_tool_results_as_input():
    usage = {"promptTokenCount": 100, "toolUsePromptTokenCount": 7, "candidatesTokenCount": 3}

    assert gemini_tokens(usage) == Tokens(input=107, cache_read=0, reasoning=0, output=3)


def test_compactions_and_advisers_are_counted_though_the_top_level_leaves_them_out():
    iterations = [
        {"type": "compaction", "input_tokens": 180_000, "output_tokens": 3000},
        {"type": "advisor_message", "model": "claude-opus-5", "input_tokens": 500, "output_tokens": 50},
        {"type": "message", "input_tokens": 23_000, "output_tokens": 1000},
    ]
    usage = iterations[2] | {"iterations": iterations, "output_tokens_details": {"thinking_tokens": 600}}
    reader = READERS[Dialect.MESSAGES]()

    reader.read({"type": "message", "usage": usage})

    assert reader.tokens() == Tokens(input=203_500, reasoning=600, output=3450)
    assert [part.model for part in reader.parts()] == [None, "claude-opus-5", None]


@given(size=st.integers(1, 300), line_end=st.sampled_from([b"\n", b"\r\n"]))
def test_a_stream_reads_the_same_however_it_is_split(size, line_end):
    events = messages.stream(script.Reply("1", "m", Counts(input=5, output=9), "Héllo"), {})
    data = (b": keep-alive\n\n" + b"".join(events)).replace(b"\n", line_end)
    reader = READERS[Dialect.MESSAGES]()
    reply = Reply(reader, is_stream=True)

    passed = b"".join(reply.feed(data[start : start + size]) for start in range(0, len(data), size)) + reply.end()

    assert passed == data
    assert (reader.tokens().input, reader.tokens().output, reader.over) == (5, 9, True)


def test_gemini_may_stream_as_one_list():
    reader = READERS[Dialect.GEMINI]()
    reply = Reply(reader, is_stream=False)

    reply.feed(
        json.dumps([{"usageMetadata": {"promptTokenCount": 4, "candidatesTokenCount": n}} for n in (1, 2)]).encode()
    )
    reply.end()

    assert reader.tokens().output == 2


FIELDS = "type usage message delta choices response error model candidates content parts usageMetadata iterations code"
JUNK = st.recursive(
    st.none() | st.integers() | st.sampled_from(["message_delta", "error", "compaction", "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=4),
    max_leaves=10,
)


@given(dialect=st.sampled_from(Dialect), junk=JUNK)
def test_no_json_breaks_a_reader(dialect, junk):
    reader, data = READERS[dialect](), script.event(junk)

    assert Reply(reader, is_stream=True).feed(data) == data
    assert (reader.tokens(), reader.parts()) == (None, [])
    assert classify(400, error_in(json.dumps(junk).encode()), b"{}") == Failure.BAD_REQUEST


def test_an_estimate_takes_an_image_for_an_image_and_ignores_an_unlike_precedent():
    request = b'{"data": "' + b"A" * 1_000_000 + b'"}'

    assert estimate(None, 10, request, Precedent(100, Tokens(input=25))) == Tokens(input=1003, output=3)
