"""A slow tool, and a model that throws or hangs, through the running pipeline."""

import asyncio
import threading

import pytest

from models import decider
from processors import recognition, session, waiting
from tests.voice.line import phone

WEIGHED = "Do you have any flats for sale?"
"""A turn with more than one candidate, so the model is asked."""


def asides(line):
    return [
        (e.detail["source"], e.detail["playback"]) for e in line.agent.ledger.events(line.call) if e.event == "aside"
    ]


@pytest.fixture
def stuck():
    """An event that a model waits for until the test is over."""
    released = threading.Event()
    yield released
    released.set()


def fail(*arguments):
    raise RuntimeError("broken")


async def test_a_slow_write_gets_a_holding_phrase_and_then_its_confirmation(switchboard, monkeypatch, stuck):
    write = switchboard.agent.executor.run
    async with phone(switchboard) as line:
        read_back = await line.reach("confirm")
        before = asides(line)
        monkeypatch.setattr(switchboard.agent.executor, "run", lambda *a, **k: stuck.wait() and write(*a, **k))
        await line.press("1")
        await line.until(lambda: asides(line) == [*before, ("phrase:holding", "heard")])
        assert line.exchanges[-1].number == read_back.number and not line.bookings
        done = await line.reply_to(asyncio.to_thread(stuck.set))
    assert done.action == "done" and len(line.bookings) == 1


async def test_a_decision_model_that_throws_leaves_a_route(switchboard, monkeypatch):
    async with phone(switchboard) as line:
        monkeypatch.setattr(switchboard.agent.decider, "_generate", fail)
        refusal = await line.reply_to(line.type(WEIGHED))
        taken_up = await line.reply_to(line.type("Yes."))
    assert (refusal.sentences[0].source, refusal.detail["route"]) == ("phrase:refuse_fault", "callback")
    assert taken_up.detail["asking"] == "name"


async def test_a_decision_model_that_hangs_ends_that_call_honestly_and_no_other(switchboard, monkeypatch, stuck):
    entered = threading.Event()
    async with phone(switchboard) as other:
        await other.reply_to(other.type("Hello."))
        async with phone(switchboard) as line:
            with monkeypatch.context() as patch:
                patch.setattr(switchboard.agent.decider, "_generate", lambda *_: (entered.set(), stuck.wait(), fail()))
                patch.setattr(waiting, "SLOW", 0.1)
                patch.setattr(session, "STUCK", 0.5)
                await line.type(WEIGHED)
                await line.until(line.hung_up.is_set)
                await other.until(lambda: switchboard.agent.ledger.call(line.call).closed and entered.is_set())
        await other.until(lambda: ("phrase:ledger_down", "heard") in asides(line))
        monkeypatch.setattr(decider, "LONGEST_WAIT", 0.1)
        refusal = await other.reply_to(other.type(WEIGHED))
    assert len(line.exchanges) == 1
    assert (refusal.sentences[0].source, refusal.detail["route"]) == ("phrase:refuse_fault", "callback")


@pytest.mark.parametrize("hangs", [False, True], ids=["throws", "hangs"])
async def test_without_its_recogniser_the_agent_says_so_and_the_keypad_works(
    switchboard, hearing, monkeypatch, stuck, hangs
):
    async with phone(switchboard) as line:
        monkeypatch.setattr(recognition, "STUCK", 0.1)
        monkeypatch.setattr(hearing.recogniser, "hear", lambda *_: (hangs and stuck.wait(), fail()))
        missed = await line.reply_to(line.play("Where is your office?"))
        routed = await line.reply_to(line.press("0"))
    assert (missed.sentences[0].source, routed.detail["route"]) == ("phrase:missed", "callback")
