import threading

import numpy as np
import pytest

from models import recordings as module
from models.recordings import Recordings
from models.voice import Voice
from onrecord.errors import OnRecordError
from onrecord.sentence import Sentence, Source


def sentence(words):
    return Sentence(words, Source("tool", "test"), words)


KNOWN = [sentence("Good morning."), sentence("How can I help?"), sentence("Goodbye now.")]


@pytest.fixture
def recordings(voice, tmp_path, monkeypatch):
    monkeypatch.setenv("ONRECORD_CACHE", str(tmp_path))
    return Recordings(voice)


def test_known_sentences_come_from_disk_and_no_other_is_kept(recordings, voice, monkeypatch):
    recordings.render_ahead(lambda: KNOWN)
    fresh = voice.say(KNOWN[0])
    assert len(recordings.say(sentence("That is S, A, M.")))
    assert len(recordings.say(KNOWN[0], pace=0.7)) > len(fresh)
    assert len(list(recordings.folder.iterdir())) == len(KNOWN)
    monkeypatch.delattr(Voice, "say")
    assert np.allclose(Recordings(voice).say(KNOWN[0]), fresh, atol=1e-3)


def test_a_recent_sentence_is_remembered_unless_it_could_name_a_caller(recordings, monkeypatch):
    hours, name = (
        Sentence("We open at nine.", Source("tool", tool), "We open at nine.") for tool in ("schedule", "draft")
    )
    first = recordings.say(hours)
    recordings.say(name)
    monkeypatch.delattr(Voice, "say")
    assert np.array_equal(recordings.say(hours), first)
    for unknown in (name, Sentence("We open at ten.", hours.source, "We open at ten.")):
        with pytest.raises(AttributeError):
            recordings.say(unknown)


def test_rendering_waits_for_live_calls(recordings):
    rendering = threading.Thread(target=recordings.render_ahead, args=[lambda: KNOWN])
    with recordings.live_call():
        rendering.start()
        rendering.join(0.7)
        assert rendering.is_alive() and not list(recordings.folder.glob("*"))
    rendering.join()
    assert len(list(recordings.folder.iterdir())) == len(KNOWN)


def test_the_cache_is_bounded(recordings, monkeypatch):
    monkeypatch.setattr(module, "MOST_BYTES", 100_000)
    recordings.render_ahead(lambda: (sentence("word " * count) for count in range(1, 1000)))
    assert 0 < sum(file.stat().st_size for file in recordings.folder.iterdir()) <= 100_000


def test_the_model_card_lies_beside_the_voice(voice):
    assert (voice.file.parent / "MODEL_CARD").read_text()


@pytest.mark.parametrize("name", ["pleasant", "missing.onnx"])
def test_a_voice_that_does_not_exist_is_a_clear_error(name):
    with pytest.raises(OnRecordError, match=name):
        Voice(name)
