"""Calls that go wrong elsewhere, as audio through the running pipeline."""

import asyncio
import time

import numpy as np
import pytest

from evals.speakers import spoken
from models.recordings import Recordings
from onrecord.call import Call
from processors import turn_taking
from processors.exchange import Clip, Exchange
from tests.voice import sounds
from tests.voice.line import FAST, phone


def said(exchange):
    return " ".join(sentence.text for sentence in exchange.sentences)


async def test_a_spoken_call_searches_quotes_and_books(switchboard):
    async with phone(switchboard) as line:
        search = await line.reply_to(line.play("I am looking for a house to rent."))
        assert search.detail["total"] == 3
        quote = await line.reply_to(line.play("How much is the rent for Maple House?"))
        assert quote.detail["fields"]["rent"] == switchboard.agent.catalog.details("AF106").values["rent"].value
        answers = {
            "date": "On Friday, please.",
            "time": "At three in the afternoon.",
            "name": "My name is Sam Carter.",
            "phone": "My number is zero two zero, seven nine four six, zero nine five eight.",
        }
        line.phone = "020 7946 0958"
        exchange = await line.reply_to(line.play("I would like to book a visit."))
        while exchange.action != "read_back":
            exchange = await line.reply_to(line.play(answers.pop(exchange.detail["asking"])))
        assert not line.bookings
        done = await line.reply_to(line.play("Yes, please."))

    (booking,) = line.bookings
    assert (booking.item, f"{booking.start:%F %R}") == ("AF106", "2030-03-08 15:00")
    assert done.detail["committed"]["code"] == booking.code
    assert {sentence.playback for exchange in line.exchanges for sentence in exchange.sentences} == {"heard"}


async def test_noise_is_no_turn_and_leaves_the_question_open(switchboard):
    async with phone(switchboard) as line:
        read_back = await line.reach("confirm")
        await line.play(sounds.tap(), 0.3, sounds.hiss(), 0.3, sounds.beep(), 1.0)
        assert line.exchanges[-1].number == read_back.number and not line.bookings
        done = await line.reply_to(line.play("Yes."))
    assert done.number == read_back.number + 1 and len(line.bookings) == 1


@pytest.mark.parametrize("sound", [sounds.blurt, lambda: spoken("Okay.")], ids=["cough", "murmur"])
async def test_the_read_back_resumes_after_a_false_interruption_which_confirms_nothing(switchboard, sound):
    samples = sound()
    async with phone(switchboard) as line:
        read_back = await line.reach("confirm", slowly=True)
        await line.play(samples)
        await line.until(lambda: "cut" in line.playback())
        line.earpiece.speed = FAST
        assert (await line.hear_out()).number == read_back.number
        await line.play(1.2)
    assert line.exchanges[-1].number == read_back.number and not line.bookings


async def test_a_yes_over_the_read_back_does_not_follow_it(switchboard):
    async with phone(switchboard) as line:
        await line.reach("confirm", slowly=True)
        early = await line.reply_to(line.play("Yes, that is right, go ahead and book it."), hear_out=False)
    assert early.turn.after_reply is None and not line.bookings


async def test_the_agent_stops_while_the_caller_is_still_saying_wait(switchboard):
    words = spoken("Wait a moment before you do that.")
    async with phone(switchboard) as line:
        read_back = await line.reach("confirm", slowly=True)
        await line.play(words)
        await line.until(lambda: "cut" in line.playback(read_back.number))
        assert line.exchanges[-1].number == read_back.number
        await line.until(lambda: "wait" in line.exchanges[-1].turn.text.lower())
    playback = line.playback(read_back.number)
    cut = playback.index("cut")
    assert playback == ["heard"] * cut + ["cut"] + ["unplayed"] * (len(playback) - cut - 1)


@pytest.mark.parametrize(
    ("words", "finishes"), [("How much is the rent for Maple House?", False), ("Can I visit Willow Court?", True)]
)
async def test_the_last_word_of_a_question_is_finished_but_not_that_of_a_statement(agent, words, finishes):
    reply, exchange = Call(agent).respond(words), Exchange(None)
    exchange.answered.set_result(reply)
    exchange.clips = [last := Clip(0, reply.sentences[-1], seconds=2.0)]
    for last.played, done in [(1.0, False), (1.6, finishes), (1.9, True)]:
        assert exchange.nearly_done == done


