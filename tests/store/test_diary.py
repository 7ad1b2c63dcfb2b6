from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.writes import Cancel, Move


def clock_times(starts):
    return [f"{start:%H:%M}" for start in starts]


@pytest.mark.parametrize(
    ("when", "obstacle"),
    [
        ("01 07:00", "past"),
        ("01 08:30", "notice"),
        ("01 09:00", None),
        ("02 10:05", None),
        ("02 12:00", None),
        ("02 12:15", "closed"),
        ("02 17:45", "closed"),
        ("05 10:00", "closed"),
        ("07 11:00", "closed"),
    ],
)
def test_offer_and_write_follow_the_same_rules(office, when, obstacle):
    assert office.diary.obstacle("visit", "AF101", office.at(when), office.now) == obstacle
    assert office.book(when).status == ("taken" if obstacle else "done")


def test_nothing_is_offered_past_the_horizon(office):
    assert office.diary.free("visit", "AF101", date(2027, 4, 30), office.now)
    assert office.diary.free("visit", "AF101", date(2027, 5, 1), office.now) == []
    assert office.diary.free("visit", "AF101", date.max, office.now) == []
    assert office.diary.obstacle("visit", "AF101", office.at("01 10:00").replace(year=9999), office.now) == "too_far"


def test_an_item_is_held_with_its_buffer_on_both_sides(office):
    office.book("06 11:00")
    assert clock_times(office.diary.free("visit", "AF101", date(2027, 3, 6), office.now)) == ["10:00", "12:00", "12:30"]
    tried = [office.book(f"06 {time}").status for time in ("10:20", "11:40", "10:15", "11:45")]
    assert tried == ["taken", "taken", "done", "done"]


def test_each_eligible_person_takes_one_appointment_of_any_kind(office):
    assert office.book("02 10:00", None, "valuation").status == "done"
    assert office.book("02 10:30", None, "valuation").status == "taken"
    assert office.book("02 10:30", "AF101").status == "done"
    assert office.book("02 10:30", "AF102").status == "taken"
    assert [booking.staff for booking in office.diary.upcoming(office.now)] == ["Alice", "Tom"]


def test_with_no_staff_the_business_takes_one_at_a_time(new_office):
    office = new_office(appointments={"visit": {}})
    assert [office.book("02 10:00", item).status for item in ("AF101", "AF102")] == ["done", "taken"]


def test_a_move_may_overlap_itself_and_a_refused_one_keeps_its_time(office):
    code = office.book("02 10:00").result["code"]
    office.book("02 15:00")
    assert office.diary.obstacle("visit", "AF101", office.at("02 10:15"), office.now, ignoring=code) is None
    moved = office.run(Move(code, office.at("02 10:15"))).result
    assert (moved["operation"], moved["code"], moved["date"], moved["time"]) == ("move", code, "2027-03-02", "10:15")
    assert office.run(Move(code, office.at("02 15:00"))).status == "taken"
    assert office.starts() == ["02 10:15", "02 15:00"]
    assert office.book("02 10:15").status == "taken"


def test_a_cancelled_booking_frees_its_time_and_is_gone(office):
    code = office.book("02 10:00").result["code"]
    assert office.run(Cancel(code)).status == "done"
    assert office.run(Cancel(code)).status == office.run(Move(code, office.at("03 10:00"))).status == "gone"
    assert office.book("02 10:00").status == "done"


@pytest.mark.parametrize("booked_as", ["07700 900123", "+44 7700 900123"])
def test_a_booking_is_found_by_its_whole_number_however_written(office, booked_as):
    office.book("02 10:00", phone=booked_as)
    for phone in ("07700900123", "+447700900123", "0044 7700 900-123"):
        assert len(office.diary.find(phone, office.now)) == 1, phone
    for phone in ("900123", "7700 900124", "07701 900123", ""):
        assert office.diary.find(phone, office.now) == [], phone
    assert office.diary.find(booked_as, office.at("02 11:00")) == []


def test_clock_changes(new_office):
    office = new_office(schedule={"hours": "24/7"}, appointments={"visit": {"days_ahead": 365}})
    spring = clock_times(office.diary.free("visit", None, date(2027, 3, 28), office.now))
    assert spring[:4] == ["00:00", "00:30", "02:00", "02:30"]
    assert office.diary.obstacle("visit", None, office.at("28 01:30"), office.now) == "closed"
    assert office.book("28 00:30").status == "done"
    assert office.book("28 02:00").status == "taken", "only half an hour later"
    autumn = clock_times(office.diary.free("visit", None, date(2027, 10, 31), office.now))
    assert len(autumn) == len(set(autumn)) == 48
    assert office.diary.obstacle("visit", None, datetime(2027, 3, 28, 0, 45, tzinfo=UTC), office.now) == "taken"


def test_of_many_threads_one_gets_the_slot(office):
    with ThreadPoolExecutor(20) as pool:
        outcomes = pool.map(lambda caller: office.book("02 10:00", call=f"call-{caller}").status, range(20))
    assert Counter(outcomes) == {"done": 1, "taken": 19}


steps = st.tuples(st.sampled_from(["book", "book", "move", "cancel"]), st.integers(0, 40), st.sampled_from("ABC"))


@settings(max_examples=20)
@given(st.lists(steps, min_size=5, max_size=15))
def test_no_person_or_item_is_ever_booked_twice(new_office, steps):
    office = new_office()
    for action, mark, item in steps:
        start = office.at("02 09:00") + timedelta(minutes=5 * mark)
        mine = [booking for booking in office.diary.upcoming(office.now) if booking.item == item]
        code = mine[0].code if mine and action != "book" else None
        if code and action == "cancel":
            assert office.run(Cancel(code)).status == "done"
            continue
        free = office.diary.obstacle("visit", item, start, office.now, code) is None
        outcome = office.run(Move(code, start)) if code else office.book(f"{start:%d %H:%M}", item)
        assert outcome.status == ("done" if free else "taken")
        for one, other in combinations(office.diary.upcoming(office.now), 2):
            if one.staff == other.staff or one.item == other.item:
                assert other.start - one.start >= timedelta(minutes=45)
