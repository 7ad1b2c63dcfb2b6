"""Synthetic callers."""

from functools import cache

import numpy as np

from models.audio import RATE, Samples, resample
from models.voice import AUDIBLE, VOICE_RATE, Voice
from onrecord.sentence import Sentence, Source

VOICES = ("en_US-john-medium", "en_US-ljspeech-medium")
PHONE_RATE = 8000


@cache
def _voice(name: str) -> Voice:
    return Voice(name, steady=True)


def spoken(words: str, voice: str = VOICES[0], *, phone: bool = False, pace: float = 1.0) -> Samples:
    """From the first audible sample to the last. `phone` leaves only what an 8 kHz line carries."""
    samples = _voice(voice).say(Sentence(words, Source("tool", "caller"), words), pace)
    rate = PHONE_RATE if phone else RATE
    samples = resample(resample(samples, VOICE_RATE, rate), rate)
    audible = np.flatnonzero(np.abs(samples) > AUDIBLE)
    return samples[audible[0] : audible[-1] + 1]