async def test_a_voice_that_the_detector_is_never_sure_of_stops_the_agent_too(switchboard, monkeypatch):
    words = spoken("Do you have any flats for sale?")
    monkeypatch.setattr(turn_taking, "SURE", 1.1)
    async with phone(switchboard) as line:
        read_back = await line.reach("confirm", slowly=True)
        line.mouthpiece.queued = np.tile(words, 4)
        await line.until(lambda: "cut" in line.playback(read_back.number))
        assert len(line.mouthpiece.queued) > len(words)


async def test_a_clipped_no_is_heard(switchboard):
    async with phone(switchboard) as line:
        await line.reach("confirm")
        answer = await line.reply_to(line.play(spoken("No.", pace=3)))
    assert answer.turn.text.lower().startswith("no") and not line.bookings


async def test_a_yes_with_an_afterthought_books_nothing(switchboard):
    async with phone(switchboard) as line:
        read_back = await line.reach("confirm")
        answer = await line.reply_to(line.play("Yes.", 0.55, "But not on that day."))
    assert answer.number == read_back.number + 1 and not line.bookings
    assert answer.turn.text.lower().startswith("yes") and "but not" in answer.turn.text.lower()
    assert answer.detail["asking"] == "date"


async def test_a_yes_with_a_mumble_after_it_is_not_whole(switchboard):
    async with phone(switchboard) as line:
        await line.reach("confirm")
        answer = await line.reply_to(line.play("Yes.", 0.5, sounds.mumble()))
    assert not answer.turn.whole and not line.bookings


async def test_a_line_that_goes_dead_after_a_yes_is_not_silence(switchboard):
    async with phone(switchboard) as line:
        await line.reach("confirm")
        line.mouthpiece.stalled = True
        answer = await line.reply_to(line.play("Yes.", 0.3))
    assert not answer.turn.whole and not line.bookings


async def test_a_pause_in_mid_sentence_does_not_end_the_turn(switchboard):
    async with phone(switchboard) as line:
        answer = await line.reply_to(line.play("Could you tell me the rent for", 0.45, "Maple House?"))
    assert answer.number == 1 and answer.detail["item"] == "AF106"


async def test_a_caller_who_goes_on_after_the_answer_began_is_answered_as_a_whole(switchboard):
    async with phone(switchboard) as line:
        line.earpiece.speed = 1
        await line.play("How much is the rent for Maple House?", 0.8, "With the service charge included.")
        line.earpiece.speed = FAST
        await line.until(lambda: line.exchanges[-1].turn and "included" in line.exchanges[-1].turn.text)
    *early, answer = line.exchanges[1:]
    assert "Maple House" in answer.turn.text and answer.detail["item"] == "AF106"
    assert "heard" not in [sentence.playback for exchange in early for sentence in exchange.sentences]


async def test_three_mumbles_start_the_route_to_a_person(switchboard):
    mumble = sounds.mumble()
    async with phone(switchboard) as line:
        answers = [await line.reply_to(line.play(mumble)) for _ in range(3)]
        assert [answer.turn.kind for answer in answers] == ["mumble"] * 3
    assert [answer.detail.get("route") for answer in answers] == [None, None, "callback"]


async def test_the_zero_key_starts_the_route_to_a_person(switchboard):
    async with phone(switchboard) as line:
        assert (await line.reply_to(line.press("0"))).detail["route"] == "callback"


async def test_a_silent_caller_is_prompted(switchboard, monkeypatch):
    async with phone(switchboard) as line:
        monkeypatch.setattr(turn_taking, "LONG_SILENCE", 0.5)
        prompt = await line.reply_to(asyncio.sleep(0), hear_out=False)
    assert prompt.turn.kind == "silence" and prompt.sentences


def at_the_write(monkeypatch, executor, happen):
    """Holds the write until `happen` has run, on the pipeline's loop."""
    loop, write = asyncio.get_running_loop(), executor.run

    def run(*arguments, **options):
        asyncio.run_coroutine_threadsafe(happen(), loop).result()
        return write(*arguments, **options)

    monkeypatch.setattr(executor, "run", run)


async def test_hanging_up_during_the_write_leaves_one_booking_and_an_unplayed_confirmation(switchboard, monkeypatch):
    async with phone(switchboard) as line:
        await line.reach("confirm")

        async def hang_up():
            line.hung_up.set()
            await asyncio.sleep(0.5)

        at_the_write(monkeypatch, switchboard.agent.executor, hang_up)
        await line.play("Yes.")
        await line.until(line.hung_up.is_set)
    assert len(line.bookings) == 1
    assert line.exchanges[-1].action == "done" and set(line.playback()) == {"unplayed"}
    assert switchboard.agent.ledger.call(line.call).closed


