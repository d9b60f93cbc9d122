from datetime import datetime, timedelta
from itertools import islice, takewhile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from proctor_api.resources.cron import Cron
from proctor_api.resources.schedule import EvalScheduleSpec


def utc(text):
    return datetime.fromisoformat(f"{text}Z")


def ticks(expression, zone, after, count=3):
    return [f"{tick:%d %H:%M}" for tick in islice(Cron(expression, zone).ticks_after(utc(after)), count)]


def test_a_time_that_the_clocks_skip_ticks_right_after_the_gap():
    assert ticks("30 2 * * *", "Europe/Berlin", "2026-03-28T00:00") == ["28 01:30", "29 01:00", "30 00:30"]
    assert ticks("0,30 2 * * *", "Europe/Berlin", "2026-03-29T00:00") == ["29 01:00", "30 00:00", "30 00:30"]


def test_a_time_that_the_clocks_repeat_ticks_once():
    assert ticks("30 2 * * *", "Europe/Berlin", "2026-10-24T00:00") == ["24 00:30", "25 00:30", "26 01:30"]
    # 02:10 for the second time that night.
    assert ticks("30 2 * * *", "Europe/Berlin", "2026-10-25T01:10", 1) == ["26 01:30"]


def test_an_hourly_schedule_ticks_each_real_hour():
    assert ticks("@hourly", "Europe/Berlin", "2026-10-24T23:30") == ["25 00:00", "25 01:00", "25 02:00"]


@settings(max_examples=100, deadline=None)
@given(
    st.sampled_from(["30 2 * * *", "0,30 2 * * *", "*/20 * * * *", "0 0 * * *", "15 1-3 * * *", "*/30 2 * * *"]),
    st.sampled_from(
        [
            ("Europe/Berlin", "2026-03-29T01:00"),
            ("Europe/Berlin", "2026-10-25T01:00"),
            ("America/Santiago", "2026-09-06T04:00"),
            ("America/Santiago", "2026-04-05T03:00"),
            ("Australia/Lord_Howe", "2026-04-04T15:00"),
            ("Australia/Lord_Howe", "2026-10-03T15:30"),
        ]
    ),
    st.integers(-180, 180),
)
def test_the_ticks_do_not_depend_on_when_the_operator_asks(expression, change, minutes):
    cron, now = Cron(expression, change[0]), utc(change[1]) + timedelta(minutes=minutes)
    start = utc(change[1]) - timedelta(days=3)
    all_ticks = list(takewhile(lambda tick: tick < start + timedelta(days=6), cron.ticks_after(start)))
    assert cron.next_after(now) == min(tick for tick in all_ticks if tick > now)
    assert cron.latest(all_ticks[0], now) == max(tick for tick in all_ticks if tick <= now)


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"schedule": "0 25 * * *"}, r"bad hour.*such as \"0 2 \* \* \*\""),
        ({"schedule": "0 0 2 * * *"}, "does not have five fields"),
        ({"schedule": "@every 1h"}, "does not have five fields"),
        ({"schedule": "0 0 30 2 *"}, "bad day-of-month"),
        ({"schedule": "0 0 */31 2 1#5"}, "never comes"),
        ({"schedule": "0 0 * * 1#2/2"}, "cannot be read"),
        ({"schedule": "CRON_TZ=UTC 0 2 * * *"}, "spec.timeZone"),
        *(({"timeZone": name}, "IANA name") for name in ("Berlin", "Europe", "../passwd", "tzdata.zi")),
    ],
)
def test_a_bad_expression_or_zone_is_refused_with_a_remedy(fields, complaint):
    spec = {"schedule": "0 2 ? * MON-FRI", "runTemplate": {"spec": {"suite": "suite", "variants": ["agent"]}}}
    EvalScheduleSpec.model_validate(spec)
    with pytest.raises(ValidationError, match=complaint):
        EvalScheduleSpec.model_validate(spec | fields)
