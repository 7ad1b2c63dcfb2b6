import gc
import io
import json
import subprocess
import threading

import pytest
import soundfile

from evals.serving import ONRECORD
from evals.speakers import spoken
from models.audio import RATE, silence
from onrecord.call import Call
from pipeline import chat
from pipeline.text import TextCall
from tests.voice import sounds

KEYS = {"heard", "action", "sentences", "total", "item", "fields", "asking", "draft", "committed", "route"}


def play(agent, *lines):
    raw = [line if isinstance(line, bytes) else json.dumps(line).encode() for line in lines]
    sink = io.StringIO()
    chat.serve_lines(agent, io.BytesIO(b"\n".join(raw)), sink)
    replies = [json.loads(line) for line in sink.getvalue().splitlines()]
    assert len(replies) == len(lines)
    return replies


def wav(folder, name, samples):
    soundfile.write(folder / name, samples, RATE)
    return str(folder / name)


def test_the_command_answers_each_line_as_it_comes(demo):
    command = [*ONRECORD, "chat", "--agent", str(demo.folder), "--json", "--now", "2031-05-05T23:30"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        print(
            json.dumps({"call": "a", "text": "Book a visit to Maple House tomorrow."}), file=process.stdin, flush=True
        )
        reply = json.loads(process.stdout.readline())
        assert process.communicate(timeout=60) == ("", "")
    assert process.returncode == 0 and reply.keys() == KEYS and reply["draft"]["date"] == "2031-05-06"


def test_people_see_each_sentence_with_its_source(demo):
    typed = b"How much is Maple House?\n\n\xff\xfe\n" + b"x" * 3000
    result = subprocess.run([*ONRECORD, "chat"], input=typed, cwd=demo.folder, capture_output=True, timeout=120)
    printed = result.stdout.decode()
    assert (
        result.returncode == 0 and demo.name in printed and "[catalog:AF106" in printed and "2000 characters" in printed
    )


def test_a_bad_time_is_one_clear_message(demo):
    result = subprocess.run([*ONRECORD, "chat", "--now", "soon"], cwd=demo.folder, capture_output=True, text=True)
    assert result.returncode == 1 and result.stderr.count("\n") == 1 and "--now" in result.stderr


def test_interleaved_calls_keep_their_own_state(agent):
    turns = [("a", "Tell me about Maple House."), (2, "Tell me about Willow Court."), ("a", "How much is it?")]
    replies = play(agent, *({"call": call, "text": text} for call, text in turns))
    assert [reply["item"] for reply in replies] == ["AF106", "AF101", "AF106"]


def test_a_malformed_line_gets_an_error_and_the_call_goes_on(agent, tmp_path):
    (tmp_path / "notes.wav").write_text("not sound")
    (tmp_path / "bare.raw").write_bytes(bytes(100))
    long = wav(tmp_path, "long.flac", silence(121))
    files = [
        str(tmp_path / "notes.wav"),
        str(tmp_path / "bare.raw"),
        str(tmp_path / "gone.wav"),
        str(tmp_path),
        long,
        "a\0",
    ]
    bad = [b"", b"{", b"\xff", b"[]", b"[" * 50_000, b"x" * 300_000, b'{"call": "a", "text": "\\ud800"}']
    bad += [{"text": "hi"}, {"call": "a"}, {"call": None, "text": "hi"}, {"call": "a", "text": 5}]
    bad += [{"call": "a", "text": "x" * 2001}, {"call": "a", "text": "hi", "audio": "a.wav"}]
    bad += [{"call": "a", "audio": file} for file in files]
    opening, closing = ({"call": "a", "text": text} for text in ("Tell me about Maple House.", "How much is it?"))
    _, *errors, last = play(agent, opening, *bad, closing)
    assert all(error.keys() == {"error"} and "failed" not in error["error"] for error in errors)
    assert last["item"] == "AF106"


def test_a_turn_that_fails_spares_the_next(agent, monkeypatch):
    with TextCall(agent) as call:
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(Call, "ground", lambda *_: 1 / 0)
            call.say("How much is Maple House?")
        assert call.say("How much is Willow Court?").item == "AF101"


def test_noise_changes_nothing_and_a_spoken_yes_books(agent, tmp_path):
    texts = ["Book a visit to Maple House on March 28 at 11 am.", "My name is Ada Lane.", "020 7946 0777"]
    clips = [wav(tmp_path, "hiss.wav", sounds.hiss()), wav(tmp_path, "yes.wav", spoken("Yes."))]
    lines = [{"call": "a", "text": text} for text in texts] + [{"call": "a", "audio": clip} for clip in clips]
    *_, read_back, noise, done = play(agent, *lines)
    assert read_back["action"] == "read_back" and noise.keys() == KEYS
    assert (noise["heard"], noise["sentences"], noise["committed"]) == ("", [], None)
    assert (noise["asking"], noise["draft"]) == ("confirm", read_back["draft"])
    assert [booking.code for booking in agent.diary.find(texts[-1], agent.now())] == [done["committed"]["code"]]


def test_each_reply_counts_as_heard(agent):
    with TextCall(agent) as call:
        call.say("How much is Maple House?")
    exchanges = agent.ledger.exchanges(call.call.id)
    assert {sentence.playback for exchange in exchanges for sentence in exchange.sentences} == {"heard"}
    assert {"grounding_ms", "decision_ms"} <= set(json.dumps(exchanges[1].trace).split('"'))


def test_many_calls_leave_no_more_behind_than_a_few(agent, monkeypatch):
    monkeypatch.setattr(chat, "MOST_OPEN_CALLS", 5)
    held = []

    class Sink(io.StringIO):
        def flush(self):
            if self.getvalue().count("\n") % 20 == 0:
                gc.collect()
                held.append((sum(type(thing) is Call for thing in gc.get_objects()), threading.active_count()))

    lines = "\n".join(json.dumps({"call": number, "text": "Hello."}) for number in range(60))
    chat.serve_lines(agent, io.BytesIO(lines.encode()), Sink())
    assert len(held) == 3 and all(late <= early for early, late in zip(held[0], held[-1], strict=True))
