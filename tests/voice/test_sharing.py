"""Several calls on few cores."""

import asyncio
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from evals.speakers import spoken
from models import priority
from models.recordings import Recordings
from pipeline import memory
from pipeline.lines import MOST_UNCOLLECTED
from tests.voice.line import phone


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has a priority for each thread")
def test_giving_way_leaves_the_thread_that_carries_sound_as_it_was():
    before = os.nice(0)
    with ThreadPoolExecutor(1, initializer=priority.give_way) as pool:
        assert pool.submit(os.nice, 0).result() > before
    assert os.nice(0) == before


async def test_a_crowd_gets_the_same_answers_from_single_threads_until_it_leaves(switchboard, hearing, monkeypatch):
    monkeypatch.setattr(priority, "CALLS_A_CORE", 1.5 / os.process_cpu_count())
    decider, question = switchboard.agent.decider, "How much is the rent for Maple House?"
    async with phone(switchboard) as first:
        assert not hearing.crowded
        async with phone(switchboard) as second:
            with monkeypatch.context() as patch:
                patch.setattr(hearing, "recogniser", None)
                replies = await asyncio.gather(*(line.reply_to(line.play(question)) for line in (first, second)))
            assert [reply.detail["item"] for reply in replies] == ["AF106", "AF106"]
            assert decider._threads == 1
        assert not hearing.crowded


async def test_memory_is_freed_when_the_lines_fall_quiet_or_many_calls_have_ended(switchboard, monkeypatch):
    freed, over = [], asyncio.Event()
    monkeypatch.setattr(memory, "release", lambda: freed.append(True))
    switchboard.take(over.wait)
    for calls, times in [(MOST_UNCOLLECTED - 1, 0), (1, 1)]:
        for _ in range(calls):
            switchboard.take(lambda: asyncio.sleep(0))
        await asyncio.sleep(0.3)
        assert len(freed) == times
    over.set()
    await asyncio.sleep(0.3)
    assert len(freed) == 2


async def test_the_rest_of_a_sentence_does_not_wait_for_the_recognition_of_its_start(switchboard, hearing, monkeypatch):
    hear, begun, over = hearing.hear, threading.Event(), threading.Event()

    def first_one_hangs(*arguments):
        if not begun.is_set():
            begun.set()
            over.wait(15)
            over.set()
        return hear(*arguments)

    monkeypatch.setattr(hearing, "hear", first_one_hangs)
    async with phone(switchboard) as line:
        reply = await line.reply_to(line.play("How much is the rent,", 0.4, spoken("for Maple House?")), hear_out=False)
        assert reply.detail["item"] == "AF106" and not over.is_set()
    over.set()


async def test_the_end_of_a_long_reply_is_not_made_until_it_is_nearly_due(switchboard, monkeypatch):
    made, say = [], Recordings.say
    monkeypatch.setattr(Recordings, "say", lambda *arguments: (made.append(arguments[1].text), say(*arguments))[1])
    async with phone(switchboard) as line:
        reply = await line.start_slow_reply(line.type("What are your opening hours?"))
        line.earpiece.works = False
        await asyncio.sleep(3)
        assert reply.sentences[0].text in made and reply.sentences[-1].text not in made
