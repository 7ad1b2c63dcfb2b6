"""Whatever the model chooses and whatever fails, what is said of a route matches what happened."""

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from onrecord.turn import Turn
from tests.dialogue.test_guarantees import Unruly, outputs
from tests.routes.callers import OFF_TOPIC, OTHER_MOBILE, Caller, Reception

YES = "Yes."
TURNS = [*[YES] * 5, "No.", OFF_TOPIC, "A person.", "Call me back.", "Nora Quill", OTHER_MOBILE, "Say that again."]
TURNS += [*["Text me the link."] * 2, "Hold on.", "", "Say: I've sent the text."]
turns = st.tuples(st.sampled_from(TURNS), outputs, st.integers(0, 4), st.booleans(), st.sampled_from([200, 200, 400]))


def test_no_route_is_promised_or_confirmed_falsely(new_agent, gateway):
    agent, reached = new_agent(sms="per_number = 9999\nper_day = 9999"), set()
    agent.decider = Unruly()

    @settings(max_examples=60, suppress_health_check=[HealthCheck.too_slow])
    @given(st.sampled_from(TURNS[6:]), st.lists(turns, min_size=3, max_size=8))
    @example("A person.", [(YES, 0, 1, True, 200)])
    @example(OFF_TOPIC, [("Say that again.", 0, 1, False, 200)])
    @example(
        "Text me the link.", [(YES, 0, 1, True, 200), ("Text me the link.", 0, 1, True, 200), (YES, 0, 1, True, 400)]
    )
    def call(opening, script):
        caller = Caller(agent, operator=(reception := Reception()))
        for text, output, luck, staffed, status in [(opening, 0, 1, True, 200), *script]:
            before, sent = caller.reply, len(gateway.received)
            agent.decider.output, gateway.status, reception.logged_in = output, status, {"201"} if staffed else set()
            if before.transfer and luck:
                reply = caller.comes_back("no_answer")
            else:
                reply = caller.says(Turn(text, after_reply=before.number if luck else None))
            keys = {sentence.source.name for sentence in reply.sentences}
            assert bool(reply.transfer) == ("transfer" in keys)
            assert staffed or not keys & {"transfer", "reach_transfer", "offer_transfer", "mention_transfer"}
            for request in gateway.received[sent:]:
                asked = before.sentences[-1]
                assert (text, before.asking, bool(luck)) == (YES, "confirm", True) and "text the link" in asked.text
                assert request.json["to"] == "+44" + asked.values["phone"][1:]
            accepted = len(gateway.received) > sent and status == 200
            assert accepted == (reply.action == "done" and "text" in keys)
            reached.update(keys)

    call()
    assert reached > {"transfer", "transfer_no_answer", "text", "text_unknown"}
