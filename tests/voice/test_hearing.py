import json
import shutil
from itertools import product

import numpy as np
import pytest
import soundfile

from evals.speakers import VOICES, spoken
from models import speech_encoder
from models.audio import RATE, WINDOW, read_audio, resample, silence
from models.detector import Listener, Speech
from models.echo import Echo
from models.recogniser import Guess
from models.whisper_files import whisper_folder
from onrecord.errors import OnRecordError
from tests.voice import sounds


@pytest.mark.parametrize("phone", [False, True])
@pytest.mark.parametrize("voice", VOICES)
def test_a_question_is_recognised(hearing, voice, phone):
    heard = hearing.hear_clip(spoken("Is there a garden behind the house?", voice, phone=phone))
    assert heard.text == "Is there a garden behind the house?"
    assert heard.whole and heard.confidence > 0.7


@pytest.mark.parametrize("sound", [sounds.tap, sounds.hiss, sounds.beep, lambda: silence(2), lambda: silence(0)])
def test_noise_never_becomes_words(hearing, sound):
    assert hearing.hear_clip(sound()).kind == "noise"


def test_noise_that_fools_the_detector_is_still_no_words(hearing):
    assert hearing.recogniser.hear(Speech(sounds.hiss(), voiced=1.5, peak=1.0)).text == ""


def test_a_sentence_that_leaves_the_detector_unsure_is_whole_and_a_lone_yes_is_not(hearing):
    sentence = Speech(spoken("Is there a garden behind the house?"), voiced=1.2, peak=0.7)
    heard = hearing.recogniser.hear(sentence)
    assert (heard.text, heard.whole) == ("Is there a garden behind the house?", True)
    assert not hearing.recogniser.hear(Speech(spoken("Yes."), voiced=0.8, peak=0.7)).whole


@pytest.mark.parametrize(
    ("words", "voiced"), [*product(["No.", "Wait.", "Stop."], [0.3, 0.8]), ("When was it built?", 0.3)]
)
def test_short_plain_words_that_leave_the_detector_unsure_are_heard_but_are_no_consent(hearing, words, voiced):
    samples = np.concatenate([silence(0.3), spoken(words, phone=True)])
    heard = hearing.recogniser.hear(Speech(samples, voiced, peak=0.7))
    assert (heard.text.rstrip(".!?"), heard.whole) == (words[:-1], False)


@pytest.mark.parametrize("voiced", [0.3, 0.8])
@pytest.mark.parametrize("sound", [sounds.tap, sounds.hiss, sounds.beep, sounds.blurt, sounds.mumble])
def test_a_noise_that_leaves_the_detector_unsure_is_no_words(hearing, sound, voiced):
    assert hearing.recogniser.hear(Speech(sound(), voiced, peak=0.7)).kind == "noise"


def test_a_voice_without_words_is_a_mumble(hearing):
    heard = hearing.hear_clip(sounds.mumble())
    assert (heard.kind, heard.text, heard.whole) == ("mumble", "", False)


def test_names_lean_the_spelling_but_not_that_of_a_callers_own_name(hearing):
    samples, names = spoken("Is Wrenn House still available?"), ["Wrenn House"]
    assert "Wrenn" in hearing.hear_clip(samples, None, names).text
    assert "Wrenn" not in hearing.hear_clip(samples, "name", names).text


def test_a_name_that_was_asked_for_is_heard_as_a_name(hearing):
    names = ["Luke Khan", "Nina Lane", "Hugh Bell", "Grace Hughes", "Harry Patel", "Jordan Blake"]
    clips = [(name, spoken(f"{name}.", voice)) for name in names for voice in VOICES]

    def right(asking):
        return sum(hearing.hear_clip(clip, asking).text.strip(".,") == name for name, clip in clips)

    assert right("name") >= max(9, right(None) + 3)


@pytest.mark.parametrize("sound", [sounds.tap, sounds.hiss, sounds.beep, sounds.blurt, sounds.mumble])
def test_a_noise_in_place_of_a_name_is_no_name(hearing, sound):
    assert hearing.recogniser.hear(Speech(sound(), voiced=1.0, peak=1.0), name_due=True).text == ""


@pytest.mark.parametrize("words", ["No.", "Wait.", "Is it furnished?"])
def test_other_words_in_place_of_a_name_stay_what_they_are(hearing, words):
    assert hearing.hear_clip(spoken(words), "name").text == words


def test_the_catalogs_places_lean_the_spelling_too(agent):
    vocabulary = agent.vocabulary()
    assert {"Willow Court", "Oakbridge", "Old Town"} <= set(vocabulary)
    assert not {"flat", "A"} & set(vocabulary)


def test_a_long_list_of_names_is_cut_between_two_of_them(hearing):
    recogniser = hearing.recogniser
    listed = recogniser._tokenizer.decode(recogniser._listing(["Oakbridge", *["Upper Wrenn-on-Sea"] * 50]))
    assert set(listed.strip().partition(".")[0].split(", ")) == {"Oakbridge", "Upper Wrenn-on-Sea"}


