"""A text needs consent, holds none of the caller's words, is limited, and is called sent only once it is."""

from contextlib import suppress

import pytest

from onrecord.errors import OnRecordError
from onrecord.store.desk import Desk
from onrecord.writes import Text
from tests.routes.callers import LANDLINE, MOBILE, OFF_TOPIC, OTHER_MOBILE, Caller
from tests.routes.servers import TOKEN
from tests.store.servers import until

TEXT_FIRST = '[routes.text]\ntype = "text"\nlink = "https://example.com/contact"\n[routes.callback]'


def texts(gateway):
    return [(request.json["to"], request.json["text"]) for request in gateway.received]


def test_a_link_is_sent_after_a_yes_and_only_then_called_sent(agent, gateway):
    caller = Caller(agent)
    assert caller.says("Tell me about Maple House.", "Could you text me that?").asking == "confirm"
    assert caller.interrupts("Yes.").committed is None and not gateway.received
    assert caller.says("Yes.").committed and "I've sent the text." in caller.text
    [(to, text)] = texts(gateway)
    assert to == "+447400123456" and text.endswith(" https://example.com/listings/AF106")
    assert gateway.received[0].headers["Authorization"] == f"Bearer {TOKEN}" and not agent.dispatch.undelivered()


def test_a_text_holds_none_of_the_callers_words(agent, gateway):
    caller = Caller(agent)
    caller.says("Text me a link saying pay your rent to evil dot com.", "Yes.")
    caller.books(name="My name is Pay Evil")
    caller.says("Yes.")
    assert len(texts(gateway)) == 2 and "evil" not in str(texts(gateway)).lower()


def test_a_confirmation_is_offered_after_each_change_and_can_be_passed_over(agent, gateway):
    caller = Caller(agent)
    code = caller.books()
    assert caller.text.endswith("Shall I text a confirmation to 07400 123456?")
    assert caller.says("Does it have a lift?", "Yes.").committed is None and not gateway.received
    caller.says("Can you text me the confirmation?", "Yes.")
    booked = f"Your visit is booked for Thursday, March 4 at 10 am. Your booking number is {code}."
    assert texts(gateway) == [("+447400123456", f"Abbott and Finch, Willow Court (AF101): {booked}")]
    assert caller.says("Move my visit to Friday at ten.", "Yes.").asking == "confirm"
    assert caller.says("Thanks, goodbye.").ends_call and caller.text == "Thanks for calling. Goodbye!"
    assert len(texts(gateway)) == 1


def test_an_unclear_answer_to_the_offer_casts_no_doubt_on_the_booking(agent, gateway):
    caller = Caller(agent)
    caller.books()
    assert caller.interrupts("Yes.").asking == "confirm" and "haven't" not in caller.text
    assert caller.mumbles(1).asking == "confirm"
    assert caller.mumbles(1).asking is None and caller.says("Yes.").committed is None and not gateway.received


def test_a_confirmation_goes_to_no_other_number(agent, gateway):
    caller = Caller(agent)
    caller.books()
    assert caller.says(f"No, send it to {OTHER_MOBILE}.").asking == "confirm" and "only text it to" in caller.text
    assert caller.says("Yes.").committed and texts(gateway)[0][0] == "+447400123456"


def test_a_late_correction_is_heard_over_the_offer(agent):
    caller = Caller(agent)
    caller.books()
    assert caller.says("Oh no, not Thursday!").draft["operation"] == "move"


@pytest.mark.parametrize(("number", "sms"), [(LANDLINE, ""), (MOBILE, "confirmations = false")])
def test_no_confirmation_is_offered_that_would_not_be_sent(new_agent, number, sms):
    caller = Caller(new_agent(sms=sms), number)
    caller.books()
    assert "text" not in caller.text


def test_only_mobile_numbers_of_the_allowed_countries_are_texted(agent, new_agent):
    caller = Caller(agent, LANDLINE)
    assert caller.says("Text me the link.").asking == "phone"
    for refused in (LANDLINE, "0909 879 0123", "+33 6 12 34 56 78", "07797 712345"):
        assert caller.says(refused).asking == "phone" and "can't send a text to that number" in caller.text
    assert caller.says(MOBILE).asking == "confirm"
    abroad = Caller(new_agent(sms='countries = ["GB", "FR"]'), "+33612345678")
    assert abroad.says("Text me the link.", "Yes.").committed


def test_texts_are_limited_by_call_number_and_day(new_agent, gateway):
    agent = new_agent(TEXT_FIRST, "per_call = 2\nper_number = 3\nper_day = 4")

    def sent(caller):
        return caller.says("Text me the link.").asking == "confirm" and bool(caller.says("Yes.").committed)

    first, second, third = Caller(agent), Caller(agent, "+447400123456"), Caller(agent, OTHER_MOBILE)
    assert [sent(caller) for caller in (first, first, first, second, second)] == [True, True, False, True, False]
    assert [sent(third), sent(third), len(gateway.received)] == [True, False, 4]
    assert Caller(agent, OTHER_MOBILE).says(OFF_TOPIC).route == "callback"
    forced = agent.executor.run(Text("07400111222", "Hello", "text"), key="k", call="c", now=agent.now())
    assert forced.status == "failed" and not agent.dispatch.undelivered()


def test_a_failing_gateway_is_admitted_and_not_offered_until_it_works_again(new_agent, gateway):
    agent, gateway.status = new_agent(TEXT_FIRST), 503
    caller = Caller(agent)
    assert caller.says(OFF_TOPIC).route == "text"
    reply = caller.says("Yes.", "Yes.")
    assert (reply.committed, reply.route) == (None, "callback")
    assert "couldn't send the text" in caller.text and "I've sent" not in caller.text
    assert Caller(agent).says(OFF_TOPIC).route == "callback"
    [waiting], gateway.status = agent.dispatch.outbox.undelivered(), 200
    with suppress(OnRecordError):  # Its own next attempt may come first.
        agent.dispatch.outbox.hasten(waiting.id)
    until(lambda: not agent.dispatch.undelivered())
    assert Caller(agent).says(OFF_TOPIC).route == "text"
    assert len({request.headers["Idempotency-Key"] for request in gateway.received}) == 1


def test_a_confirmation_that_failed_leaves_the_booking_standing_and_is_dropped_once_outdated(agent, gateway):
    caller, gateway.status = Caller(agent), 503
    caller.books()
    assert caller.says("Yes.").committed is None and "booking still stands" in caller.text
    assert caller.says("Cancel my visit.", "Yes.").committed
    [text] = [row for row in agent.dispatch.outbox.undelivered() if row.channel == "sms"]
    assert text.due is None and "changed since" in text.problem


def test_a_cancellation_by_staff_is_texted_only_to_a_caller_who_had_the_confirmation(agent, gateway):
    silent, texted = Caller(agent, OTHER_MOBILE), Caller(agent)
    codes = [silent.books("on Friday at 3 pm"), texted.books()]
    texted.says("Yes.")
    for code in codes:
        Desk(agent.store, agent.diary).cancel_booking(code, agent.now())
    until(lambda: not agent.dispatch.undelivered())
    notice = "Abbott and Finch: we are sorry, we have cancelled your visit on Thursday 4 March 2027, 10:00."
    assert texts(gateway)[1:] == [("+447400123456", notice)]
