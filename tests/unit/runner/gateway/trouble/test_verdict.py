from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from proctor_api.evidence.metering import Exchange
from proctor_runner.gateway.trouble.verdict import verdict_of

START = datetime(2026, 1, 1, tzinfo=UTC)
CONFIGURATION, PROVIDER = "Configuration", "Provider"


def line(at, seconds=0.01, **fields):
    usual = {"route": "agent", "path": "/messages", "requested_model": "main", "offers_tools": True, "status": 200}
    return Exchange(started_at=START + timedelta(seconds=at), seconds=seconds, **usual | fields)


def story(text):
    """Each word is a request: `ok` or a failure, then any of /side (no tools), /helper and /api (another)."""
    words = [word.split("/") for word in text.split()]
    return [
        line(
            number,
            path="/responses" if "api" in marks else "/messages",
            requested_model="helper" if "helper" in marks else "main",
            offers_tools="side" not in marks,
            failure=None if outcome == "ok" else outcome,
        )
        for number, (outcome, *marks) in enumerate(words)
    ]


def silent(at, seconds, silence=None, **fields):
    return line(at, seconds, **{"silent_seconds": silence or seconds, "cut_by": "Gateway"} | fields)


def verdict(log, ending, limit=3600, waited=0):
    waits = SimpleNamespace(limit_seconds=limit, bound_seconds=limit, stage_seconds=waited)
    found = verdict_of(log, "main", ending, waits)
    return found and (found.kind, found.cause)


@pytest.mark.parametrize("ending", ["Finished", "Crashed", "TimedOut"])
@pytest.mark.parametrize("answers", [1, 300])
@pytest.mark.parametrize(
    ("failure", "kind"),
    [
        *((name, CONFIGURATION) for name in ("WrongKey", "NoCredit", "AccountLimit", "Forbidden")),
        *((name, CONFIGURATION) for name in ("UnknownModel", "WrongAddress")),
        *((name, PROVIDER) for name in ("RateLimited", "Unavailable")),
        *((name, None) for name in ("ContextOverflow", "ContentRefused", "BadRequest")),
    ],
)
def test_an_end_on_an_error_is_graded_only_if_it_follows_from_the_request(failure, kind, answers, ending):
    assert verdict(story("ok " * answers + failure), ending) == (kind and (kind, failure))
    assert verdict(story(f"ok {failure} ok"), ending) is None


@pytest.mark.parametrize("ending", ["Finished", "Crashed", "TimedOut"])
@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (story("WrongKey WrongKey"), (CONFIGURATION, "WrongKey")),
        (story("AccountLimit"), (CONFIGURATION, "AccountLimit")),
        (story("ok/helper/side UnknownModel"), (CONFIGURATION, "UnknownModel")),
        (story("UnknownModel ok/helper ok/helper"), (CONFIGURATION, "UnknownModel")),
        (story("UnknownModel/helper"), (CONFIGURATION, "UnknownModel")),
        (story("ok/helper/side BadRequest"), (CONFIGURATION, "BadRequest")),
        *(
            (log, (PROVIDER, "NoAnswer"))
            for log in (
                *map(story, ("", "NotForwarded", "ContextOverflow", "ContentRefused", "RateLimited")),
                story("Unavailable ok/helper ok/helper"),
                [silent(0, 2)],
                [silent(0, 50, status=None)],
            )
        ),
        # The agent knows its model by another name.
        (story("ok/helper ok/helper"), None),
    ],
)
def test_a_model_that_never_answered_is_not_graded(log, expected, ending):
    assert verdict(log, ending) == expected


