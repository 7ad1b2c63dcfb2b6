"""Bookings in a real Radicale. The office's March is on UTC until the 28th."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta

import pytest
from sqlalchemy import select

from onrecord.errors import OnRecordError, SourceUnavailable
from onrecord.store.desk import Desk
from onrecord.store.tables import calendar_changes, deliveries
from onrecord.writes import Book, Cancel, Move
from tests.store.servers import PASSWORD, free_port, until
from tests.store.test_executor import failing_commits

WINDOWS_ZONE = """BEGIN:VTIMEZONE
TZID:Romance Standard Time
BEGIN:STANDARD
DTSTART:16010101T030000
TZOFFSETFROM:+0200
TZOFFSETTO:+0100
RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10
END:STANDARD
BEGIN:DAYLIGHT
DTSTART:16010101T020000
TZOFFSETFROM:+0100
TZOFFSETTO:+0200
RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3
END:DAYLIGHT
END:VTIMEZONE
"""
WEBHOOK = {"webhook": {"url": "https://hooks.invalid/", "secret_env": "UNUSED"}}


@pytest.fixture
def office(new_office, dav, monkeypatch):
    """Alice and Tom have a calendar each, and the business has one. Each question is a turn of its own."""
    monkeypatch.setattr("onrecord.calendars.diary.TURN_SECONDS", 0)
    shared, alice, tom = dav.calendar(), dav.calendar(), dav.calendar()
    calendar = {"url": shared.url, "staff": {"Alice": alice.url, "Tom": tom.url}} | dav.login
    office = new_office(calendar=calendar, notify=WEBHOOK)
    office.shared, office.alice, office.tom = shared, alice, tom
    return office


def obstacle(office, when, kind="valuation"):
    """A valuation lasts an hour, and only Alice does them."""
    return office.diary.obstacle(kind, None, office.at(when), office.now)


def on_record(office):
    return [(f"{b.start:%d %H:%M}", b.staff) for b in office.diary.find("07700900123", office.now)]


def told(office):
    with office.engine.connect() as connection:
        payloads = connection.scalars(select(deliveries.c.payload).order_by(deliveries.c.at))
        return [(payload["type"], payload["data"]["by"]) for payload in payloads]


def expire_changes(engine):
    """As two minutes later."""
    with engine.begin() as connection:
        connection.execute(calendar_changes.update().values(expires=datetime.now(UTC) - timedelta(seconds=1)))


def once(dav, method, instead):
    def meddle(environ, answer):
        if environ["REQUEST_METHOD"] != method:
            return answer()
        dav.meddle = None
        return instead(answer)

    dav.meddle = meddle


def test_a_booking_is_an_event_from_its_making_to_its_cancellation(office):
    code = office.book("02 10:00").result["code"]
    (event,) = office.alice.events()
    assert (event.summary, event.end - event.start) == ("Ann Lee: visit AF101", timedelta(minutes=30))
    assert event.description == f"07700 900123\n#{code}\nAlice"
    event.add("location", "Keys at the front desk")
    office.alice.save(event)
    assert office.run(Move(code, office.at("02 10:15"))).status == "done"
    assert (office.alice.starts(), office.alice.events()[0].location) == (["02 10:15"], "Keys at the front desk")
    Desk(office.engine, office.diary).cancel_booking(code, office.now)
    assert (office.alice.starts(), on_record(office)) == ([], [])
    assert told(office) == [("booking.created", "caller"), ("booking.moved", "caller"), ("booking.cancelled", "staff")]


@pytest.mark.parametrize(
    ("events", "taken", "free"),
    [
        (["DTSTART:20270302T100000Z\nDTEND:20270302T110000Z"], ["02 09:30", "02 10:55"], ["02 09:00", "02 11:00"]),
        (["DTSTART:20270302T100000Z\nDURATION:PT10M"], ["02 10:05"], ["02 10:10"]),
        (["DTSTART;VALUE=DATE:20270302"], ["02 09:00", "02 17:00"], ["01 17:00", "03 09:00"]),
        (["DTSTART;VALUE=DATE:20270201\nDTEND;VALUE=DATE:20270304"], ["03 17:00"], ["04 09:00"]),
        (["DTSTART:20270330T100000\nDTEND:20270330T110000"], ["30 10:00"], ["30 09:00", "30 11:00"]),
        (["DTSTART;TZID=America/New_York:20270316T100000\nDURATION:PT1H"], ["16 14:00"], ["16 10:00", "16 15:00"]),
        (["DTSTART;TZID=Romance Standard Time:20270302T110000\nDURATION:PT1H"], ["02 10:00"], ["02 11:00"]),
        (["DTSTART:20270302T100000Z\nDURATION:PT1H\nTRANSP:TRANSPARENT"], [], ["02 10:00"]),
        (["DTSTART:20270302T100000Z\nDURATION:PT1H\nSTATUS:CANCELLED"], [], ["02 10:00"]),
        (["DTSTART:20270302T100000Z\nDURATION:PT1H\nSTATUS:TENTATIVE"], ["02 10:00"], []),
        (
            [
                "DTSTART;TZID=Europe/London:20250107T100000\nDURATION:PT1H\nRRULE:FREQ=WEEKLY\n"
                "EXDATE;TZID=Europe/London:20270309T100000",
                "RECURRENCE-ID;TZID=Europe/London:20270316T100000\n"
                "DTSTART;TZID=Europe/London:20270317T150000\nDURATION:PT1H",
                "RECURRENCE-ID;TZID=Europe/London:20270323T100000\n"
                "DTSTART;TZID=Europe/London:20270323T100000\nDURATION:PT1H\nSTATUS:CANCELLED",
            ],
            ["02 10:00", "17 15:00", "30 10:00"],
            ["09 10:00", "16 10:00", "23 10:00", "30 11:00"],
        ),
    ],
    ids=["plain", "duration", "day", "days", "floating", "zone", "own zone", "free", "off", "tentative", "series"],
)
def test_staffs_own_appointments_block_their_time(office, events, taken, free):
    office.alice.add(*events, zones=WINDOWS_ZONE if "Romance" in events[0] else "")
    assert {when: obstacle(office, when) for when in taken + free} == dict.fromkeys(free) | dict.fromkeys(
        taken, "taken"
    )


def test_each_person_is_blocked_by_their_own_calendar_and_everybody_by_the_business(office):
    office.alice.add("DTSTART:20270302T103000Z\nDURATION:PT1H")  # Within the buffer of a visit at ten.
    office.shared.add("DTSTART:20270303T100000Z\nDURATION:PT1H")
    code = office.book("02 10:00").result["code"]
    assert (on_record(office), office.tom.starts()) == ([("02 10:00", "Tom")], ["02 10:00"])
    assert office.book("03 10:00").status == "taken"
    office.tom.add("DTSTART;VALUE=DATE:20270304")
    assert office.run(Move(code, office.at("04 10:00"))).status == "done"
    assert (office.alice.starts(), office.tom.starts()) == (["02 10:30", "04 10:00"], ["04 00:00"])


def test_in_one_shared_calendar_a_booking_takes_only_its_own_person(new_office, dav):
    calendar = dav.calendar()
    office = new_office(calendar={"url": calendar.url} | dav.login)
    assert [office.book("02 10:00", item).status for item in "ABC"] == ["done", "done", "taken"]
    assert calendar.starts() == ["02 10:00", "02 10:00"]


def test_an_appointment_added_after_the_read_back_wins(office, monkeypatch):
    monkeypatch.setattr("onrecord.calendars.diary.TURN_SECONDS", 600)
    assert obstacle(office, "02 10:00") is None
    office.alice.add("DTSTART:20270302T100000Z\nDURATION:PT1H")
    assert office.book("02 10:00", None, "valuation").status == "taken"
    assert (obstacle(office, "02 10:00"), len(office.alice.events())) == ("taken", 1)


def test_what_staff_do_to_a_booking_in_their_app_is_followed(office):
    code = office.book("02 10:00", None, "valuation").result["code"]
    (event,), desk = office.alice.events(), Desk(office.engine, office.diary)
    desk.mark_booking(code, office.now)
    event.start, event.end = office.at("03 14:00"), office.at("03 16:00")
    office.alice.save(event)
    assert on_record(office) == [("03 14:00", "Alice")]
    assert (obstacle(office, "02 10:00"), obstacle(office, "03 15:30")) == (None, "taken")
    assert desk.backlog(office.now)["bookings"] == 1, "somebody has to tell the caller"

    office.alice.delete(event)
    assert (on_record(office), obstacle(office, "03 14:00")) == ([], None)
    assert office.run(Move(code, office.at("04 10:00"))).status == "gone"
    office.tom.save(event, name="renamed-by-the-app")
    assert on_record(office) == [("03 14:00", "Tom")]
    assert office.run(Cancel(code)).status == "done"
    assert office.tom.starts() == []
    assert [what for what, by in told(office) if by == "staff"] == [
        f"booking.{change}" for change in ("moved", "cancelled", "created")
    ]


def test_a_booking_moved_beyond_the_last_bookable_day_is_not_taken_for_deleted(office):
    office.book("02 10:00")
    (event,) = office.alice.events()
    event.start, event.end = event.start + timedelta(365), event.end + timedelta(365)
    office.alice.save(event)
    assert [booking.start.year for booking in office.diary.find("07700900123", office.now)] == [2028]


def test_a_booking_that_staff_put_on_top_of_another_keeps_its_time_when_that_one_goes(office):
    first = office.book("02 10:00", None, "valuation").result["code"]
    office.book("03 10:00", None, "valuation")
    event = max(office.alice.events(), key=lambda event: event.start)
    event.start, event.end = office.at("02 10:00"), office.at("02 11:00")
    office.alice.save(event)
    assert office.run(Cancel(first)).status == "done"
    assert (on_record(office), obstacle(office, "02 10:00")) == ([("02 10:00", "Alice")], "taken")


def test_earlier_bookings_are_written_to_a_new_calendar_and_never_taken_for_deleted(new_office, dav):
    embedded = new_office()
    embedded.book("02 10:00")
    for calendar in (dav.calendar(), dav.calendar()):
        office = new_office(engine=embedded.engine, calendar={"url": calendar.url} | dav.login)
        assert (on_record(office), calendar.starts()) == ([("02 10:00", "Alice")], ["02 10:00"])


def test_a_turn_asks_each_calendar_once_however_many_days_it_tries(office, dav, monkeypatch):
    monkeypatch.setattr("onrecord.calendars.diary.TURN_SECONDS", 600)
    for minute, expected in enumerate((["PROPFIND"] * 3 + ["REPORT"] * 3, ["PROPFIND"] * 3)):
        dav.requests.clear()
        for ahead in range(60):
            office.diary.free("visit", "A", date(2027, 3, 1) + timedelta(ahead), office.now + timedelta(minutes=minute))
        assert sorted(dav.requests) == expected


@pytest.mark.parametrize(
    ("mistake", "message"),
    [("closed", "cannot be reached"), ("password", "401"), ("missing", "404"), ("account", "is not a calendar")],
)
def test_a_calendar_that_cannot_be_read_is_never_free(new_office, dav, monkeypatch, mistake, message, caplog):
    urls = {"closed": f"http://127.0.0.1:{free_port()}/", "missing": f"{dav.home}gone/", "account": dav.home}
    if mistake == "password":
        monkeypatch.setenv("CALENDAR_PASSWORD", f"{PASSWORD}!")
    earlier = new_office()
    earlier.book("03 10:00")
    office = new_office(engine=earlier.engine, calendar={"url": urls.get(mistake) or dav.calendar().url} | dav.login)
    for question in (lambda: obstacle(office, "02 10:00"), lambda: on_record(office)):
        with pytest.raises(SourceUnavailable, match=message):
            question()
    assert (office.book("02 10:00").status, office.starts()) == ("failed", ["03 10:00"])
    assert PASSWORD not in caplog.text


def test_an_event_that_cannot_be_read_is_named(office):
    office.alice.add("DTSTART:20270302T100000Z\nDURATION:PT1M\nRRULE:FREQ=MINUTELY;COUNT=5")
    with pytest.raises(SourceUnavailable, match=r"calendar.staff.Alice: the event \w+.ics cannot be read"):
        obstacle(office, "09 10:00")


def test_a_calendar_that_refuses_writes_leaves_everything_as_it_was(office, dav):
    code = office.book("02 10:00").result["code"]
    dav.meddle = lambda environ, answer: "403 No" if environ["REQUEST_METHOD"] in ("PUT", "DELETE") else answer()
    outcomes = office.book("03 10:00"), office.run(Move(code, office.at("03 10:00"))), office.run(Cancel(code))
    assert [outcome.status for outcome in outcomes] == ["failed"] * 3
    assert (on_record(office), office.alice.starts()) == ([("02 10:00", "Alice")], ["02 10:00"])
    dav.meddle = None
    assert office.run(Cancel(code)).status == "done"


def test_a_write_whose_answer_is_lost_is_confirmed_once_it_is_found(office, dav):
    once(dav, "PUT", lambda answer: [answer(), "504 Gateway Timeout"][1])
    assert office.book("02 10:00").status == "done"
    assert (on_record(office), office.alice.starts()) == ([("02 10:00", "Alice")], ["02 10:00"])


def test_a_write_that_lands_after_the_timeout_is_taken_back(office, dav, monkeypatch):
    released = threading.Event()

    def stall(answer):
        released.wait(60)
        return answer()

    once(dav, "PUT", stall)
    with monkeypatch.context() as patch:
        book = office.diary.calendar.book

        def impatient(booking):
            patch.setattr(office.diary.calendar, "_seconds", 0.2)
            try:
                book(booking)
            finally:
                patch.undo()

        patch.setattr(office.diary.calendar, "book", impatient)
        assert office.book("02 10:00").status == "unknown"
    until(lambda: dav.meddle is None)
    assert office.book("03 10:00").status == "done"
    released.set()
    until(lambda: office.alice.starts() == ["02 10:00", "03 10:00"])
    assert (on_record(office), office.alice.starts()) == ([("03 10:00", "Alice")], ["03 10:00"])


@pytest.mark.parametrize("operation", ["book", "move", "hand over", "cancel"])
def test_a_crash_between_the_calendar_and_the_commit_is_undone(office, new_office, operation):
    code = office.book("02 10:00").result["code"]
    office.alice.add("DTSTART;VALUE=DATE:20270304")
    write = {
        "book": Book("visit", "B", office.at("03 10:00"), "Ann Lee", "07700900123"),
        "move": Move(code, office.at("03 10:00")),
        "hand over": Move(code, office.at("04 10:00")),
        "cancel": Cancel(code),
    }[operation]
    before = office.alice.starts(), office.tom.starts()
    crashed = office.diary.changing(write, "call", office.now)
    commit = crashed.__enter__()
    assert (office.alice.starts(), office.tom.starts()) != before

    restarted = new_office(engine=office.engine, calendar=office.settings.calendar)
    assert on_record(restarted) == [("02 10:00", "Alice")], "a change in progress is not taken for staff's"
    expire_changes(office.engine)
    assert on_record(restarted) == [("02 10:00", "Alice")]
    assert (office.alice.starts(), office.tom.starts()) == before
    with pytest.raises(SourceUnavailable, match="given up"), office.engine.begin() as connection:
        commit(connection)  # Had the process only stalled.
    crashed.__exit__(None, None, None)


@pytest.mark.parametrize(
    ("fault", "status", "starts"), [("lost", "failed", []), ("unacknowledged", "done", ["02 10:00"])]
)
def test_the_event_follows_a_commit_that_reports_an_error(office, dav, monkeypatch, fault, status, starts):
    with failing_commits(office.engine, monkeypatch) as faults:
        once(dav, "PUT", lambda answer: [faults.append(fault), answer()][1])
        assert office.book("02 10:00").status == status
    assert office.starts() == office.alice.starts() == starts


def test_of_callers_who_race_for_a_slot_one_wins_and_one_event_stays(office):
    with ThreadPoolExecutor(6) as pool:
        statuses = sorted(pool.map(lambda n: office.book("02 10:00", call=str(n)).status, range(6)))
    assert statuses == ["done"] + ["taken"] * 5
    assert office.starts() == office.alice.starts() + office.tom.starts() == ["02 10:00"]


def test_a_callers_name_stays_text(office):
    name = "Zoë; O'Neil, \\ <b>\r\nATTENDEE:mailto:x@example.org"
    assert office.run(Book("visit", "A", office.at("02 10:00"), name, "07700900123")).status == "done"
    (event,) = office.alice.events()
    assert (event.summary, event.attendees) == (name.replace("\r\n", "  ") + ": visit A", [])


@pytest.mark.parametrize(
    ("calendar", "message"),
    [
        ({"user": "a"}, "needs either"),
        ({"url": "https://h.invalid/", "python": "a:b"}, "needs either"),
        ({"url": "dav.example.org/a"}, "calendar.url is not an address"),
        ({"url": "https://a:hunter2@h.invalid/"}, "holds a login"),
        ({"url": "http://h.invalid/", "user": "a", "password_env": "PATH"}, "unencrypted"),
        ({"url": "https://h.invalid/", "user": "a"}, "go together"),
        ({"url": "https://h.invalid/", "user": "a", "password_env": "NOT_SET"}, "Set the variable NOT_SET"),
        ({"staff": {"Alice": "https://h.invalid/a"}}, "Tom has no calendar"),
        ({"url": "https://h.invalid/", "staff": {"alice": "https://h.invalid/a"}}, "calendar.staff.alice: no app"),
        ({"staff": {"Alice": "https://h.invalid/a", "Tom": "https://h.invalid/a/"}}, "one address twice"),
        ({"python": "nowhere:Diary"}, "calendar.python: cannot load"),
        ({"python": "builtins:str"}, "lacks the methods slots, book, move, cancel"),
    ],
)
def test_a_mistake_in_the_settings_is_named_at_the_start(new_office, calendar, message):
    with pytest.raises(OnRecordError, match=message) as raised:
        new_office(calendar=calendar)
    assert "hunter2" not in str(raised.value)
