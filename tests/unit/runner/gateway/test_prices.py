import subprocess
import sys
from datetime import UTC, datetime

import genai_prices
import pytest
from genai_prices.data import providers
from pydantic import ValidationError

from proctor_api.plans.prices import PriceTable, Tokens
from proctor_api.resources.crds import schema_of
from proctor_api.resources.model import ModelSpec
from proctor_runner.gateway.price_list import freeze_prices

NOW = datetime(2026, 12, 25, 12, tzinfo=UTC)
MILLION_IN = Tokens(input=1_000_000)


def table(name, now=NOW, **fields):
    frozen = freeze_prices(ModelSpec(name=name, base_url="http://models", **fields), now)
    return PriceTable.model_validate(frozen.to_json_data())


@pytest.mark.parametrize("provider", ["anthropic", "openai", "google", "x-ai", "azure", "mistral"])
def test_every_listed_model_costs_what_genai_prices_says(provider):
    prices, compared = table(f"{provider}/any"), 0
    for info in next(item for item in providers if item.id == provider).models:
        for read in (1000, 400_000):
            ours = prices.cost_of(Tokens(input=700, cache_read=read, cache_write=50, reasoning=30, output=9), info.id)
            if ours is None:
                # Such as embeddings and speech, or an entry whose id is not a name that it matches.
                listed = info.get_prices(NOW)
                assert None in (listed.input_mtok, listed.output_mtok) or not info.is_match(info.id), info.id
                continue
            usage = genai_prices.Usage(
                input_tokens=750 + read, cache_read_tokens=read, cache_write_tokens=50, output_tokens=39
            )
            theirs = genai_prices.calc_price(usage, info.id, provider_id=provider, genai_request_timestamp=NOW)
            assert ours == pytest.approx(float(theirs.total_price), rel=1e-12), info.id
            compared += 1
    assert compared >= 20


def test_a_tier_begins_above_its_threshold_and_counts_cached_tokens():
    prices = table("anthropic/claude-sonnet-4-5")

    assert prices.cost_of(Tokens(input=100_000, cache_read=100_000), "claude-sonnet-4-5") == 0.33
    assert prices.cost_of(Tokens(input=100_000, cache_read=100_001), "claude-sonnet-4-5") == 0.6600006


@pytest.mark.parametrize(
    "served", ["gpt-5.5", "GPT-5.5", "gpt-5.5-20260423", "gpt-5.5-2027-01-31", "openai/gpt-5.5", None]
)
def test_served_names_find_their_model(served):
    assert table("openai/gpt-5.5").cost_of(Tokens(output=1_000_000), "gpt-5.5", served) == 30


def test_what_is_unknown_is_missing_and_never_a_guess():
    prices = table("openai/gpt-6-sol")

    assert prices.cost_of(MILLION_IN, "gpt-6-sol", "something-else") is None
    assert prices.cost_of(MILLION_IN, "gpt-6-sol", tier="warp") is None
    assert prices.cost_of(Tokens(cache_write=10, long_cache_write=10), "gpt-6-sol") is None
    assert not table("vllm/gpt-6-sol").has_price("gpt-6-sol")


def test_an_override_holds_whatever_the_server_calls_the_model():
    long_context = [
        {"aboveTokens": 2_000_000, "input": 9, "output": 9},
        {"aboveTokens": 1_000_000, "input": 7, "output": 7},
    ]
    prices = table(
        "openai/gpt-6-sol",
        price={"input": 0.5, "output": 1, "longContext": long_context},
        helper_prices=[{"model": "small", "input": 0, "output": 0}],
    )

    assert prices.cost_of(MILLION_IN, "gpt-6-sol", "weights.gguf", "priority") == 0.5
    assert prices.cost_of(Tokens(input=2_000_000), "gpt-6-sol") == 14
    assert prices.cost_of(Tokens(cache_write=10, long_cache_write=10), "small-20260101") == 0
    assert prices.cost_of(Tokens(output=1_000_000), "gpt-5.5") == 30


def test_a_table_names_its_source_and_does_not_depend_on_the_hour():
    night, day = (table("deepseek/deepseek-v4-pro", NOW.replace(hour=hour)) for hour in (20, 8))

    assert night == day
    assert night.cost_of(MILLION_IN, "deepseek-v4-pro") == 1.32
    assert (night.source, night.as_of) == (f"genai-prices {genai_prices.__version__}", NOW.date())


def test_the_gateway_loads_no_heavy_library():
    code = "import sys, proctor_runner.gateway.probe; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout.split()

    assert "aiohttp" in loaded
    assert not {"genai_prices", "harbor", "litellm", "boto3", "httpx"} & set(loaded)


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"name": "claude-sonnet-5"}, "should match pattern"),
        ({"name": "vllm/qwen"}, "give baseUrl or direct"),
        ({"name": "openai/x", "baseUrl": "https://user:password@host/v1"}, "should match pattern"),
        ({"name": "bedrock/x", "direct": {}, "baseUrl": "https://host"}, "use direct.env"),
        ({"name": "openai/x", "headers": [{"name": "X"}]}, "exactly one of"),
        ({"name": "openai/x", "apiKeySecretRef": {"name": "s", "key": ".."}}, "should match pattern"),
        ({"name": "openai/x", "price": {"input": -1, "output": 0}}, "greater than or equal to 0"),
    ],
)
def test_invalid_models(fields, complaint):
    with pytest.raises(ValidationError, match=complaint):
        ModelSpec.model_validate(fields)


def test_direct_mode_reads_its_credentials_from_files(secrets):
    reference = {"name": "provider", "key": "api-key"}
    model = ModelSpec(name="bedrock/x", direct={"env": [{"name": name, "secretRef": reference} for name in "AB"]})

    assert [key.to_json_data() for key in model.secret_keys()] == [reference]
    assert model.direct_env(secrets) == dict.fromkeys("AB", (secrets / "provider/api-key").read_text().strip())
    assert all(field["description"] for field in schema_of(ModelSpec)["properties"].values())


@pytest.mark.parametrize("rate", ["cacheRead", "cacheWrite", "longCacheWrite"])
def test_a_tier_states_every_cache_rate_of_the_base_price(rate):
    tier = {"aboveTokens": 10, "input": 2, "output": 2}
    price = {"input": 1, "output": 1, rate: 0, "longContext": [tier | {rate: 0}]}
    ModelSpec(name="openai/m", price=price)
    price["longContext"].append(tier | {"aboveTokens": 20})
    for fields in ({"price": price}, {"helper_prices": [price | {"model": "small"}]}):
        with pytest.raises(ValidationError, match=f"give {rate} in every longContext tier"):
            ModelSpec(name="openai/m", **fields)
