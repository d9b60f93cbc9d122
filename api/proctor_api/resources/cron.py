"""When a schedule ticks. All moments are in UTC, whatever the zone of the schedule."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

_MACROS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_REMEDY = 'Write minute, hour, day of month, month and day of week, such as "0 2 * * *", or a macro such as @daily'
_ANY_MOMENT = datetime(2026, 1, 1, tzinfo=UTC)


def five_fields(expression: str) -> str:
    """Raises ValueError, with the remedy, unless it is an expression that ticks."""
    if "TZ=" in expression:
        raise ValueError("cannot name a time zone. Put that in spec.timeZone")
    fields = _MACROS.get(expression.strip(), expression).replace("?", "*").split()
    if len(fields) != 5:
        raise ValueError(f"does not have five fields. {_REMEDY}")
    try:
        first = next(CronSim(" ".join(fields), _ANY_MOMENT), None)
    # The library asserts on a step that follows a weekday's # or L.
    except (CronSimError, AssertionError, TypeError) as error:
        cause = str(error).lower() if isinstance(error, CronSimError) else "bad step"
        raise ValueError(f"cannot be read ({cause}). {_REMEDY}") from None
    if first is None:
        raise ValueError(f"names a day that never comes. {_REMEDY}")
    return " ".join(fields)


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("is not a known time zone. Write its IANA name, such as Europe/Berlin or UTC") from None


class Cron:
    """A fixed time of day ticks once where clocks repeat it, and right after the gap where they skip it."""

    def __init__(self, expression: str, zone: str) -> None:
        self._fields = five_fields(expression)
        self._zone = zone_named(zone)

    def __str__(self) -> str:
        return f"{self._fields} {self._zone.key}"

    def ticks_after(self, moment: datetime) -> Iterator[datetime]:
        for local in CronSim(self._fields, moment.astimezone(self._zone)):
            # Asked during a repeated hour, the library also gives times of that hour's first passing.
            if (tick := local.astimezone(UTC)) > moment:
                yield tick
                moment = tick

    def next_after(self, moment: datetime) -> datetime:
        return next(self.ticks_after(moment))

    def latest(self, first: datetime, now: datetime) -> datetime:
        """The last tick up to now, given one that is due. It does not walk through all of a long outage."""
        reach = timedelta(minutes=1)
        while True:
            start = max(first, now - reach)
            found = first if start == first else None
            for tick in self.ticks_after(start):
                if tick > now:
                    break
                found = tick
            if found:
                return found
            reach *= 4
