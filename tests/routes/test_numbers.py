"""The number that a call comes from spares its dictation, and proves no more than a dictated one."""

import pytest

from tests.routes.callers import MOBILE, OTHER_MOBILE, Caller

STARTS = {
    "booking": ["I'd like to visit Willow Court on Thursday at ten.", "Nora Quill"],
    "callback": ["Please call me back.", "Nora Quill"],
    "text": ["Text me the link."],
}
OTHERWISE = [
    ["No, use 07400 654321."],
    ["No.", "A different number.", "07400 654321"],
    ["Can you use my other number?", "oh seven four double oh", "six five four three two one"],
    ["No, it's 07400 6543.", "07400 654321"],
]


@pytest.mark.parametrize("start", STARTS.values(), ids=STARTS)
def test_the_known_number_is_read_back_and_another_can_be_given(agent, start):
    for turns in OTHERWISE:
        caller = Caller(agent)
        reply = caller.says(*start)
        assert (reply.action, reply.draft["phone"]) == ("read_back", MOBILE) and "07400 123456" in caller.text
        reply = caller.says(*turns)
        assert (reply.action, reply.draft["phone"]) == ("read_back", OTHER_MOBILE), turns


def test_an_extension_or_a_withheld_number_is_not_taken_for_the_callers(agent):
    for shown in ("201", "anonymous", "", None):
        assert Caller(agent, shown).says(*STARTS["booking"]).asking == "phone"


def test_the_number_alone_opens_no_booking(agent):
    code = Caller(agent).books()
    for number, facts in [(MOBILE, ["Ivo Marsh", MOBILE, "000000", MOBILE, "Ada Lane"]), (OTHER_MOBILE, [code])]:
        stranger, heard = Caller(agent, number), ""
        for turn in ["Cancel my visit.", *facts, "Yes."]:
            assert stranger.says(turn).committed is None
            heard += stranger.text
        assert "Thursday" not in heard and "can't find a booking" in heard
    owner = Caller(agent)
    assert owner.says("Cancel my visit.").asking == "name"
    assert owner.presses(code).action == "read_back" and owner.says("Yes.").committed


def test_a_booking_under_another_number_is_found_by_giving_it(agent):
    Caller(agent).books()
    assert Caller(agent, OTHER_MOBILE).says("Cancel my visit.", MOBILE, "Nora Quill").action == "read_back"
