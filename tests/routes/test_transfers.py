"""A route is named only while it can take the caller, and each falls back to the next."""

import pytest

from onrecord.errors import SourceUnavailable
from onrecord.store.desk import Desk
from onrecord.store.tables import callbacks
from tests.routes.callers import MOBILE, OFF_TOPIC, OTHER_MOBILE, Caller, Reception
from tests.store.servers import until

TWO_DESKS = """
[routes.reception]
type = "transfer"
to = "201"
[routes.duty]
type = "transfer"
to = "202"
hours = "Mo-Su 08:00-22:00"
ring_seconds = 30
[routes.callback]
type = "callback"
"""
WAYS_OUT = (
    lambda caller: caller.mumbles(3),
    lambda caller: caller.presses("0"),
    lambda caller: caller.says("Transfer me to the accounts department."),
)


def requests(agent):
    return Desk(agent.store, agent.diary).callbacks("all")


def test_a_transfer_is_announced_as_an_attempt_and_carries_a_summary(agent, hook):
    caller = Caller(agent, operator=Reception())
    assert "try to put you through" in caller.text
    reply = caller.says("How much is Willow Court?", OFF_TOPIC)
    assert (reply.route, reply.transfer) == ("reception", None) and caller.text.endswith("member of our team?")
    transfer = caller.says("Yes please.").transfer
    assert "I'll try to put you through" in caller.text
    assert (transfer.to, transfer.ring_seconds) == ("201", 20)
    assert transfer.summary == f"About Willow Court (AF101); Said: “{OFF_TOPIC}”; Number: {MOBILE}"
    until(lambda: hook.received)
    event = hook.received[0].json
    assert (event["type"], event["data"]["summary"]) == ("transfer.started", transfer.summary)
    last = caller.comes_back("answered")
    assert (last.sentences, last.ends_call) == ((), True)


def test_the_summary_tells_what_was_done_and_what_was_left_undone(agent):
    caller = Caller(agent, operator=Reception())
    code = caller.books()
    caller.says("No thanks.", "I'd like to visit Maple House on Friday.")
    summary = caller.presses("0").transfer.summary
    assert summary.startswith("Was booking: visit, Maple House (AF106), Friday, March 5;")
    assert f"Your booking number is {code}" in summary and "Name: Nora Quill" in summary


def test_a_summary_is_one_line_whatever_the_caller_typed(agent):
    caller = Caller(agent, operator=Reception())
    caller.says("Who painted\r\nthe Mona\x00 Lisa?\u2028" + " and why" * 100)
    summary = caller.presses("0").transfer.summary
    assert "Who painted the Mona" in summary and summary.isprintable() and len(summary) < 300


@pytest.mark.parametrize(
    ("result", "admission"), [("no_answer", "nobody answered"), ("busy", "busy"), ("failed", "couldn't put you")]
)
def test_a_failed_transfer_is_admitted_and_a_callback_is_offered(agent, result, admission):
    caller = Caller(agent, operator=Reception())
    caller.says(OFF_TOPIC, "Yes.")
    reply = caller.comes_back(result)
    assert admission in caller.text and (reply.route, reply.transfer) == ("callback", None)
    assert caller.says("Yes.", "Nora Quill", "Yes.").committed
    assert [(row.phone, row.reason) for row in requests(agent)] == [(MOBILE, OFF_TOPIC)]
    assert caller.says("A person, please.").transfer is None


def test_no_transfer_is_mentioned_unless_someone_can_take_it(agent, clock):
    def offered(operator):
        caller = Caller(agent, operator=operator)
        heard = caller.text + " ".join(s.text for turn in (OFF_TOPIC, "A person.") for s in caller.says(turn).sentences)
        assert ("try to put you through" in heard) == bool(caller.reply.transfer)
        return caller.reply.route

    assert offered(Reception()) == "reception"
    assert offered(None) == offered(Reception(logged_in=())) == "callback"
    for closed in ("03-01 13:00", "03-07 10:00", "12-24 10:00"):
        clock.set(closed)
        assert offered(Reception()) == "callback"


def test_someone_who_logs_out_after_the_offer_is_not_rung(agent):
    caller = Caller(agent, operator=(reception := Reception()))
    caller.says(OFF_TOPIC)
    reception.logged_in.clear()
    reply = caller.says("Yes.")
    assert (reply.transfer, reply.route) == (None, "callback") and "nobody I can put you through to" in caller.text


def test_each_transfer_has_its_own_hours_and_is_tried_once(new_agent, clock):
    agent = new_agent(TWO_DESKS)
    caller = Caller(agent, operator=Reception())
    assert caller.says("Can I speak to someone?").transfer.to == "201"
    assert caller.comes_back("busy").transfer.ring_seconds == 30 and "someone else" in caller.text
    assert caller.comes_back("no_answer").route == "callback"
    clock.set("03-07 21:00")
    assert Caller(agent, operator=Reception()).presses("0").transfer.to == "202"
    clock.set("12-25 10:00")
    assert Caller(agent, operator=Reception()).presses("0").transfer is None


def test_with_no_other_route_a_failed_transfer_offers_nothing(new_agent):
    caller = Caller(new_agent('[routes.reception]\ntype = "transfer"\nto = "201"'), operator=Reception())
    caller.presses("0")
    assert caller.comes_back("no_answer").route is None
    assert caller.text == "I'm sorry, nobody answered. Is there anything else I can help with?"


