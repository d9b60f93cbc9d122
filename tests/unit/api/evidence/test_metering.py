from datetime import UTC, datetime, timedelta

import pytest

from proctor_api.errors import ProctorError
from proctor_api.evidence.metering import Exchange, Part, known_spend, read_log, usage_of, verdict_of, warnings_of
from proctor_api.ledger.records import Usage
from proctor_api.plans.prices import ModelPrice, PriceTable, Rates, Tokens

START = datetime(2026, 1, 1, tzinfo=UTC)
STATUSES = {
    "ok": 200,
    "WrongKey": 401,
    "UnknownModel": 404,
    "WrongAddress": 404,
    "RateLimited": 429,
    "Unavailable": 500,
}


def line(**fields):
    return Exchange(**{"route": "agent", "path": "/messages", "started_at": START, "seconds": 0.01} | fields)


def story(text, seconds_apart=40):
    """Each word is a request: `ok` or a failure, then any of /side (no tools), /helper, /api (another) and /noreply."""
    lines = []
    for number, word in enumerate(text.split()):
        outcome, *marks = word.split("/")
        lines.append(
            line(
                started_at=START + timedelta(seconds=number * seconds_apart),
                path="/responses" if "api" in marks else "/messages",
                requested_model="helper" if "helper" in marks else "main",
                offers_tools="side" not in marks,
                status=None if "noreply" in marks else STATUSES.get(outcome, 400),
                failure=None if outcome == "ok" else outcome,
            )
        )
    return lines


@pytest.mark.parametrize(
    ("text", "ending", "kind"),
    [
        ("", "Crashed", None),
        ("ok ok", "Crashed", None),
        # The model never worked.
        ("WrongKey WrongKey", "Finished", "Configuration"),
        ("ok/helper/side UnknownModel", "Crashed", "Configuration"),
        ("UnknownModel ok/helper ok/helper", "Finished", "Configuration"),
        ("UnknownModel/helper", "Crashed", "Configuration"),
        ("WrongAddress/noreply", "Crashed", "Configuration"),
        ("BadRequest", "Crashed", "Configuration"),
        ("ok/helper/side BadRequest", "Crashed", "Configuration"),
        ("ok/helper BadRequest", "Crashed", None),
        ("ContextOverflow", "Crashed", None),
        ("ContentRefused", "Crashed", None),
        ("RateLimited", "TimedOut", "Provider"),
        # It worked, and then stopped working.
        ("ok NoCredit", "Crashed", "Configuration"),
        ("ok WrongKey", "Crashed", "Configuration"),
        ("ok Unavailable Unavailable", "Crashed", "Provider"),
        ("ok RateLimited", "Finished", "Provider"),
        ("ok WrongAddress/noreply", "Crashed", "Provider"),
        ("ok Unavailable ok/helper/side", "Crashed", "Provider"),
        ("ok Unavailable/side", "Crashed", "Provider"),
        ("ok/side ok/side Unavailable/side", "Finished", "Provider"),
        ("ok RateLimited RateLimited RateLimited", "TimedOut", "Provider"),
        ("ok RateLimited RateLimited ok/noreply", "TimedOut", "Provider"),
        ("ok Unavailable NotForwarded", "Crashed", "Provider"),
        # The agent got over it, or something else ended it.
        ("RateLimited ok Unavailable ok", "Crashed", None),
        ("BadRequest ok", "Finished", None),
        ("UnknownModel/helper/side ok", "Finished", None),
        ("ok RateLimited ok/helper", "Finished", None),
        ("ok/side Unavailable/side ok/side", "Crashed", None),
        ("ok Unavailable/side", "Finished", None),
        ("ok RateLimited", "TimedOut", None),
        ("ok Unavailable ContextOverflow", "Crashed", None),
        # What an agent can bring about earns it nothing.
        ("ok BadRequest", "Crashed", None),
        ("ok UnknownModel", "Crashed", None),
        ("ok WrongAddress", "Crashed", None),
        ("ok Forbidden", "Crashed", None),
        ("ok UnknownModel/helper", "Crashed", None),
        ("ok WrongKey/helper", "Crashed", None),
        ("ok Unavailable/helper", "Crashed", None),
        ("ok WrongKey/api", "Crashed", None),
        ("ok/side Unavailable ok/side ok/side ok/side", "Crashed", None),
        ("ok CapReached Unavailable", "Crashed", "CapReached"),
    ],
)
def test_verdicts(text, ending, kind):
    assert getattr(verdict_of(story(text), "main", ending), "kind", None) == kind


def test_a_rate_limit_after_a_flood_is_the_agents_own():
    text = "ok " * 120 + "RateLimited"

    assert verdict_of(story(text, seconds_apart=0.05), "main", "Crashed") is None
    assert verdict_of(story(text, seconds_apart=2), "main", "Crashed").kind == "Provider"


def test_a_verdict_looks_at_one_route():
    assert verdict_of(story("WrongKey"), "main", "Crashed", route="verifier") is None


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

    assert again.cost_at(PriceTable(source="test", as_of=START.date(), listed=listed)) == 7


def test_a_log_from_a_later_release_is_refused():
    with pytest.raises(ProctorError, match="Line 2 of the log was written by a later Proctor"):
        read_log(line().to_line() + b'{"formatVersion": 2}\n', "the log")


def cut(at, seconds, **fields):
    usual = {"requested_model": "main", "offers_tools": True, "billable": True, "cut_by": "Client"}
    return line(started_at=START + timedelta(seconds=at), seconds=seconds, **usual | fields)


@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ([cut(0, 5400, cut_by="Gateway")], "Provider"),
        ([cut(0, 5400, status=200, tokens=Tokens(input=9))], "Provider"),
        ([cut(0, 30), cut(100, 30)], "Provider"),
        ([*story("ok/helper/side"), cut(1, 600)], "Provider"),
        ([cut(0, 59)], None),
        ([cut(0, 600, billable=False)], None),
        ([cut(0, 600, status=200, tokens=Tokens(output=9))], None),
        # What an agent can bring about earns it nothing.
        ([cut(0, 10)] * 20, None),
        ([cut(second, 1) for second in range(100)], None),
        ([*story("ok"), cut(1, 600)], None),
        ([*story("ok/helper"), cut(1, 600)], None),
        ([*story("ok/helper/side " * 3), cut(100, 600)], None),
        ([cut(-600, 600), *story("ContextOverflow")], None),
    ],
)
@pytest.mark.parametrize("ending", ["TimedOut", "Crashed"])
def test_a_model_that_never_answers_is_an_outage(log, kind, ending):
    verdict = verdict_of(log, "main", ending)
    assert (verdict and (verdict.kind, verdict.cause)) == (kind and (kind, "Unavailable"))


def test_headers_alone_neither_hide_an_outage_nor_lengthen_it():
    outage, last = story("ok Unavailable Unavailable Unavailable"), {"status": 200, "cut_by": "Gateway"}

    assert verdict_of([*outage, cut(130, 1, **last)], "main", "TimedOut").kind == "Provider"
    assert verdict_of([*outage, cut(130, 1, tokens=Tokens(output=9), **last)], "main", "TimedOut") is None
    assert verdict_of([*story("ok RateLimited"), cut(41, 600, **last)], "main", "TimedOut") is None
