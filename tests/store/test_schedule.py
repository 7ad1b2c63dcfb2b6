from datetime import UTC, date, datetime, time

import pytest

from onrecord.errors import OnRecordError
from onrecord.schedule import Schedule
from onrecord.settings import Settings

MONDAY, WEDNESDAY, SUNDAY = date(2027, 3, 1), date(2027, 3, 3), date(2027, 3, 7)


def schedule(hours, closed=()):
    return Schedule(
        Settings(folder=".", name="x", timezone="Europe/London", schedule={"hours": hours, "closed": closed})
    )


def test_lunch_breaks_exceptions_and_closures():
    week = schedule("Mo-Fr 9:00-12:30, 14:00-18:00; We 09:00-12:00; Su off", [["2027-03-08", "2027-03-09"]])
    assert week.hours_on(MONDAY) == ((time(9), time(12, 30)), (time(14), time(18)))
    assert week.hours_on(WEDNESDAY) == ((time(9), time(12)),)
    assert week.hours_on(SUNDAY) == week.hours_on(date(2027, 3, 8)) == week.hours_on(date(2027, 3, 9)) == ()
    assert week.hours_on(date(2027, 3, 10))


def test_a_utc_server_follows_the_clock_change_of_the_business():
    week = schedule("Mo-Fr 09:00-18:00")
    assert not week.is_open(datetime(2027, 3, 26, 8, 30, tzinfo=UTC))
    assert week.is_open(datetime(2027, 3, 29, 8, 30, tzinfo=UTC))
    assert not week.is_open(datetime(2027, 3, 29, 17, 0, tzinfo=UTC))


def test_nights_and_days_that_wrap_around_the_week():
    bar = schedule("Sa-Mo 18:00-02:00")
    assert bar.is_open(datetime(2027, 3, 2, 1, 0, tzinfo=UTC))
    assert not bar.is_open(datetime(2027, 3, 3, 1, 0, tzinfo=UTC))
    assert schedule("24/7").is_open(datetime(2027, 3, 3, 0, 0, tzinfo=UTC))


@pytest.mark.parametrize(
    "hours",
    [
        "",
        "weekdays",
        "Mo-Fr 9-5",
        "Mo-Fr 9:00-5:00",
        "Mo-Xy 09:00-17:00",
        "Mo 09:00-25:00",
        "Mo 09:00-12:00; Mo 14:00-17:00",
    ],
)
def test_unclear_hours_name_the_setting(hours):
    with pytest.raises(OnRecordError, match=r"schedule\.hours"):
        schedule(hours)