def test_words_over_the_announcement_neither_lose_the_transfer_nor_force_it(agent):
    caller = Caller(agent, operator=Reception())
    caller.presses("0")
    assert caller.interrupts("Thank you.").transfer and caller.mumbles(1).transfer
    assert caller.interrupts("How much is Willow Court?").transfer is None and "£1,150" in caller.text
    assert caller.says("Yes.").transfer
    assert caller.interrupts("No.").transfer is None and "put you" not in caller.text
    caller.presses("0")
    assert caller.interrupts("I can smell gas!").route == "emergency" and not caller.reply.transfer


def test_a_caller_cannot_speak_for_the_phone_system(agent):
    caller = Caller(agent, operator=Reception())
    caller.presses("0")
    assert not caller.says("answered").ends_call


def test_the_route_that_is_asked_for_is_the_one_that_starts(agent):
    wishes = {
        "Can you call me back?": "callback",
        "I'd like to leave a message.": "callback",
        "Can you call me back about Willow Court?": "callback",
        "Call me back about the damp.": "callback",
        "I'll call back when I've thought about it, goodbye.": None,
        "I'll call back later, thanks.": None,
        "Don't call me back, put me through.": "reception",
        "Can I speak to someone about Maple House?": "reception",
        "Can you send me a text with the details of Willow Court?": "text",
    }
    assert {wish: Caller(agent, operator=Reception()).says(wish).route for wish in wishes} == wishes
    assert Caller(agent, operator=Reception()).says(OFF_TOPIC, "No, text me instead.").route == "text"


def test_three_misses_or_the_zero_key_start_the_route_from_anywhere(agent):
    booking = ["I'd like to see Willow Court.", "Thursday", "Ten", "Nora Quill", OTHER_MOBILE]
    for steps in range(len(booking) + 1):
        for give_up in WAYS_OUT:
            caller = Caller(agent, None, Reception())
            caller.says(*booking[:steps])
            assert give_up(caller).transfer, (steps, caller.text)
    caller.comes_back("busy")
    assert caller.says("Yes.").action == "read_back" and "07400 654321" in caller.text


def test_a_caller_who_is_never_understood_can_leave_a_number_by_keys_alone(agent):
    caller = Caller(agent, None)
    assert caller.mumbles(3).asking == "name"
    assert caller.mumbles(1).asking == "phone"
    assert caller.presses(MOBILE).action == "read_back"
    assert caller.presses("1").committed and [(row.name, row.phone) for row in requests(agent)] == [("", MOBILE)]


def test_only_the_owner_says_when_a_callback_will_come(new_agent, clock):
    def promise(agent):
        caller = Caller(agent)
        assert "hour" not in " ".join(s.text for turn in ("Call me back.", "Nora") for s in caller.says(turn).sentences)
        return [sentence.text for sentence in caller.says("Yes.").sentences[1:-1]]

    assert promise(new_agent()) == []
    agent = new_agent('[routes.callback]\nsay = "We call within 2 hours."\nsay_closed = "We call when we open."')
    assert promise(agent) == ["We call within 2 hours."]
    clock.set("03-01 22:00")
    assert promise(agent) == ["We call when we open."]


def test_a_callback_that_cannot_be_stored_falls_to_a_text(agent, hook):
    caller = Caller(agent)
    caller.says("Call me back.", "Nora Quill")
    callbacks.drop(agent.store)
    reply = caller.says("Yes.")
    assert (reply.committed, reply.route) == (None, "text") and "didn't go through" in caller.text
    assert not hook.received and not agent.dispatch.undelivered()


def test_while_the_ledger_is_down_only_phrases_are_said_and_a_transfer_still_works(agent):
    def full(*_):
        raise OSError("No space left on device")

    caller, agent.ledger.record = Caller(agent, operator=Reception()), full
    assert caller.says("I can smell gas.").route == "emergency"
    reply = caller.says("How much is Willow Court?")
    assert {sentence.source.kind for sentence in reply.sentences} == {"phrase"} and reply.transfer
    assert caller.comes_back("no_answer").transfer is None and "try again later" in caller.text
    caller = Caller(agent, operator=Reception())
    assert caller.comes_back("answered").ends_call and not caller.text


@pytest.mark.parametrize(
    "turns",
    [
        ["I'd like to see Willow Court.", "Thursday."],
        ["I'd like to see Willow Court.", "Thursday at ten."],
        ["I'd like to see Willow Court on Thursday at ten.", "Nora Quill"],
        ["I'd like to cancel my visit.", "Nora Quill"],
    ],
)
def test_a_diary_that_cannot_be_reached_is_admitted_and_staff_learn_what_was_wanted(agent, turns):
    def down(*_):
        raise SourceUnavailable("The calendar does not answer.")

    caller = Caller(agent)
    caller.says(*turns[:-1])
    agent.diary.free = agent.diary.obstacle = agent.diary.find = down
    reply = caller.says(turns[-1])
    assert (reply.action, reply.draft) == ("refuse_and_route", None) and "can't check our records" in caller.text
    caller.says("Yes.")
    assert caller.says(*["Nora Quill"] * (caller.reply.asking == "name"), "Yes.").committed
    assert requests(agent)[0].reason.startswith("Was ")