def test_speech_longer_than_whispers_window_is_heard_to_its_end(hearing):
    things = ["garden", "kitchen", "balcony", "garage", "window", "station", "school", "river", "market", "library"]
    openings = ["First I would like to know a little more about the", "And after that please tell me all about the"]
    samples = np.concatenate([spoken(f"{openings[n % 2]} {thing} if you have time.") for n, thing in enumerate(things)])
    assert len(samples) > 30 * RATE
    heard = hearing.recogniser.hear(Speech(samples, voiced=30, peak=1.0))
    assert [thing for thing in things if thing in heard.text] == things


def test_a_window_so_short_that_whisper_repeats_itself_is_retried(hearing, monkeypatch):
    monkeypatch.setattr(speech_encoder, "KEPT_SILENCE", 0)
    assert hearing.hear_clip(spoken("Peter Brown.")).text.strip(".") == "Peter Brown"


def test_the_kept_silence_is_what_stops_whisper_repeating_itself(hearing, monkeypatch):
    monkeypatch.setattr(hearing.recogniser._encoder, "_own_silence", speech_encoder.HURRIED_SILENCE)
    lines = ["Peter Brown.", "Next Thursday.", "My name is Sam Carter.", "Eleven in the morning.", "Is it furnished?"]
    clips = [np.concatenate([silence(0.3), spoken(line, voice)]) for line in lines for voice in VOICES]

    def unclear():
        guesses = [hearing.recogniser._guess(clip, speech_encoder.SHORTEST_WINDOW, [], lambda: True) for clip in clips]
        return sum(guess.repeats or guess.ran_on for guess in guesses)

    assert unclear() == 0
    monkeypatch.setattr(speech_encoder, "KEPT_SILENCE", 0)
    assert unclear() >= 3


@pytest.mark.parametrize(
    ("text", "repeats"),
    [("Two. Two.", True), ("I want a flat, I want a flat, I", True), ("five five five oh one", False), ("No.", False)],
)
def test_repeats_are_noticed(text, repeats):
    assert Guess(text, 1, 0, False).repeats == repeats


def voiced_seconds(hearing, sent, received):
    echo = Echo()
    listener, voiced = Listener(hearing.detector, echo), 0
    for start in range(0, len(received), WINDOW):
        echo.send(sent[start : start + WINDOW])
        voiced += sum(listener.feed(received[start : start + WINDOW]))
    return voiced * WINDOW / RATE


@pytest.mark.parametrize(("delay", "gain"), [(0.1, 0.3), (0.45, 0.1)])
def test_the_caller_is_heard_over_an_echo_and_the_echo_is_not(hearing, delay, gain):
    agent = spoken("The rent is one thousand two hundred pounds a month, and it is free from March.", VOICES[1])
    caller, received = spoken("No, wait a moment."), np.convolve(agent, sounds.room(delay, gain))
    assert voiced_seconds(hearing, silence(0), received) > 3
    assert voiced_seconds(hearing, agent, received) < 0.15
    received[2 * RATE : 2 * RATE + len(caller)] += caller
    assert voiced_seconds(hearing, agent, received) > 0.3


def test_a_line_with_no_echo_hides_nothing(hearing):
    agent, caller = (
        spoken("The rent is due on the first day of each month."),
        spoken("I only wanted to ask about parking."),
    )
    assert voiced_seconds(hearing, agent, caller) == voiced_seconds(hearing, silence(0), caller)


def test_on_a_line_known_to_be_clean_even_a_perfect_likeness_of_an_echo_is_heard(hearing):
    agent = spoken("The rent is due on the first day of each month and the deposit is held until you leave the house.")
    likeness = np.concatenate([silence(4.2), agent[4 * RATE : 5 * RATE]])
    assert voiced_seconds(hearing, agent, likeness) == voiced_seconds(hearing, silence(0), likeness) > 0.5


def test_a_file_of_any_rate_and_channel_count_is_read(hearing, tmp_path):
    samples = resample(spoken("Tomorrow morning."), RATE, 44_100)
    soundfile.write(tmp_path / "a.flac", np.stack([samples, samples], axis=1), 44_100)
    assert "tomorrow morning" in hearing.hear_clip(read_audio(tmp_path / "a.flac")).text.lower()


def test_a_ready_folder_is_used_as_it_is_but_never_without_its_tokenizer(demo, tmp_path):
    ready = whisper_folder(demo.models.recogniser)
    assert whisper_folder(str(ready)) == ready
    (tmp_path / "model.bin").touch()
    shutil.copy(ready / "config.json", tmp_path)
    with pytest.raises(OnRecordError, match=r"lacks tokenizer\.json"):
        whisper_folder(str(tmp_path))


def test_a_model_of_another_kind_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("ONRECORD_CACHE", str(tmp_path / "cache"))
    for name in ("tokenizer.json", "model.safetensors", "config.json", "generation_config.json"):
        (tmp_path / name).write_text(json.dumps({"model_type": "bert"}))
    with pytest.raises(OnRecordError, match="not a Whisper model"):
        whisper_folder(str(tmp_path))
