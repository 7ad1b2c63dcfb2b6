"""Runs Whisper's encoder on the speech alone, and not on the 30 seconds that it was trained on."""

import numpy as np
from ctranslate2 import StorageView
from faster_whisper import WhisperModel
from numpy.typing import NDArray

from models.audio import RATE, Samples, silence

# All in seconds.
SHORTEST_WINDOW, CAREFUL_WINDOW, FULL_WINDOW = 2.5, 10.0, 30.0
OWN_SILENCE, HURRIED_SILENCE = 3.0, 1.0
"""Encoded together with the speech. The shorter saves time, and mishears a little more."""
KEPT_SILENCE = 6.0
"""Encoded once, and joined on."""
LONGEST_PART = 27


class SpeechEncoder:
    """Whisper's decoder stops when it comes to the silence after the speech, and repeats itself if it finds little.
    That silence is encoded much the same whatever was said, so it is kept from one full window."""

    def __init__(self, model: WhisperModel, hurried: bool) -> None:
        self._model, self._own_silence = model, HURRIED_SILENCE if hurried else OWN_SILENCE
        # It must follow a sound, or the repeats return. Hiss has no words that could turn up in a transcript.
        hiss = np.random.default_rng(0).normal(0, 0.1, RATE).astype(np.float32)
        self._silence = self._states(hiss, FULL_WINDOW)

    def encode(self, samples: Samples, shortest_window: float) -> StorageView:
        states = self._states(samples, max(shortest_window, len(samples) / RATE + self._own_silence))
        end = states.shape[1]
        after = self._silence[:, end : end + round(KEPT_SILENCE * self._model.tokens_per_second)]
        return StorageView.from_array(np.concatenate([states, after], axis=1))

    def _states(self, samples: Samples, window: float) -> NDArray[np.floating]:
        # Digital silence has one value in every band, so its features need not be computed.
        features = self._model.feature_extractor(np.concatenate([samples, silence(0.05)]))
        padding = round(window * self._model.frames_per_second) - features.shape[1]
        padded = np.pad(features[None], ((0, 0), (0, 0), (0, padding)), constant_values=features.min())
        return np.array(self._model.model.encode(StorageView.from_array(np.ascontiguousarray(padded)), to_cpu=True))
