from datetime import date

import pytest
from pydantic import ValidationError

from proctor_api.plans.prices import ModelPrice, PriceTable, Rates
from proctor_api.plans.variants import FrozenFile, Kit, PlannedVariant, needs_job
from proctor_api.resources.variant import AgentVariantSpec

MODEL = {"name": "anthropic/claude-sonnet-5", "apiKeySecretRef": {"name": "keys", "key": "one"}}
KIT = Kit(digest="a" * 64, unpacked_bytes=1, architecture="x86_64", revision=1, packages=["agent@1.0.0"])
FILE = {"path": "AGENTS.md", "configMapKeyRef": {"name": "prompts", "key": "one"}}


def prices(rate=1, day=1):
    listed = [ModelPrice(model="m", pattern="m", rates=[Rates(input=rate, output=rate)])]
    return PriceTable(source="test", as_of=date(2026, 1, day), listed=listed)


def digest(name="one", resolved=None, **spec):
    usual = {"agent": {"name": "claude-code"}, "model": MODEL, "files": [FILE], "allowedHosts": ["a.test", "b.test"]}
    frozen = {"version": "1.0.0", "kit": KIT, "files": [FrozenFile(path="AGENTS.md", text="Hi")], "prices": prices()}
    return PlannedVariant.of(name, AgentVariantSpec.model_validate(usual | spec), **frozen | (resolved or {})).digest


@pytest.mark.parametrize(
    "change",
    [
        {"agent": {"name": "opencode"}},
        {"agent": {"name": "claude-code", "settings": {"reasoning_effort": "high"}}},
        {"model": MODEL | {"name": "anthropic/claude-opus-5"}},
        {"model": MODEL | {"baseUrl": "http://proxy.test"}},
        {"model": MODEL | {"headers": [{"name": "anthropic-beta", "value": "x"}]}},
        {"model": {"name": MODEL["name"], "direct": {}}},
        {"env": {"A": ""}},
        {"mcpServers": [{"name": "docs", "command": "docs"}]},
        {"allowedHosts": ["a.test"]},
        {"maxCostUsd": 1},
        {"resolved": {"version": "1.0.1"}},
        {"resolved": {"harbor_version": "0.27.0"}},
        {"resolved": {"kit": KIT.model_copy(update={"packages": ["agent@1.0.0", "library@2"]})}},
        {"resolved": {"kit": KIT.model_copy(update={"revision": 2})}},
        {"resolved": {"files": [FrozenFile(path="AGENTS.md", text="Ho")]}},
        {"resolved": {"files": [FrozenFile(path="AGENTS.md", text="Hi", executable=True)]}},
        {"resolved": {"image": "registry.test/agent@sha256:1"}},
    ],
    ids=str,
)
def test_what_can_change_behaviour_changes_the_digest(change):
    assert digest(**change) != digest()


@pytest.mark.parametrize(
    "change",
    [
        {"name": "another"},
        {"agent": {"name": "claude-code", "version": "latest"}},
        {"agent": {"name": "claude-code", "version": "1.0.0", "settings": {}}},
        {"model": MODEL | {"apiKeySecretRef": {"name": "other", "key": "two"}}},
        {"model": MODEL | {"price": {"input": 1, "output": 2}}},
        {"model": MODEL | {"protocol": "Anthropic"}},
        {"files": [FILE | {"configMapKeyRef": {"name": "other", "key": "two"}}]},
        {"allowedHosts": ["b.test", "a.test"]},
        {"maxConcurrency": 3},
        {"resolved": {"prices": prices(rate=2)}},
        {"resolved": {"kit": KIT.model_copy(update={"digest": "b" * 64})}},
    ],
    ids=str,
)
def test_nothing_else_does(change):
    assert digest(**change) == digest()


def test_under_a_cap_prices_count_but_not_their_date():
    capped = digest(maxCostUsd=1)
    assert digest(maxCostUsd=1, resolved={"prices": prices(rate=2)}) != capped
    assert digest(maxCostUsd=1, resolved={"prices": prices(day=2)}) == capped


def test_an_image_is_the_same_in_any_mirror():
    assert digest(resolved={"image": "a.test/x@sha256:1"}) == digest(resolved={"image": "b.test/y@sha256:1"})


def test_a_released_digest_stays():
    assert digest() == "1d44f7c6786875b5784c86ee0032767ff3eba705272e64d35a6e21b37cb06514"


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({"agent": {"name": "oracle"}}, False),
        ({"agent": {"name": "command", "command": "true"}, "env": {"A": "b"}, "allowedHosts": ["::1"]}, False),
        ({"agent": {"name": "command", "command": "true"}, "model": MODEL}, True),
        ({"agent": {"name": "command", "command": "true"}, "files": [FILE]}, True),
        ({"agent": {"name": "command", "command": "true", "image": "a.test/agent:1"}}, True),
        ({"agent": {"name": "codex"}, "model": MODEL}, True),
    ],
)
def test_only_what_must_be_looked_up_needs_a_job(spec, expected):
    assert needs_job(AgentVariantSpec.model_validate(spec)) is expected


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"agent": {"name": "command"}}, "give command"),
        ({"agent": {"name": "custom", "importPath": "a:B"}}, "with image"),
        ({"agent": {"name": "codex", "image": "a.test/b"}, "model": MODEL}, "image is for"),
        ({"agent": {"name": "codex", "version": "1; reboot"}, "model": MODEL}, "pattern"),
        ({"agent": {"name": "codex"}}, "needs a model"),
        ({"agent": {"name": "nop", "version": "1"}}, "no version"),
        ({"agent": {"name": "nop", "settings": {"a": 1}}}, "no settings"),
        ({"agent": {"name": "oracle"}, "env": {"A": "b"}}, "take no model"),
        ({"env": {"A=B": "c"}}, "a name in env"),
        ({"env": {"A\n": "c"}}, "a name in env"),
        ({"maxCostUsd": 1}, "only the gateway"),
        ({"maxCostUsd": 1, "model": {"name": "a/b", "direct": {}}}, "only the gateway"),
        ({"allowedHosts": ["https://a.test"]}, "pattern"),
        ({"allowedHosts": ["192.0.2.1/24"]}, "host bits"),
        ({"files": [FILE | {"path": "folder/"}]}, "pattern"),
        ({"mcpServers": [{"name": "a"}]}, "exactly one"),
        ({"mcpServers": [{"name": "a", "url": "http://a.test", "args": ["b"]}]}, "args goes with command"),
    ],
)
def test_a_wrong_spec_is_refused(spec, message):
    with pytest.raises(ValidationError, match=message):
        AgentVariantSpec.model_validate({"agent": {"name": "command", "command": "true"}} | spec)
