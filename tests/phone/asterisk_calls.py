"""Calls from baresip through a real Asterisk, with the configuration in deploy/asterisk. `test_asterisk.py` runs
them in a network namespace."""

import asyncio
from itertools import count

import pytest

from evals.speakers import spoken
from onrecord.settings.routes import Route
from tests.phone.bench import PASSWORD, until
from tests.phone.pbx import Pbx
from tests.phone.softphone import softphone

CALLER = "+442079460123"


@pytest.fixture(scope="module")
def pbx(tmp_path_factory, agent_port):
    with Pbx(tmp_path_factory.mktemp("pbx"), agent_port, PASSWORD).as_office().running() as running:
        yield running


@pytest.fixture
def phone(tmp_path, pbx):
    folders = (tmp_path / str(number) for number in count())
    return lambda user=CALLER: softphone(next(folders), pbx, user, registers=user == "reception")


async def ask_for_a_person(bench, caller, number=100):
    """By the keypad, over the greeting."""
    caller.dial(number)
    record = await bench.next_call()
    await caller.wait_for("CALL_RTPESTAB")
    caller.press("0")
    await record.reply(1)
    return record


async def test_a_spoken_call_with_an_interruption_and_a_goodbye(bench, pbx, phone, parts):
    question, goodbye = spoken("What is the rent for Willow Court?"), spoken("Thank you, goodbye.")
    async with phone() as caller:
        question, goodbye = caller.record("question", question), caller.record("goodbye", goodbye)
        caller.dial(100)
        record = await bench.next_call()
        await caller.wait_for("CALL_RTPESTAB")
        caller.play(question)
        assert (await record.heard(1)).detail["item"] == "AF101"
        caller.play(goodbye)
        await caller.wait_for("CALL_CLOSED")
        await record.closed()
    assert (record.call.channel, record.call.caller) == ("phone", "02079460123")
    assert record.playback(0)[-1] == "unplayed"
    assert set(record.playback()) == {"heard"}
    words = (await asyncio.to_thread(parts[1].hear_clip, caller.heard)).text.lower()
    assert "month" in words
    assert "help" not in words
    assert PASSWORD not in pbx.log


@pytest.mark.parametrize("user", ["anonymous", "private"])
async def test_a_withheld_number_is_not_used_and_a_hang_up_frees_the_line(bench, phone, user):
    async with phone(user) as caller:
        caller.dial(100)
        record = await bench.next_call()
        caller.do("hangup")
        await record.closed()
    assert record.call.caller is None
    await until(lambda: not bench.lines.busy)


async def test_a_transfer_brings_the_summary_and_frees_the_line(bench, phone, monkeypatch):
    summary = 'About Élm, ${CALLERID(num)}; $[1+1] & (a|b)?\r\nX-Forged: "yes" \\ and on, past what a display shows'
    monkeypatch.setattr("onrecord.dialogue.routing.summary", lambda scene: summary)
    async with phone("reception") as reception, phone() as caller:
        record = await ask_for_a_person(bench, caller)
        ringing = await reception.wait_for("CALL_INCOMING")
        assert record.playback(1) == ["heard"]
        reception.do("accept")
        await record.closed()
        await until(lambda: not bench.lines.busy)
        caller.press("7")
        assert (await reception.wait_for("CALL_DTMF_START"))["param"] == "7"
        reception.do("hangup")
        await caller.wait_for("CALL_CLOSED")
    shown = "About Élm, ${CALLERID(num)}; $[1+1] & (a|b)? X-Forged: yes and on, past what a display shows"
    assert f"\nX-OnRecord-Summary: {shown}\n" in reception.trace
    assert f'\nFrom: "{shown[:60]}" <sip:{CALLER}@' in reception.trace
    assert ringing["peeruri"].startswith(f"sip:{CALLER}@")
    assert record.exchanges[-1].turn.text == "answered"


@pytest.mark.parametrize("result", ["no_answer", "busy"])
async def test_a_failed_transfer_comes_back_to_the_same_call(bench, phone, office, monkeypatch, result):
    if result == "no_answer":
        monkeypatch.setitem(office.routes, "desk", Route(type="transfer", to="reception", ring_seconds=1))
    async with phone("reception") as reception, phone() as caller:
        record = await ask_for_a_person(bench, caller)
        if result == "busy":
            await reception.wait_for("CALL_INCOMING")
            reception.do("hangup")
        back = await record.reply(2)
        await until(lambda: record.playback(2)[0] == "heard")
    assert (back.turn.kind, back.turn.text) == ("transfer", result)
    assert (back.sentences[0].source, back.detail["route"]) == (f"phrase:transfer_{result}", "callback")
    assert not bench.new_calls


async def test_no_transfer_is_announced_while_nobody_is_logged_in(bench, pbx, phone):
    await until(lambda: "Unavailable" in pbx.ask("core show hint reception"))
    async with phone() as caller:
        record = await ask_for_a_person(bench, caller)
    assert record.exchanges[1].sentences[0].source == "phrase:nobody_free"
    assert record.exchanges[1].detail["route"] == "callback"


async def test_a_caller_who_gives_up_while_it_rings_frees_the_line(bench, phone):
    async with phone("reception") as reception, phone() as caller:
        record = await ask_for_a_person(bench, caller)
        await reception.wait_for("CALL_INCOMING")
        caller.do("hangup")
        await reception.wait_for("CALL_CLOSED")
        await record.closed()


@pytest.mark.parametrize("trouble", [{"capacity": 0}, {"draining": True}], ids=["full", "draining"])
async def test_reception_rings_when_the_agent_takes_no_call(bench, phone, trouble):
    vars(bench.lines).update(trouble)
    async with phone("reception") as reception, phone() as caller:
        caller.dial(100)
        await reception.wait_for("CALL_INCOMING")
    assert not bench.new_calls


async def test_reception_rings_when_the_agent_hangs(listener, phone):
    async with phone("reception") as reception, phone() as caller:
        caller.dial(100)
        await reception.wait_for("CALL_INCOMING")


async def test_reception_rings_when_the_agent_stops_during_a_call(bench, phone):
    async with phone("reception") as reception, phone() as caller:
        caller.dial(100)
        await bench.next_call()
        await bench.lines.close()
        await reception.wait_for("CALL_INCOMING")
        assert not caller.seen("CALL_CLOSED")


async def test_voicemail_answers_when_the_agent_is_down_and_reception_is_away(pbx, phone):
    before = len(pbx.log)
    async with phone() as caller:
        caller.dial(100)
        await until(lambda: "Playing 'vm-" in pbx.log[before:])


async def test_as_an_extension_of_hosted_telephony(bench, pbx, phone, agent_port, tmp_path_factory):
    """The office's Asterisk plays the provider, and a second one registers with it by password."""
    with Pbx(tmp_path_factory.mktemp("box"), agent_port, PASSWORD).as_extension_of(pbx).running() as box:
        async with phone("reception") as reception, phone() as caller, phone("hosted") as stranger:
            await until(lambda: " Registered " in box.ask("pjsip show registrations"))
            stranger.dial(100, box)
            await stranger.wait_for("CALL_CLOSED")
            assert not stranger.seen("CALL_ESTABLISHED")
            assert not bench.new_calls

            record = await ask_for_a_person(bench, caller, 200)
            await reception.wait_for("CALL_INCOMING")
            reception.do("accept")
            await record.closed()
    assert record.call.caller == "02079460123"
    assert record.playback(1) == ["heard"]
    assert record.exchanges[-1].turn.text == "answered"