@pytest.mark.parametrize(
    ("text", "ending", "kind"),
    [
        ("ok ok", "Crashed", None),
        ("ok Unavailable ok/helper/side", "Crashed", PROVIDER),
        ("ok Unavailable/side", "Crashed", PROVIDER),
        ("ok/side ok/side Unavailable/side", "Finished", PROVIDER),
        ("ok Unavailable NotForwarded", "Crashed", PROVIDER),
        ("ok Unavailable/helper", "Crashed", PROVIDER),
        ("ok NoCredit/helper", "Crashed", CONFIGURATION),
        # The agent got over it, or something else ended it.
        ("BadRequest ok", "Finished", None),
        ("UnknownModel/helper/side ok", "Finished", None),
        ("ok RateLimited ok/helper", "Finished", None),
        ("ok/side Unavailable/side ok/side", "Crashed", None),
        ("ok Unavailable/side", "Finished", None),
        ("ok Unavailable ContextOverflow", "Crashed", None),
        ("ok/side Unavailable ok/side ok/side ok/side", "Crashed", None),
        # Asking for what the key does not cover is a malformed request.
        ("ok UnknownModel/helper", "Crashed", None),
        ("ok WrongKey/helper", "Crashed", None),
        ("ok Forbidden/helper", "Crashed", None),
        ("ok WrongKey/api", "Crashed", None),
        ("ok CapReached Unavailable", "Crashed", "CapReached"),
    ],
)
def test_side_calls_and_other_models(text, ending, kind):
    assert (verdict(story(text), ending) or [None])[0] == kind


def test_a_side_call_that_the_agent_went_on_without_did_not_end_it():
    def repeated(first_sent):
        return line(9, offers_tools=False, failure="RateLimited", first_sent_at=START + timedelta(seconds=first_sent))

    assert verdict([line(5), repeated(first_sent=4)], "TimedOut") is None
    assert verdict([line(5), repeated(first_sent=6)], "TimedOut") == (PROVIDER, "RateLimited")


def test_a_wait_beyond_the_bound_spoils_only_an_attempt_that_ran_out_of_time():
    log = story("ok RateLimited ok")

    assert verdict(log, "TimedOut", limit=70, waited=71) == (PROVIDER, "RateLimited")
    assert verdict(log, "TimedOut", limit=70, waited=69) is None
    assert verdict(log, "Finished", limit=70, waited=85) is None


@pytest.mark.parametrize(
    ("log", "limit", "ending", "is_silence"),
    [
        ([line(0), silent(1, 49)], 50, "TimedOut", True),
        ([line(0), silent(35, 15)], 50, "TimedOut", True),
        ([line(0), silent(1, 49, silence=45)], 50, "TimedOut", True),
        ([line(0), *(silent(1 + 61 * n, 60, cut_by="Client") for n in range(3))], 3600, "Crashed", True),
        ([line(0), silent(1, 300, cut_by="Client")], 3600, "Finished", True),
        ([line(0, 1000), silent(1000, 700)], 3600, "TimedOut", True),
        # Most agents that run out of time are in the middle of a request.
        ([line(0), silent(47, 3)], 50, "TimedOut", False),
        ([line(0), silent(1, 49, silence=0.1)], 50, "TimedOut", False),
        ([line(0), silent(3500, 100)], 3600, "TimedOut", False),
        ([line(0, 200), silent(3300, 300)], 3600, "TimedOut", False),
        # Requests side by side count once, and one that the agent went on without not at all.
        ([line(0), *[silent(1, 100)] * 9], 3600, "TimedOut", False),
        ([silent(0, 3600), line(3590)], 3600, "TimedOut", False),
        ([line(0), silent(1, 3000, offers_tools=False)], 3600, "TimedOut", False),
        ([line(0), silent(1, 3000)], 3600, "Finished", False),
    ],
)
def test_silence_is_told_from_a_model_at_work(log, limit, ending, is_silence):
    assert verdict(log, ending, limit) == ((PROVIDER, "Unavailable") if is_silence else None)


@pytest.mark.parametrize(
    ("trouble", "is_lost"),
    [
        ([silent(1, 600, cut_by="Client")], True),
        ([line(1 + 200 * n, 200, failure="Unavailable", billable=True) for n in range(2)], True),
        # Too little of its time, an agent's own impatience, and a request that did not hold it up.
        ([silent(1, 300, cut_by="Client")], False),
        ([silent(1 + 10 * n, 10, cut_by="Client") for n in range(60)], False),
        ([silent(1, 600, cut_by="Client"), line(590)], False),
    ],
)
def test_trouble_that_the_agent_got_over_counts_if_it_then_ran_out_of_time(trouble, is_lost):
    log = [line(0), *trouble, line(700), line(3590)]

    assert verdict(log, "TimedOut") == ((PROVIDER, "Unavailable") if is_lost else None)
    assert verdict(log, "Finished") is None
