"""When the business is open. One schedule drives bookings and answers about opening hours."""

import re
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from onrecord.errors import OnRecordError
from onrecord.settings import Settings

Hours = tuple[tuple[time, time], ...]
"""Opening and closing times. A closing time that is not after its opening time falls on the next day."""

DAY = timedelta(days=1)
# OpenStreetMap's opening_hours notation, which is the same in every language.
WEEKDAYS = ("mo", "tu", "we", "th", "fr", "sa", "su")
RULE = re.compile(r"(?P<days>[a-z,\- ]+?) +(?P<hours>off|closed|\d.*)")
SPAN = re.compile(r"(\d\d?):(\d\d)-(\d\d?):(\d\d)")


class Schedule:
    """With no `[schedule]` in the settings, no hours are on record for any day."""

    def __init__(self, settings: Settings) -> None:
        self.zone = ZoneInfo(settings.timezone)
        self._week = parse_hours(settings.schedule.hours) if settings.schedule else {}
        closed = settings.schedule.closed if settings.schedule else ()
        self._closures = [(days, days) if isinstance(days, date) else days for days in closed]

    def hours_on(self, day: date) -> Hours:
        if any(first <= day <= last for first, last in self._closures):
            return ()
        return self._week.get(day.weekday(), ())

    def is_open(self, moment: datetime) -> bool:
        return any(opens <= moment < closes for opens, closes in self.stretches(moment.astimezone(self.zone).date()))

    def stretches(self, day: date) -> list[tuple[datetime, datetime]]:
        """The unbroken open periods from the day before to the day after, in UTC, where durations are real ones."""
        joined: list[tuple[datetime, datetime]] = []
        for each in (day - DAY, day, day + DAY):
            for opening, closing in self.hours_on(each):
                opens = datetime.combine(each, opening, self.zone).astimezone(UTC)
                closes = datetime.combine(each + DAY * (closing <= opening), closing, self.zone).astimezone(UTC)
                if joined and opens <= joined[-1][1]:
                    joined[-1] = joined[-1][0], max(joined[-1][1], closes)
                else:
                    joined.append((opens, closes))
        return joined


def parse_hours(text: str) -> dict[int, Hours]:
    """Hours by weekday, Monday being 0. A later rule makes an exception to an earlier one."""
    week: dict[int, Hours] = {}
    seen = []
    for rule in filter(str.strip, text.replace("24/7", "Mo-Su 00:00-24:00").split(";")):
        try:
            days, hours = _rule(rule)
        except ValueError:
            raise OnRecordError(
                f"schedule.hours has {rule.strip()!r}, which is not days followed by 24-hour times. "
                'Write it like "Mo-Fr 09:00-12:30,14:00-18:00; Sa 10:00-13:00".'
            ) from None
        if days in seen:
            raise OnRecordError(
                f"schedule.hours gives the days of {rule.strip()!r} twice. "
                'Put all their times in one rule: "Mo-Fr 09:00-12:30,14:00-18:00".'
            )
        seen.append(days)
        week |= dict.fromkeys(days, hours)
    if not week:
        raise OnRecordError('schedule.hours is empty. Write it like "Mo-Fr 09:00-18:00".')
    return week


def _rule(text: str) -> tuple[set[int], Hours]:
    rule = RULE.fullmatch(text.strip().lower().replace("–", "-"))
    if not rule:
        raise ValueError(text)
    days: set[int] = set()
    for run in rule["days"].split(","):
        first, dash, last = run.partition("-")
        start, end = WEEKDAYS.index(first.strip()), WEEKDAYS.index((last if dash else first).strip())
        days.update((start + step) % 7 for step in range((end - start) % 7 + 1))
    if rule["hours"] in ("off", "closed"):
        return days, ()
    return days, tuple(sorted(map(_span, rule["hours"].replace(" ", "").split(","))))


def _span(text: str) -> tuple[time, time]:
    span = SPAN.fullmatch(text.replace("-24:00", "-00:00"))
    if not span:
        raise ValueError(text)
    opening, closing = time(int(span[1]), int(span[2])), time(int(span[3]), int(span[4]))
    # "9:00-5:00" means five in the afternoon to many, so a night is accepted only with its leading zero.
    if closing <= opening and len(span[3]) == 1:
        raise ValueError(text)
    return opening, closing
