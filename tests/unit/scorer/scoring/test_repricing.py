import pytest
import yaml

from proctor_api.errors import ProctorError
from proctor_api.evidence.metering import LOG_NAME, Exchange, cost_parts_of, known_spend, usage_of
from proctor_api.ledger import layout
from proctor_api.ledger.records import Outcome
from proctor_api.resources.model import HelperPrice
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.scoring.repricing import at_prices
from proctor_scorer.sources.runs.variants import read_run
from proctor_scorer.sources.user_files import read_prices
from tests.support.builders import a_plan, a_record
from tests.unit.scorer.samples import a_request, by_name, scored, stored, write_trial

FLAT = {"model": "large", "input": 10, "output": 100, "cacheRead": 1}
TIERED = FLAT | {"longContext": [{"aboveTokens": 150_000, "input": 20, "output": 200, "cacheRead": 2}]}


def measured(log):
    agents = {"usage": usage_of(log), "usage_source": "Gateway", "cost_parts": cost_parts_of(log)}
    return agents | {"verifier_usage": usage_of(log, "verifier"), "spend_usd": known_spend(log)}


def repriced(price, *logs):
    """A run of one attempt, with a try for each log."""
    plan = a_plan()
    (attempt,) = plan.attempts()
    outcomes = [Outcome.INFRASTRUCTURE_ERROR] * (len(logs) - 1) + [Outcome.GRADED]
    records = [a_record(attempt, n, outcomes[n - 1], **measured(log)) for n, log in enumerate(logs, 1)]
    store = stored(plan, records)
    for record, log in zip(records, logs, strict=True):
        store.put(f"{layout.trial_folder(plan.run, record.try_id)}/{LOG_NAME}", b"".join(map(Exchange.to_line, log)))
    return score(at_prices(read_run(store, plan), [HelperPrice.model_validate(price)])).variants[0]


def test_each_request_of_a_run_meets_the_long_context_rate_by_itself():
    row = repriced(TIERED, [a_request(), a_request("large-20260101"), a_request(prompt=200_000)])
    assert row.efficiency.cost_usd.mean == pytest.approx(1.1 + 1.1 + 4.2)
    assert row.notes == ["The given prices were applied to 1 attempt, request by request."]


def test_a_model_that_the_prices_do_not_name_keeps_its_recorded_cost():
    row = repriced(FLAT | {"model": "acme/large"}, [a_request(), a_request("large-mini")])
    assert row.efficiency.cost_usd.mean == pytest.approx(1.1 + 7)


def test_the_given_prices_replace_a_stated_cost_where_they_can_and_say_so():
    stated = {"stated_usd": 7, "cost_basis": "Stated"}
    changes = [stated, stated | {"tokens": None}, stated | {"requested_model": "other"}, {"estimated": True}]
    row = repriced(FLAT, [a_request().model_copy(update=change) for change in changes])
    assert row.cost_parts.model_dump(exclude_defaults=True) == {"statedUsd": 14, "listedUsd": 1.1, "estimatedUsd": 1.1}
    assert row.efficiency.cost_usd.mean == pytest.approx(16.2)
    assert "In 1 attempt, they replace costs that the provider had stated." in row.notes


@pytest.mark.parametrize("models", [("rival/large", "acme/large"), ("large", "acme/large"), ("rival/large", "large")])
def test_a_model_gets_its_own_providers_price(tmp_path, models):
    step = {"model_name": "large", "metrics": {"prompt_tokens": 1_000_000, "completion_tokens": 0}}
    write_trial(tmp_path / "job", files={"agent/trajectory.json": {"steps": [step]}})
    prices = [{"model": model, "input": usd, "output": 0} for usd, model in enumerate(models, 1)]
    (tmp_path / "prices.yaml").write_text(yaml.safe_dump({"prices": prices}))
    (row,) = scored(tmp_path / "job", "--prices", tmp_path / "prices.yaml")["variants"]
    assert row["efficiency"]["costUsd"]["mean"] == 2
    assert any("no model that was used: rival/large" in note for note in row["notes"]) == ("rival/large" in models)


