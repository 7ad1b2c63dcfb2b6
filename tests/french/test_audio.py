"""French sound, made by eSpeak NG, since Piper's French voice cannot be fetched wherever these tests run."""

import io
import subprocess
import wave
from itertools import permutations

import numpy as np
import pytest
from faster_whisper import WhisperModel
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import Tokenizer
from piper_tts.phonemize_espeak import EspeakPhonemizer

from evals.floor import BUSINESSES
from models.audio import resample, silence
from models.loading import load_agent
from models.whisper_files import whisper_folder
from onrecord.settings import DocumentSettings, Settings
from onrecord.speech import Speller
from pipeline.text import TextCall

CAMPSITE = Settings(
    folder=BUSINESSES / "fr" / "camping",
    name="Les Trois Chênes",
    language="fr",
    currency="EUR",
    documents=DocumentSettings(path="questions.md"),
)
say = Speller(CAMPSITE).words


def sound(words):
    command = ["espeak-ng", "-v", "fr", "-s", "130", "--stdout"]
    with wave.open(
        io.BytesIO(subprocess.run(command, input=words.encode(), capture_output=True, check=True).stdout)
    ) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16).astype(np.float32) / 2**15
        return np.concatenate([silence(0.3), resample(samples, file.getframerate()), silence(0.3)])


@pytest.fixture(scope="module")
def whisper():
    return WhisperModel(str(whisper_folder(CAMPSITE.models.recogniser)), compute_type="int8", cpu_threads=1)


@pytest.mark.parametrize(
    ("written", "sounds"),
    [
        ("1 200 €", "mil dø sɑ̃z øʁo"),
        ("21 h 15", "vɛ̃t e yn œʁ kɛ̃z"),
        ("9 h", "nœv œʁ"),
        ("le 1er avril", "lə pʁəmjeʁ avʁil"),
        ("DPE", "de pe ə"),
        ("wifi", "wifi"),
        ("orienté est", "oʁjɑ̃te ɛst"),
    ],
)
def test_piper_gives_the_words_their_french_sounds(written, sounds):
    (phonemes,) = EspeakPhonemizer().phonemize("fr", say(written))
    assert "".join(phoneme for phoneme in phonemes if phoneme not in "ˈˌ-") == sounds


@pytest.mark.parametrize(
    ("template", "figures"),
    [
        ("Le loyer est de {} € par mois.", ["1 200", "635", "97"]),
        ("Nous fermons à {}.", ["18 h 30", "9 h 15", "13 h"]),
        ("La surface est de {} m².", ["71", "104", "18,5"]),
        ("Votre numéro est le {}.", ["06 39 98 12 34", "01 99 00 50 16", "04 65 71 83 27"]),
    ],
)
def test_whisper_tells_spoken_figures_apart(whisper, template, figures):
    """It cannot transcribe eSpeak's French freely, so it pairs the sounds with the written sentences."""
    tokenizer = Tokenizer(whisper.hf_tokenizer, True, "transcribe", "fr")
    sentences = [template.format(figure) for figure in figures]
    texts, scores = [tokenizer.encode(f" {sentence}") for sentence in sentences], []
    for sentence in sentences:
        features = whisper.feature_extractor(sound(say(sentence)))
        encoded = whisper.encode(pad_or_trim(features, 1000))
        aligned = (whisper.model.align(encoded, tokenizer.sot_sequence, [text], features.shape[1])[0] for text in texts)
        scores.append([np.log(result.text_token_probs).sum() for result in aligned])
    pairings = {order: np.array(scores)[range(3), order].sum() for order in permutations(range(3))}
    assert max(pairings, key=pairings.get) == (0, 1, 2)


def test_a_spoken_french_question_is_answered_in_french():
    with TextCall(load_agent(CAMPSITE)) as call:
        reply = call.hear(sound("Est-ce que vous acceptez les animaux ?"))
    assert "animaux" in reply.heard
    assert "pour quatre euros par nuit" in " ".join(sentence.speech for sentence in reply.sentences)
