from datetime import UTC, datetime

import pytest

from proctor_api.errors import ProctorError
from proctor_api.evidence.metering import Exchange, Part, known_spend, read_log, usage_of, warnings_of
from proctor_api.ledger.records import Usage
from proctor_api.plans.prices import ModelPrice, PriceTable, Rates, Tokens

START = datetime(2026, 1, 1, tzinfo=UTC)


def line(**fields):
    return Exchange(**{"route": "agent", "path": "/messages", "started_at": START, "seconds": 0.01} | fields)


def test_one_unpriced_request_makes_the_cost_missing_but_not_the_spend():
    log = [
        line(billable=True, tokens=Tokens(input=1, reasoning=5, output=2), cost_usd=0.1),
        line(billable=True, tokens=Tokens(input=10, output=20), served_model="new"),
        line(route="verifier", billable=True, tokens=Tokens(input=500), cost_usd=0.2),
        line(status=429, cost_usd=0),
    ]

    assert usage_of(log) == Usage(input_tokens=11, reasoning_tokens=5, output_tokens=22)
    assert (known_spend(log), known_spend(log, "agent")) == (0.3, 0.1)
    assert "use of new" in warnings_of(log)[0]


def test_a_line_can_be_priced_again_part_by_part():
    tiers = [Rates(input=1, output=0), Rates(above_tokens=1_000_000, input=100, output=0)]
    listed = [
        ModelPrice(model="a", pattern="a$", rates=tiers),
        ModelPrice(model="b", pattern="b$", rates=[Rates(input=5, output=0)]),
    ]
    parts = [Part(model=model, tokens=Tokens(input=1_000_000)) for model in (None, "a", "b")]
    written = line(billable=True, requested_model="a", tokens=Tokens(input=3_000_000), parts=parts).to_line()

    (again,) = read_log(written + b'{"formatVersion": 1, "rou', "the log")

    assert again.priced(PriceTable(source="test", as_of=START.date(), listed=listed)).cost_usd == 7


def test_a_log_from_a_later_release_is_refused():
    with pytest.raises(ProctorError, match="Line 2 of the log was written by a later Proctor"):
        read_log(line().to_line() + b'{"formatVersion": 2}\n', "the log")