def test_a_cost_that_had_to_take_the_cache_for_input_says_so(tmp_path):
    write_trial(tmp_path / "job", agent_result={"n_input_tokens": 1000, "n_output_tokens": 10})
    (tmp_path / "prices.yaml").write_text(yaml.safe_dump({"prices": [FLAT]}))
    (row,) = scored(tmp_path / "job", "--prices", tmp_path / "prices.yaml")["variants"]
    assert "only an estimate" in row["notes"][-1]


def test_discarded_tries_and_the_verifiers_model_are_priced_again_too():
    spend = repriced(FLAT, [a_request()] * 2, [a_request(), a_request(prompt=0, route="verifier")]).spend
    parts = (spend.attempts_usd, spend.discarded_tries_usd, spend.verifier_usd, spend.total_usd)
    assert parts == pytest.approx((1.1, 2.2, 0.1, 3.4))


def test_prices_for_no_model_that_was_used_are_a_mistake():
    with pytest.raises(ProctorError, match=r"no model that these attempts used\. Name one of: large"):
        repriced(FLAT | {"model": "lagre"}, [a_request()])


TOTALS = {"n_input_tokens": 200_000, "n_cache_tokens": 100_000, "n_output_tokens": 2000, "cost_usd": 7}
STEP = {"metrics": {"prompt_tokens": 100_000, "cached_tokens": 50_000, "completion_tokens": 1000}}


@pytest.mark.parametrize(
    ("price", "steps", "cost", "note"),
    [
        (TIERED, [STEP, STEP], 1.3, "request by request"),
        (FLAT, [], 1.3, "token totals"),
        (FLAT, [STEP], 1.3, "token totals"),
        (TIERED, [STEP], None, "is missing"),
        (FLAT, [STEP, STEP | {"model_name": "small"}], None, "No price was given for small."),
    ],
)
def test_a_harbor_trial_is_priced_only_where_its_tokens_settle_the_cost(tmp_path, price, steps, cost, note):
    write_trial(tmp_path / "job", agent_result=TOTALS, files={"agent/trajectory.json": {"steps": steps}})
    write_trial(tmp_path / "job", agent={"model_name": "acme/other"}, agent_result=TOTALS)
    (tmp_path / "prices.yaml").write_text(yaml.safe_dump({"prices": [price]}))
    rows = by_name(scored(tmp_path / "job", "--prices", tmp_path / "prices.yaml"))
    assert rows["coder/large"]["efficiency"]["costUsd"]["mean"] == pytest.approx(cost)
    assert note in rows["coder/large"]["notes"][-1]
    assert rows["coder/other"]["efficiency"]["costUsd"]["mean"] == 7
    assert "The recorded cost stands" in rows["coder/other"]["notes"][0]


def test_cache_writes_of_the_long_lifetime_have_their_own_price(tmp_path):
    extra = {"cache_creation_input_tokens": 1_000_000, "cache_creation": {"ephemeral_1h_input_tokens": 400_000}}
    step = {"metrics": {"prompt_tokens": 1_000_000, "completion_tokens": 0, "extra": extra}}
    write_trial(tmp_path / "job", agent_result=None, files={"agent/trajectory.json": {"steps": [step]}})
    (tmp_path / "prices.yaml").write_text(yaml.safe_dump({"prices": [FLAT | {"cacheWrite": 5, "longCacheWrite": 20}]}))
    (row,) = scored(tmp_path / "job", "--prices", tmp_path / "prices.yaml")["variants"]
    assert row["efficiency"]["costUsd"]["mean"] == 3 + 8


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model,input,output", "is not a price file"),
        ("prices: [{model: m, input: 1}]", r"prices\[0\]\.output"),
        ("prices: [{model: m, input: -1, output: 1}]", r"prices\[0\]\.input"),
        ("prices: [{model: m, input: .nan, output: 1}]", r"prices\[0\]\.input"),
        ("prices: [{model: m, input: 1, output: 1}, {model: M, input: 2, output: 2}]", "has m twice"),
    ],
)
def test_a_bad_price_file_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "prices.yaml").write_text(text)
    with pytest.raises(ProctorError, match=message):
        read_prices(tmp_path / "prices.yaml")
