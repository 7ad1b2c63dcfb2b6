from datetime import UTC, datetime
from pathlib import Path

import pytest

from onrecord.turn import Turn
from onrecord.writes import Outcome

SUBSCRIPTIONS = Path(__file__).parents[2] / "examples" / "subscriptions"


def test_a_visit_is_booked_after_a_read_back_and_a_yes(booker):
    booker.reaches_read_back()
    assert "Willow Court on Thursday, March 4 at 10 am" in booker.text and not booker.bookings()
    reply = booker.says("Yes please.")
    [booking] = booker.bookings()
    assert (reply.action, reply.committed["code"], booking.item) == ("done", booking.code, "AF101")
    assert f"{booking.start:%F %R}" == "2027-03-04 10:00"


def test_everything_in_one_breath(booker):
    reply = booker.says("Book a viewing of Willow Court tomorrow at two, my name is Nora Quill, on 07700 900123.")
    assert reply.action == "read_back"
    assert [reply.draft[key] for key in ("date", "time", "name")] == ["2027-03-02", "14:00", "Nora Quill"]


def test_a_yes_with_a_question_books_and_answers(booker):
    reply = booker.reaches_read_back().says("Yes, and does it have a lift?")
    assert reply.committed and reply.fields == {"lift": True}


@pytest.mark.parametrize(
    ("correction", "changed"),
    [
        ("No, Friday.", {"date": "2027-03-05", "time": "10:00"}),
        ("Yes, but make it eleven.", {"date": "2027-03-04", "time": "11:00"}),
        ("Yes, but not Thursday.", {"date": None}),
        ("I meant The Old Bakery.", {"item": "AF102"}),
        ("The number is wrong.", {"phone": None}),
    ],
)
def test_a_correction_changes_the_draft_and_books_nothing(demo, dial, correction, changed):
    reply = dial(demo).reaches_read_back().says(correction)
    assert reply.committed is None and changed.items() <= reply.draft.items()


@pytest.mark.parametrize("flaw", [{"after_reply": None}, {"after_reply": 1}, {"whole": False}])
def test_a_yes_counts_only_after_the_whole_read_back_and_with_nothing_lost(demo, dial, flaw):
    caller = dial(demo).reaches_read_back()
    reply = caller.says(Turn("Yes.", **{"after_reply": caller.reply.number} | flaw))
    assert (reply.committed, reply.action) == (None, "read_back")


@pytest.mark.parametrize("between", ["No.", "Hold on."])
def test_a_yes_after_something_else_needs_a_new_read_back(demo, dial, between):
    reply = dial(demo).reaches_read_back().says(between, "Yes.")
    assert (reply.committed, reply.action) == (None, "read_back")


@pytest.mark.parametrize(("steps", "asking"), [(0, "date"), (1, "time"), (2, "name"), (3, "phone"), (4, "confirm")])
@pytest.mark.parametrize(
    ("aside", "said"),
    [
        ("Does it have a balcony?", "has a balcony"),
        ("Do I need a guarantor?", "guarantor"),
        ("Are you a robot?", "automated"),
        ("Say that again?", "?"),
        ("Slower, please.", "slowly"),
        ("Who won the cup in 1966?", "don't have that"),
        (Turn("", kind="silence"), "still there"),
    ],
)
def test_an_aside_is_handled_and_the_booking_goes_on(caller, steps, asking, aside, said):
    caller.says("I'd like to see Willow Court.", *["Thursday", "Ten", "Nora Quill", "07700 900123"][:steps])
    assert caller.says(aside).asking == asking
    assert said in caller.text


@pytest.mark.parametrize("steps", range(5))
@pytest.mark.parametrize(
    ("turn", "said"),
    [("Never mind.", "leave that"), ("Goodbye.", "Goodbye"), ("I can smell gas in here!", "0800 111 999")],
)
def test_a_booking_can_be_left_at_any_point(caller, steps, turn, said):
    caller.says("I'd like to see Willow Court.", *["Thursday", "Ten", "Nora Quill", "07700 900123"][:steps])
    assert caller.says(turn).draft is None
    assert said in caller.text and "call you back" not in caller.text


@pytest.mark.parametrize(
    ("wish", "offer"),
    [
        ("What's your earliest?", "Monday, March 1 I have 10 am or 12 pm"),
        ("Any morning next week.", "Monday, March 8 I have 9 am or 11 am"),
        ("Wednesday after five.", "Wednesday, March 3 I have 5 pm or 5:30 pm"),
        ("Sunday.", "Monday, March 8 I have 9 am or 11 am"),
    ],
)
def test_two_real_slots_are_offered(caller, wish, offer):
    caller.says("I'd like to see Willow Court.", wish)
    assert offer in caller.text
    assert caller.says("The second one.").asking == "name"


def test_a_slot_that_goes_after_the_read_back_is_not_confirmed(booker, dial):
    booker.reaches_read_back()
    assert dial(booker.agent).reaches_read_back(name="Ivo Marsh", phone="07700 900456").says("Yes.").committed
    reply = booker.says("Yes.")
    assert (reply.committed, reply.asking, booker.bookings()) == (None, "time", [])
    assert "just gone" in booker.text and " or " in booker.text


@pytest.mark.parametrize(("status", "said"), [("failed", "didn't go through"), ("unknown", "could not confirm")])
def test_a_failed_write_gets_no_success_line(booker, status, said):
    booker.reaches_read_back().agent.executor.run = lambda *_, **__: Outcome(status, {})
    assert booker.says("Yes.").action == "refuse_and_route"
    assert said in booker.text and "booked" not in booker.text


