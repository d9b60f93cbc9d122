"""The gateway waits out passing trouble, and keeps count of the time."""

import asyncio
import socket
from types import SimpleNamespace

import aiohttp
import pytest
from hypothesis import given
from hypothesis import strategies as st

from proctor_api.evidence.metering import Failure
from proctor_runner.gateway import relay
from proctor_runner.gateway.trouble import waits
from proctor_runner.gateway.trouble.waits import Waits, pause_seconds, seconds_in
from scripted.provider import Fault, Script, ScriptedProvider
from tests.support.wiring import PROTOCOLS
from tests.unit.runner.gateway.test_streams import until

FAILED_FINISHES = ("error", "insufficient_system_resource")


@pytest.fixture
def patient(open_route, monkeypatch):
    monkeypatch.setattr(waits, "pause_seconds", lambda *_: 0.005)

    def make(protocol="chat", **options):
        route = open_route(protocol, **options)
        route.waits.begin_stage(600, 600)
        return route

    return make


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_the_client_sees_one_whole_answer_and_pays_for_one(provider, patient, ask, protocol, stream):
    kinds = ["rate_limit", "server_error", "overloaded", "drop", "early_error"]
    provider.script = Script(faults=[Fault(kind, after=number) for number, kind in enumerate(kinds)])
    route = patient(protocol)

    response = await ask(route, protocol, stream=stream)
    text = await response.text()

    assert (response.status, "is done." in text, '"error": {' in text) == (200, True, False)
    assert text.count('"message_start"') + text.count('"response.created"') <= 1
    assert [line.failure for line in route.log] == ["RateLimited", *["Unavailable"] * 4, None]
    assert [bool(line.first_sent_at) for line in route.log] == [False, *[True] * 5]
    assert (len(provider.replies), route.usage().input_tokens, route.warnings()) == (1, 100, [])
    assert route.verdict("Finished") is None
    assert route.waits.seconds >= 5 * 0.005


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_a_reply_that_breaks_is_repeated_only_before_its_first_content(provider, patient, ask, protocol, stream):
    provider.script = Script(faults=[Fault("early_cut"), Fault("cut", after=2)])
    route = patient(protocol)

    assert "is done." in await (await ask(route, protocol, stream=stream)).text()
    with pytest.raises(aiohttp.ClientPayloadError):
        await (await ask(route, protocol, stream=stream)).read()

    assert len(provider.ledger) == 3


async def test_a_request_that_may_be_billed_each_time_is_counted_and_soon_given_up(provider, patient, ask):
    provider.script = Script(faults=[Fault("early_cut", times=None)])
    route = patient("messages")

    with pytest.raises(aiohttp.ClientPayloadError):
        await (await ask(route, "messages", stream=True)).read()

    assert [line.tokens.input for line in route.log] == [100] * (1 + waits.DOUBTFUL_REPEATS)


async def test_a_model_that_thinks_for_long_has_its_opening_passed_on(serve, patient, ask, monkeypatch):
    async def thinking(request):
        response = aiohttp.web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        await response.write(b": still here\n\n")
        await asyncio.Future()

    monkeypatch.setattr(relay, "HOLD_SECONDS", 0.05)
    route = patient(url=await serve(thinking))
    response = await ask(route, "chat", stream=True)

    assert await response.content.readline() == b": still here\n"
    await route.close()
    assert route.verdict("TimedOut").cause == "NoAnswer"


async def test_a_refused_connection_is_waited_out(patient, ask):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        route = patient(url=f"http://127.0.0.1:{bound.getsockname()[1]}")
        asking = asyncio.create_task(ask(route, "chat"))
        await until(lambda: len(route.log) > 2)
        with ScriptedProvider(sock=bound):
            assert (await asking).status == 200


@pytest.mark.parametrize(
    ("fault", "failure"),
    [
        (Fault("no_credit"), Failure.NO_CREDIT),
        (Fault("overflow"), Failure.CONTEXT_OVERFLOW),
        (Fault("rate_limit", headers={"retry-after": "86400"}), Failure.ACCOUNT_LIMIT),
    ],
)
async def test_what_waiting_cannot_mend_reaches_the_client_with_its_status(provider, patient, ask, fault, failure):
    provider.script = Script(faults=[Fault("overloaded"), Fault(fault.kind, after=1, headers=fault.headers)])
    route = patient()

    assert (await ask(route, "chat", stream=True)).status == provider.ledger[1].status
    assert [line.failure for line in route.log] == [Failure.UNAVAILABLE, failure]


async def test_retry_after_is_honoured_and_closing_ends_the_wait(provider, open_route, ask):
    provider.script = Script(faults=[Fault("rate_limit", times=None, headers={"retry-after": "50"})])
    route = open_route("chat")
    route.waits.begin_stage(600, 600)
    asking = asyncio.create_task(ask(route, "chat"))
    await until(lambda: route.waits.seconds > 0.8)

    await route.close()

    with pytest.raises(aiohttp.ClientError):
        await asking
    assert (len(provider.ledger), route.spend_usd) == (1, 0)
    assert route.waits.seconds == route.waits.seconds > 0.8


