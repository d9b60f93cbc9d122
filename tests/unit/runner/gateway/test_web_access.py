import json

import pytest

from proctor_runner.gateway.endpoints import Dialect, Endpoint
from proctor_runner.gateway.outgoing import prepare
from proctor_runner.gateway.refusal import RefusalError

BASH = {"name": "Bash", "input_schema": {}}
FUNCTION = {"type": "function", "name": "shell"}
SEARCH = {"type": "web_search_20260318", "name": "web_search"}
URL = "https://example.com/answer.pdf"


def in_closed_phase(dialect, body, own_model="m"):
    outgoing = prepare(
        Endpoint(Dialect(dialect), "/", True), json.dumps({"model": "m"} | body).encode(), own_model, False
    )
    return {name: value for name, value in json.loads(outgoing.body).items() if name != "model"}


@pytest.mark.parametrize(
    ("dialect", "body", "left"),
    [
        ("messages", {"tools": [BASH, SEARCH, {"type": "web_fetch_20260318"}]}, {"tools": [BASH]}),
        ("messages", {"tools": [SEARCH], "tool_choice": {"type": "auto"}}, {}),
        (
            "messages",
            {"tools": [BASH, SEARCH], "tool_choice": {"type": "tool", "name": "web_search"}},
            {"tools": [BASH]},
        ),
        (
            "messages",
            {"tools": [BASH, SEARCH], "tool_choice": {"type": "any"}},
            {"tools": [BASH], "tool_choice": {"type": "any"}},
        ),
        ("messages", {"mcp_servers": [{"url": URL}], "tools": [{"type": "mcp_toolset"}]}, {}),
        ("chat", {"web_search_options": {}, "plugins": [{"id": "web"}]}, {}),
        ("chat", {"tools": [FUNCTION, {"type": "openrouter:web_search"}]}, {"tools": [FUNCTION]}),
        ("responses", {"tools": [FUNCTION, {"type": "mcp"}, {"type": "invented_tomorrow"}]}, {"tools": [FUNCTION]}),
        (
            "responses",
            {"tools": [FUNCTION, {"type": "web_search"}], "tool_choice": {"type": "web_search"}},
            {"tools": [FUNCTION]},
        ),
        ("responses", {"tools": [{"type": "shell", "environment": {"type": "container_auto"}}]}, {}),
        (
            "responses",
            {"input": [{"tools": [FUNCTION, SEARCH]}], "tool_choice": "required"},
            {"input": [{"tools": [FUNCTION]}], "tool_choice": "required"},
        ),
        (
            "responses",
            {"tools": [{"type": "namespace", "tools": [SEARCH, FUNCTION]}]},
            {"tools": [{"type": "namespace", "tools": [FUNCTION]}]},
        ),
        (
            "gemini",
            {"tools": [{"functionDeclarations": [], "googleSearch": {}}, {"url_context": {}}]},
            {"tools": [{"functionDeclarations": []}]},
        ),
        ("gemini", {"tools": {"google_search": {}}}, {"tools": []}),
    ],
)
def test_provider_side_tools_are_removed(dialect, body, left):
    assert in_closed_phase(dialect, body) == left


def test_a_request_with_only_local_tools_goes_on_byte_for_byte():
    kinds = [
        "custom",
        "bash_20250124",
        "text_editor_20250728",
        "tool_search_tool_regex_20251119",
        "apply_patch",
        "shell",
    ]
    parts = [
        {"type": "tool_use", "input": {"type": "url", "url": URL}},
        {"type": "text", "text": URL},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
    ]
    body = {"model": "m", "tools": [{"type": kind} for kind in kinds], "messages": [{"content": parts}]}
    data = json.dumps(body, indent=3).encode()

    assert prepare(Endpoint(Dialect.MESSAGES, "/", True), data, "m", False).body == data


@pytest.mark.parametrize(
    ("dialect", "body"),
    [
        ("messages", {"messages": [{"content": [{"type": "document", "source": {"type": "url", "url": URL}}]}]}),
        ("messages", {"messages": [{"content": [{"content": [{"source": {"type": "url", "url": URL}}]}]}]}),
        ("messages", {"messages": [{"content": [{"type": "tool_addition", "tool": {"definition": SEARCH}}]}]}),
        ("chat", {"messages": [{"content": [{"type": "image_url", "image_url": {"url": URL}}]}]}),
        ("chat", {"model": "openai/gpt-5:online"}),
        ("chat", {"model": "gpt-4o-search-preview"}),
        ("responses", {"input": [{"content": [{"type": "input_file", "file_url": URL}]}]}),
        ("gemini", {"contents": [{"parts": [{"fileData": {"fileUri": URL}}]}]}),
    ],
)
def test_other_ways_to_the_web_are_refused(dialect, body):
    with pytest.raises(RefusalError, match="network is closed"):
        in_closed_phase(dialect, body)


def test_half_an_emoji_survives_an_edit():
    assert in_closed_phase("responses", {"input": "\ud83d", "tools": [SEARCH]}) == {"input": "\ud83d"}


def test_a_searching_model_that_the_variant_names_is_the_users_choice():
    assert in_closed_phase("chat", {"model": "sonar", "messages": []}, own_model="sonar") == {"messages": []}