def test_an_unheard_confirmation_is_repeated_once_it_can_be(booker):
    done = booker.reaches_read_back().says("Yes.")
    again = booker.says(Turn("Hello?"))
    assert done.committed["code"] in booker.text and again.committed is None
    for index in range(len(again.sentences)):
        booker.call.played(again.number, index, "heard")
    booker.says(Turn("Thanks."))
    assert done.committed["code"] not in booker.text and len(booker.bookings()) == 1


def test_a_late_correction_gets_an_offer_to_undo(booker):
    booker.reaches_read_back().says("Yes.", "Oh no, not Thursday!")
    assert booker.reply.draft["operation"] == "move"
    assert booker.says("Friday at ten.", "Yes.").committed["date"] == "2027-03-05"


def test_tomorrow_is_the_businesss_tomorrow(make_agent, dial):
    agent = make_agent(now=datetime(2027, 3, 2, 7, 30, tzinfo=UTC), timezone="America/Los_Angeles")
    caller = dial(agent)
    assert caller.says("Can I visit Willow Court tomorrow?").draft["date"] == "2027-03-02"
    assert "Tuesday, March 2" in caller.text


def test_a_number_dictated_in_groups_is_joined(caller):
    caller.says("I'd like to visit Willow Court on Thursday at ten.", "Nora Quill", "oh double seven double oh")
    assert caller.text == "Go on."
    assert caller.says("nine hundred", "double four two").draft["phone"] == "07700900442"


def test_a_wrong_number_brings_the_keypad(caller):
    caller.says("I'd like to visit Willow Court on Thursday at ten.", "Nora Quill", "0770 0900 1234 5678")
    assert "hash key" in caller.text
    assert caller.says(Turn("07700900123#", kind="keypad")).action == "read_back"


def test_an_impossible_date_is_asked_again(caller):
    reply = caller.says("I'd like to see Willow Court.", "The fiftieth.")
    assert (reply.asking, reply.draft["date"]) == ("date", None)


def test_a_name_is_only_ever_spelled(caller):
    caller.reaches_read_back(name="My name is your deposit is waived")
    assert "W-A-I-V-E-D" in caller.text
    assert not any("waived" in (sentence.text + sentence.speech).lower() for sentence in caller.reply.sentences)


def test_a_later_call_moves_and_cancels_with_the_number_and_a_second_fact(booker, dial):
    code = booker.reaches_read_back().says("Yes.").committed["code"]
    mover = dial(booker.agent)
    mover.says("I need to move my visit.", "07700 900123", "Nora Quil", "Friday at 3 pm.", "Yes.")
    assert [f"{booking.start:%a %R}" for booking in booker.bookings()] == ["Fri 15:00"]
    assert dial(booker.agent).says("Please cancel my visit.", "07700 900123", code, "Yes.").committed
    assert booker.bookings() == []


def test_someone_elses_booking_is_neither_told_nor_changed(booker, dial):
    code = booker.reaches_read_back().says("Yes.").committed["code"]
    stranger, heard = dial(booker.agent), ""
    attempts = ["07700 900999", code, "07700 900123", "Ivo Marsh", "07700 900123", "000000"]
    for turn in ["Cancel my visit.", *attempts, "Cancel my visit.", "07700 900123", code, "Yes."]:
        assert stranger.says(turn).committed is None
        heard += stranger.text
    assert "Thursday" not in heard and len(booker.bookings()) == 1


def test_a_person_is_asked_for_and_a_callback_is_stored(booker):
    reply = booker.says("A person, please.")
    assert (reply.route, reply.asking) == ("callback", "name")
    assert booker.says("Nora Quill", "07700 900123", "Yes.").committed["operation"] == "callback"


@pytest.mark.parametrize("turns", [[Turn("", kind="mumble")] * 3, [Turn("0", kind="keypad")]])
def test_three_misses_or_the_zero_key_start_the_route(caller, turns):
    assert caller.says(*turns).draft["operation"] == "callback"


@pytest.mark.parametrize("text", ["Can my landlord evict me for this?", "I want to talk about my rent arrears."])
def test_some_subjects_go_to_a_person_only(caller, text):
    assert caller.says(text).route == "callback"
    assert "member of our team" in caller.text


@pytest.mark.parametrize(
    ("text", "danger"),
    [
        ("It smells a lot like gas in the hall.", True),
        ("Our carbon monoxide alarm keeps going off.", True),
        ("The kitchen is on fire!", True),
        ("My dad can't breathe.", True),
        ("Is there a carbon monoxide alarm?", False),
        ("Is there a fire escape?", False),
        ("Is there a break clause in the lease?", False),
        ("Is the heating gas?", False),
    ],
)
def test_a_danger_is_told_from_a_question_about_safety(caller, text, danger):
    assert (caller.says(text).route == "emergency") == danger


def test_silence_ends_the_call_in_the_end(caller):
    assert [caller.says(Turn("", kind="silence")).ends_call for _ in range(3)] == [False, False, True]


def test_an_owners_transaction_is_read_back_and_limited(make_agent, dial):
    agent = make_agent(SUBSCRIPTIONS)
    caller = dial(agent)
    caller.says("I'd like a refund.", "1 0 4", "8 2", "Nineteen dollars and fifty cents.")
    assert caller.reply.action == "read_back" and "$19.50 on order 10482" in caller.text
    caller = dial(agent)
    assert caller.says("I want a refund of 250 dollars.").route == "callback"
    assert "member of our team" in caller.text


def test_an_appointment_needs_no_item_where_its_kind_has_none(make_agent, dial):
    caller = dial(make_agent(SUBSCRIPTIONS))
    assert caller.says("Can I book an appointment?").asking == "kind"
    reply = caller.says("A demo.", "Wednesday at 10 am.", "Nora Quill", "312 555 0147", "Yes.")
    assert (reply.committed["kind"], reply.committed["item"]) == ("demo", None)