async def test_clients_that_share_one_slot_are_all_answered_once(provider, patient, ask):
    provider.script = Script(at_once=1, reply_seconds=0.05)
    routes = [patient(route=name) for name in "abc"]

    responses = await asyncio.gather(*(ask(route, "chat") for route in routes))

    assert [response.status for response in responses] == [200] * 3
    assert len(provider.ledger) > len(provider.replies) == 3


@given(waited=st.floats(0, 1e5), retry_after=st.none() | st.floats(0, 3600))
def test_a_pause_is_never_shorter_than_asked_nor_much_longer(waited, retry_after):
    asked = retry_after or 0
    assert max(asked, 0.1) <= pause_seconds(waited, retry_after) <= 1.25 * max(asked, waits.LONGEST_PAUSE_SECONDS)


def test_pauses_differ_and_grow():
    assert len({pause_seconds(0, 1) for _ in range(5)}) == 5
    assert pause_seconds(60, None) > 10 * pause_seconds(0, None)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30))))
def test_overlapping_spans_count_once(spans):
    assert seconds_in(spans) == len({second for start, end in spans for second in range(start, end)})


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(waits, "time", clock)
    return clock


@pytest.fixture
def counted(clock):
    counted = Waits()
    counted.begin_stage(50, 50)
    return counted


def fails(wait, failure=Failure.RATE_LIMITED):
    return wait.repeats(failure, None, may_be_billed=False)


def test_requests_that_wait_side_by_side_count_once_and_the_answer_not_at_all(clock, counted):
    with counted.of_request("m", True) as first, counted.of_request("m", True) as second:
        assert fails(first)
        assert fails(second)
        clock.now = first.sent_at = second.sent_at = 60
        assert (counted.seconds, counted.added_seconds) == (60, 50)
        clock.now = 90
        first.note_answer()
        second.note_answer()
    assert counted.seconds == 60
    counted.begin_stage(50, 50)
    assert (counted.seconds, counted.added_seconds) == (60, 0)


@pytest.mark.parametrize(
    ("waiting_has_tools", "answered_has_tools", "seconds"), [(False, True, 1), (True, True, 1), (True, False, 41)]
)
def test_an_agent_that_goes_on_with_its_model_has_not_waited(
    clock, counted, waiting_has_tools, answered_has_tools, seconds
):
    with counted.of_request("m", waiting_has_tools) as provoked:
        assert fails(provoked)
        clock.now = 40
        with counted.of_request("m", answered_has_tools) as other:
            other.note_answer()
        clock.now = 41
        assert counted.seconds == seconds


def test_time_that_a_repeat_is_held_for_the_budget_is_not_the_providers(clock, counted):
    with counted.of_request("m", True) as wait:
        assert fails(wait)
        clock.now = wait.sent_at = 10
        with wait.held():
            clock.now = 40
        wait.note_answer()
    assert counted.seconds == 10


def test_only_a_model_that_has_answered_is_waited_for_through_a_long_outage(clock, counted):
    with counted.of_request("m", True) as wait:
        clock.now = waits.UNPROVEN_SECONDS + 1
        assert (fails(wait), fails(wait, Failure.UNAVAILABLE)) == (True, False)
        wait.note_answer()
        assert fails(wait, Failure.UNAVAILABLE)


def ended_by(reason, text="", **fields):
    return {"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": reason, **fields}]}


@pytest.mark.parametrize("body", [{"choices": []}, {"choices": None}, *map(ended_by, FAILED_FINISHES)])
async def test_a_reply_of_status_200_that_holds_no_answer_is_waited_out(provider, patient, ask, body):
    provider.script = Script(faults=[Fault("reply", status=200, body=body)])
    route = patient()

    assert "is done." in await (await ask(route, "chat")).text()
    assert [line.failure for line in route.log] == [Failure.UNAVAILABLE, None]
    assert route.usage().input_tokens == 100


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        *((ended_by(reason, "Half of"), "Unavailable") for reason in FAILED_FINISHES),
        (ended_by("length", "Half of"), None),
        (ended_by("error", native_finish_reason="MALFORMED_FUNCTION_CALL"), None),
    ],
)
async def test_an_answer_that_the_provider_broke_off_is_not_the_agents_end(provider, patient, ask, body, cause):
    provider.script = Script(faults=[Fault("reply", after=1, status=200, body=body)])
    route = patient()

    for _ in range(2):
        await (await ask(route, "chat")).read()

    verdict = route.verdict("Finished")
    assert (len(route.log), verdict and verdict.cause) == (2, cause)


async def test_the_log_tells_a_repeated_request_from_another(provider, patient, ask):
    provider.script = Script(faults=[Fault("overloaded")])
    route = patient()

    for text in ("One", "Two"):
        await (await ask(route, "chat", text=text)).read()

    failed, repeated, other = (line.request_digest for line in route.log)
    assert failed == repeated != other


@pytest.mark.parametrize("body", [{"choices": []}, {"error": {"code": 502, "message": "The engine failed."}}])
async def test_a_failure_that_states_its_cost_is_counted_and_soon_given_up(provider, patient, ask, body):
    usage = {"prompt_tokens": 100, "completion_tokens": 0, "cost": 0.25}
    provider.script = Script(faults=[Fault("reply", times=9, status=200, body=body | {"usage": usage})])
    route = patient()

    await (await ask(route, "chat")).read()

    assert route.spend_usd == 0.25 * len(provider.ledger) == 0.25 * (1 + waits.DOUBTFUL_REPEATS)