async def test_interrupting_the_write_leaves_one_booking_whose_confirmation_is_repeated(switchboard, monkeypatch):
    async with phone(switchboard) as line:
        read_back = await line.reach("confirm")
        at_the_write(monkeypatch, switchboard.agent.executor, lambda: line.play("Sorry, what are your opening hours?"))
        await line.play("Yes.")
        await line.until(lambda: len(line.exchanges) > read_back.number + 2)
        after = await line.hear_out()
    (booking,) = line.bookings
    done = line.exchanges[read_back.number + 1]
    assert done.action == "done" and set(line.playback(done.number)) == {"unplayed"}
    assert booking.code in said(after).replace(" ", "")


async def test_on_a_speakerphone_the_agent_neither_interrupts_nor_answers_itself(switchboard, monkeypatch):
    receipts, record = [], switchboard.agent.ledger.played
    monkeypatch.setattr(
        switchboard.agent.ledger, "played", lambda *receipt: (receipts.append(receipt), record(*receipt))
    )
    room = sounds.room(delay=0.2, gain=0.3)

    def speakerphone(line):
        def ring(samples):
            echo, queued = np.convolve(samples, room), line.mouthpiece.queued
            # What is queued ends where the last chunk's echo does, so this one's ends a chunk later.
            size = max(len(echo), len(queued) + len(samples))
            line.mouthpiece.queued = np.pad(queued, (0, size - len(queued))) + np.pad(echo, (size - len(echo), 0))

        line.earpiece.speed, line.earpiece.on_sound = 1, ring

    async with phone(switchboard, speakerphone) as line:
        await line.play(1.0)
        assert len(line.exchanges) == 1 and {receipt[-1] for receipt in receipts} == {"heard"}
        answer = await line.reply_to(line.play("How much is the rent for Maple House?"), hear_out=False)
    assert answer.detail["item"] == "AF106"


async def test_once_the_longest_wait_is_over_the_model_is_not_asked_how_long_to_wait(switchboard, hearing, monkeypatch):
    asked, hear = [], hearing.hear
    monkeypatch.setattr(hearing, "ending", asked.append)
    monkeypatch.setattr(hearing, "hear", lambda *arguments: (time.sleep(1.5), hear(*arguments))[1])
    async with phone(switchboard) as line:
        answer = await line.reply_to(line.play("How much is the rent for Maple House?"), hear_out=False)
    assert answer.detail["item"] == "AF106" and asked == []


async def test_keys_end_the_turn_with_no_silence_at_all(switchboard):
    async with phone(switchboard) as line:
        await line.reach("phone")
        line.mouthpiece.stalled = True
        digits = line.phone.replace(" ", "")
        read_back = await line.reply_to(line.press(f"99*{digits}#"))
        done = await line.reply_to(line.press("1"))
    assert (read_back.turn.kind, read_back.turn.text, read_back.action) == ("keypad", digits, "read_back")
    assert done.action == "done" and len(line.bookings) == 1


async def test_audio_that_was_never_written_is_not_heard_and_earns_no_consent(switchboard):
    async with phone(switchboard) as line:
        await line.reach("phone")
        line.earpiece.works = False
        read_back = await line.reply_to(line.type(line.phone), hear_out=False)
        await line.play(1.0)
        answer = await line.reply_to(line.press("1"), hear_out=False)
    assert read_back.action == "read_back" and set(line.playback(read_back.number)) == {"unplayed"}
    assert answer.turn.after_reply is None and not line.bookings


async def test_a_voice_that_fails_hangs_up(switchboard, monkeypatch):
    def fail(*arguments):
        raise RuntimeError("no voice")

    async with phone(switchboard) as line:
        monkeypatch.setattr(Recordings, "say", fail)
        await line.type("How much is the rent for Maple House?")
        await line.until(line.hung_up.is_set)
    assert set(line.playback()) == {"unplayed"}


async def test_goodbye_is_played_to_its_end_and_the_agent_hangs_up(switchboard):
    async with phone(switchboard) as line:
        await line.type("That is all, goodbye.")
        await line.until(line.hung_up.is_set)
    assert len(line.exchanges) == 2 and set(line.playback()) == {"heard"}
