"""The routes through the running pipeline, on a line with sound and keys."""

import asyncio
from functools import partial
from types import SimpleNamespace

import pytest

from models.recordings import Recordings
from onrecord.store.desk import Desk
from pipeline.switchboard import Switchboard
from tests.routes.callers import MOBILE, OTHER_MOBILE, Caller, Reception
from tests.voice import sounds
from tests.voice.conftest import demo, hearing, voice  # noqa: F401
from tests.voice.line import phone

BOOKING = "Book a visit to Willow Court on Thursday at 10 am, my name is Nora Quill."


@pytest.fixture
def ring(agent, hearing, voice):  # noqa: F811
    switchboard = Switchboard(agent, hearing, Recordings(voice), capacity=2)

    def ring(operator=None):
        return phone(SimpleNamespace(agent=agent, answer=partial(switchboard.answer, caller=MOBILE, operator=operator)))

    return ring


def said(*exchanges):
    return " ".join(sentence.text for exchange in exchanges for sentence in exchange.sentences)


async def back_from_transfer(line):
    await line.until(lambda: line.exchanges[-1].turn and line.exchanges[-1].turn.kind == "transfer")
    return await line.hear_out()


async def test_the_zero_key_puts_the_caller_through_once_they_have_heard_so(ring):
    async with ring(reception := Reception(result="answered")) as line:
        await line.press("0")
        await asyncio.wait_for(line.hung_up.wait(), 60)
    _, announced, result = line.exchanges
    assert "try to put you through" in said(announced) and {s.playback for s in announced.sentences} == {"heard"}
    assert (result.turn.text, result.sentences, len(reception.rung)) == ("answered", (), 1)
    [noted] = [event for event in line.agent.ledger.events(line.call) if event.event == "transfer"]
    assert noted.detail["summary"] == reception.rung[0].summary
    assert "transferred" in line.agent.ledger.calls(1)[0].outcomes


async def test_after_three_mumbles_nobody_answers_and_a_callback_is_taken(ring, agent, hook):
    async with ring(reception := Reception()) as line:
        for _ in range(2):
            await line.reply_to(line.play(sounds.mumble()))
        await line.play(sounds.mumble())
        back = await back_from_transfer(line)
        assert said(back) == "I'm sorry, nobody answered. Shall I ask someone to call you back?"
        await line.reply_to(line.press("1"))
        await line.reply_to(line.type("Nora Quill"))
        assert (await line.reply_to(line.press("1"))).action == "done"
        await line.until(lambda: "callback.requested" in [request.json["type"] for request in hook.received])
    assert len(reception.rung) == 1 and Desk(agent.store, agent.diary).callbacks("all")[0].phone == MOBILE


async def test_a_phone_system_that_throws_is_a_failed_transfer(ring):
    async with ring(Reception(result=RuntimeError("broken"))) as line:
        await line.press("0")
        assert "couldn't put you through" in said(back := await back_from_transfer(line))
    assert back.detail["route"] == "callback"


async def test_with_nobody_logged_in_no_transfer_is_announced(ring):
    async with ring(reception := Reception(logged_in=())) as line:
        answer = await line.reply_to(line.play("Can I speak to someone, please?"))
    assert (answer.detail["route"], reception.rung) == ("callback", []) and "try to put" not in said(*line.exchanges)


async def test_a_slot_that_went_to_another_caller_gets_another_time(ring, agent):
    rival = Caller(agent, OTHER_MOBILE)
    rival.says(BOOKING)
    async with ring() as line:
        assert (await line.reply_to(line.type(BOOKING))).action == "read_back"
        assert rival.says("Yes.").committed
        answer = await line.reply_to(line.press("1"))
    assert answer.detail["asking"] == "time" and "just gone" in said(answer) and "booked" not in said(answer)
    assert agent.diary.find(MOBILE, agent.now()) == []


@pytest.mark.parametrize(("broken", "admission"), [(1, "didn't go through"), (2, "could not confirm")])
async def test_a_write_that_fails_gets_a_route_and_neither_success_nor_another_time(
    ring, agent, monkeypatch, broken, admission
):
    """With the journal down too, the agent cannot know that nothing was written."""

    def fail(*_):
        raise TimeoutError

    async with ring() as line:
        await line.reply_to(line.type(BOOKING))
        for method in ("onrecord.routes.dispatch.Dispatch.booking_changed", "onrecord.store.journal.Journal.finish")[
            :broken
        ]:
            monkeypatch.setattr(method, fail)
        answer = await line.reply_to(line.press("1"))
    assert said(answer).endswith("Shall I ask someone to call you back?") and admission in said(answer)
    assert "booked" not in said(answer) and agent.diary.find(MOBILE, agent.now()) == []


async def test_a_slow_gateway_gets_a_holding_phrase_and_keys_give_the_number_and_the_yes(ring, agent, gateway):
    def held():
        return [event for event in agent.ledger.events(line.call) if event.event == "aside"]

    async with ring() as line:
        await line.reply_to(line.type("Text me the link."))
        await line.reply_to(line.type("Use my other number."))
        line.mouthpiece.stalled = True
        read_back = await line.reply_to(line.press(f"{OTHER_MOBILE}#"))
        before = len(held())
        gateway.ready.clear()
        await line.press("1")
        await line.until(lambda: len(held()) > before)
        assert line.exchanges[-1].number == read_back.number
        done = await line.reply_to(asyncio.to_thread(gateway.ready.set))
    assert "I've sent the text." in said(done) and gateway.received[0].json["to"] == "+447400654321"


async def test_a_booking_number_is_keyed_in_whole(ring, agent):
    code = await asyncio.to_thread(lambda: Caller(agent).books())
    async with ring() as line:
        await line.reply_to(line.type("Cancel my visit."))
        line.mouthpiece.stalled = True
        assert (await line.reply_to(line.press(f"{code}#"))).action == "read_back"
        assert (await line.reply_to(line.press("1"))).detail["committed"]["operation"] == "cancel"
