"""Days and times, resolved in the business's own calendar."""

import re
from dataclasses import dataclass
from datetime import date, time, timedelta
from typing import Any

from onrecord.hearing.utterance import ORDINAL, Utterance

AFTERNOON_UNTIL = 7
"""An hour up to this, said with no am or pm, is in the afternoon. The read-back says which was taken."""


@dataclass(frozen=True)
class When:
    day: date | None = None
    at: time | None = None
    window: tuple[time, time] | None = None
    """ "Any morning", "after five"."""
    earliest: date | None = None
    """The first free slot from this day on is wanted."""
    not_day: bool = False
    """A day was turned down."""
    not_time: bool = False
    impossible: bool = False
    """Such as the fiftieth, or Monday the 5th when that is a Tuesday."""

    def __bool__(self) -> bool:
        return self != When()


def hear_when(utterance: Utterance, today: date, asking: str | None, day_first: bool) -> When:
    rules = utterance.tongue.data["when"]
    found: dict[str, Any] = {}
    for rule in rules["rules"]:
        if rule.get("asking", asking) != asking:
            continue
        for match, span in sorted(utterance.find(rule["pattern"]), key=lambda hit: hit[1].start):
            kind = rule["means"]
            utterance.claim(span, "when")
            if utterance.before(span.start, rules["refused_before"]) or utterance.after(
                span[-1], rules["refused_after"]
            ):
                found["not_day" if kind in ("day", "earliest") else "not_time"] = True
                continue
            try:
                parts = {name: text for name, text in match.groupdict().items() if text} | rule.get("set", {})
                value = _resolve(kind, parts, utterance.tongue.data["words"], today, day_first)
            except ValueError, OverflowError:
                found["impossible"] = True
                continue
            # Callers correct themselves, so the last one said stands.
            if span.start >= found.get(f"_{kind}", 0):
                found |= {kind: value, f"_{kind}": span.start}
    if found.get("at") and found.get("window"):
        found["at"] = _within(found["at"], found.pop("window"))
    return When(**{name: value for name, value in found.items() if not name.startswith("_")})


def _resolve(kind: str, parts: dict[str, str], words: Any, today: date, day_first: bool) -> object:
    if kind in ("day", "earliest"):
        return _day(parts, words, today, day_first)
    if "part" in parts and "hour" not in parts:
        return tuple(time.fromisoformat(edge) for edge in words["parts"][parts["part"]])
    moment = _time(parts, words)
    if "until" in parts:
        return moment, _time({"hour": parts["until"], "minute": parts.get("until_minute", "0")}, words)
    return moment if kind == "at" else (moment, time.max) if parts["side"] == "after" else (time.min, moment)


def _within(moment: time, window: tuple[time, time]) -> time:
    """ "Tomorrow evening at eight"."""
    other = moment.replace(hour=(moment.hour + 12) % 24)
    return other if window[0] <= other <= window[1] and not window[0] <= moment <= window[1] else moment


def _time(parts: dict[str, str], words: Any) -> time:
    hour, minute = int(parts["hour"]), int(parts.get("minute", 0))
    half = words["halves"].get(parts.get("half", ""))
    if half is not None and hour <= 12:
        hour = hour % 12 + half
    elif 1 <= hour <= AFTERNOON_UNTIL and not parts["hour"].startswith("0"):
        hour += 12
    shift = sum(
        sign * int(words["fractions"].get(parts[key], parts[key]))
        for key, sign in (("past", 1), ("to", -1))
        if key in parts
    )
    if minute > 59:
        raise ValueError(minute)
    return time(*divmod(hour * 60 + minute + shift, 60))


def _day(parts: dict[str, str], words: Any, today: date, day_first: bool) -> date:
    weekday = words["weekdays"].get(parts.get("weekday", ""))
    if "iso" in parts:
        return date.fromisoformat(parts["iso"])
    if "slashed" in parts:
        first, second, *year = (int(number) for number in re.findall(r"\d+", parts["slashed"]))
        day, month = (first, second) if first > 12 or (day_first and second <= 12) else (second, first)
        return _next(today, day, month, 2000 + year[0] % 100 if year else None)
    if "day" in parts:
        month, in_year = words["months"].get(parts.get("month", "")), int(parts["year"]) if "year" in parts else None
        if "months_ahead" in parts:
            years, index = divmod(today.month - 1 + words["ahead"][parts["months_ahead"]], 12)
            month, in_year = index + 1, today.year + years
        result = _next(today, int(parts["day"].rstrip(ORDINAL)), month, in_year)
        if weekday not in (None, result.weekday()):
            raise ValueError(result)
        return result
    monday = today - timedelta(today.weekday())
    weeks = words["ahead"].get(parts.get("weeks_ahead", ""))
    if weekday is None:
        start = today + timedelta(words["days"].get(parts.get("named", ""), 0))
    elif weeks:
        start = monday + timedelta(7 * weeks + weekday)
    else:
        start = today + timedelta((weekday - today.weekday()) % 7 or (0 if weeks == 0 else 7))
    count = int(parts["count"]) if parts.get("count", "").isdigit() else 1
    return start + timedelta(count * words["lengths"].get(parts.get("length", ""), 0))


def _next(today: date, day: int, month: int | None, year: int | None) -> date:
    """The first such date from today on."""
    if month and year:
        return date(year, month, day)
    coming = (today + timedelta(ahead) for ahead in range(367))
    for candidate in coming:
        if candidate.day == day and month in (None, candidate.month):
            return candidate
    raise ValueError(day)
