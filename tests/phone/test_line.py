"""Calls from a stand-in for Asterisk, which can play faster than speech, or not at all."""

import asyncio
import json
from contextlib import suppress

import httpx
import pytest
from websockets import ConnectionClosed

from evals.speakers import spoken
from pipeline.phone.transport import AHEAD
from tests.phone.bench import FAST, until


async def exchange(caller, record, *, words=None, keys=None, hear_out=True):
    """Takes a turn once the agent has finished, and returns the reply."""
    count = len(record.exchanges)
    await record.heard(count - 1)
    await until(lambda: not caller.queue)
    await asyncio.sleep(0.2)
    if keys:
        await caller.press(keys)
    else:
        caller.microphone.play(await asyncio.to_thread(spoken, words, phone=True))
    return await (record.heard if hear_out else record.reply)(count)


async def start_a_callback(caller, record):
    assert (await exchange(caller, record, keys="0")).detail["asking"] == "name"
    return await exchange(caller, record, words="My name is John Smith.")


async def test_a_caller_with_a_number_is_not_asked_for_it_and_keys_one_for_yes(bench):
    async with bench.call("+442079460123") as (caller, record):
        read_back = await start_a_callback(caller, record)
        assert read_back.detail["asking"] == "confirm"
        assert "020 7946 0123" in record.said()
        assert (await exchange(caller, record, keys="1")).sentences[0].source == "tool:callback"


async def test_digits_end_at_the_hash_and_a_read_back_counts_only_once_it_has_played(bench, monkeypatch):
    monkeypatch.setattr("processors.keypad.BETWEEN_KEYS", 1e6)
    monkeypatch.setattr("pipeline.phone.transport.AHEAD", 10_000)
    async with bench.call() as (caller, record):
        assert (await start_a_callback(caller, record)).detail["asking"] == "phone"
        await until(lambda: not caller.queue)
        caller.speed, caller.commands = 0, []
        read_back = await exchange(caller, record, keys="02079460456#", hear_out=False)
        assert (read_back.turn.text, read_back.detail["asking"]) == ("02079460456", "confirm")

        # The whole read-back is sent, and none of it is played.
        await until(lambda: len(caller.queue) > 50)
        await caller.press("1")
        again = await record.reply(read_back.number + 1)
        assert (again.turn.after_reply, again.detail["asking"]) == (None, "confirm")
        assert set(record.playback(read_back.number)) == {"unplayed"}

        await until(lambda: "FLUSH_MEDIA" in caller.commands)
        caller.speed = FAST
        assert (await exchange(caller, record, keys="1")).sentences[0].source == "tool:callback"


async def test_a_sentence_is_heard_only_when_its_marks_come_back(bench):
    async with bench.call(speed=0) as (caller, record):
        await until(lambda: sum(isinstance(item, str) for item in caller.queue) == AHEAD)
        await caller.send("MEDIA_MARK_PROCESSED", correlation_id="99999")
        for _ in range(3):
            await caller.play_frame()
        await until(lambda: caller.queue[-1] == str(AHEAD + 1))
    await record.closed()
    assert record.playback()[:2] == ["cut", "unplayed"]


async def test_a_call_keeps_its_place_through_a_transfer_that_nobody_answers(bench):
    """With every line busy and the server draining, which turn only new calls away."""
    async with bench.call("02079460123", present="&reception") as (caller, record):
        await exchange(caller, record, words="What is the rent for Willow Court?")
        await exchange(caller, record, keys="0")
        await until(lambda: not caller.connected)
        ring = await caller.ask("next")
        assert (ring["next"], ring["to"], ring["seconds"]) == ("ring", "reception", 120)
        assert "Willow Court" in ring["summary"]
        assert await caller.ask("next") == {}

        bench.lines.capacity, bench.lines.draining = 1, True
        await caller.connect("02079460123", "&reception", result="NOANSWER")
        back = await record.heard(3)
        assert [said.source for said in back.sentences] == ["phrase:transfer_no_answer", "phrase:offer_callback"]
        deposit = await exchange(caller, record, words="How much is the deposit for it?")
        assert (deposit.detail["item"], list(deposit.detail["fields"])) == ("AF101", ["deposit"])


async def test_a_transfer_of_which_nothing_more_is_heard_frees_the_line(bench, office, monkeypatch):
    monkeypatch.setattr("pipeline.phone.call.DIALPLAN_ACTS_WITHIN", 0)
    monkeypatch.setitem(office.routes, "desk", office.routes["desk"].model_copy(update={"ring_seconds": 1}))
    async with bench.call(present="reception") as (caller, record):
        await exchange(caller, record, keys="0")
        await record.closed()
        await until(lambda: not bench.lines.busy)
    assert "answered" not in [exchange.turn.text for exchange in record.exchanges[1:]]


async def test_bad_frames_and_dropped_sockets_end_only_their_own_call(bench, caplog):
    async def flood(socket):
        for _ in range(400):
            await socket.send(bytes(32_000))

    faults = [
        lambda socket: socket.send("DTMF_END digit:02079460123"),
        lambda socket: socket.send(json.dumps(["02079460123"])),
        lambda socket: socket.send(json.dumps({"event": "DTMF_END", "digit": 2079460123})),
        lambda socket: socket.send(bytes(641)),
        lambda socket: socket.send(bytes(100_000)),
        flood,
        lambda socket: asyncio.sleep(0, socket.transport.write(b"\xff" * 64)),
        lambda socket: asyncio.sleep(0, socket.transport.abort()),
    ]
    async with bench.call() as (other, unharmed):
        for fault in faults:
            async with bench.call() as (caller, record):
                with suppress(ConnectionClosed):
                    await fault(caller.socket)
                await until(lambda: not caller.connected)
                await record.closed()
                await until(lambda: bench.lines.busy == 1)
                # Which sends the caller on to reception.
                with pytest.raises(httpx.HTTPStatusError, match="404"):
                    await caller.ask("next")
        for event in ("MEDIA_XON", "SOMETHING_NEW"):
            await other.send(event)
        await other.press("A")
        assert (await exchange(other, unharmed, keys="0")).turn.text == "0"
    assert "2079460123" not in caplog.text
    assert "Traceback" not in caplog.text
