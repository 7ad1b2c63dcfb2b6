"""Tells the agent's own voice, coming back from a speakerphone, from the caller's."""

import math
from collections import deque
from statistics import median

import numpy as np
from numpy.typing import NDArray

from models.audio import RATE, WINDOW, Samples, silence

# Lengths are in samples.

BLOCK = 8 * WINDOW
"""The latest samples received, which are looked for in what was sent."""
LONGEST_DELAY = 24 * WINDOW
"""About three quarters of a second, there and back."""
RINGS_FOR = 6 * WINDOW
"""How long a room goes on sounding."""
BY_CHANCE, PROOF = 0.35, 0.3
"""Phases agree from 0 to 1, and unrelated speech now and then passes `BY_CHANCE`. So a delay is believed only once the
excess over that, in consecutive windows, adds up to `PROOF`."""
MARGIN = 2.5
"""How many times louder than the echo the caller must be to be heard over it."""
FAINT = 0.002
GUESSES = 6

# Untapered, the block's edges would match the edges of any sentence.
_TAPER = np.insert(np.hanning(WINDOW), WINDOW // 2, np.ones(BLOCK - WINDOW)).astype(np.float32)


def loudness(samples: Samples) -> float:
    return math.sqrt(samples @ samples / len(samples))


class Echo:
    """Finds the delay by phase-only cross-correlation, then puts down to echo whatever is no louder than it would be.
    On a line with no echo nothing is ever found, and nothing is hidden."""

    def __init__(self) -> None:
        self._received = silence(BLOCK / RATE)
        self._sent = silence((BLOCK + LONGEST_DELAY + RINGS_FOR) / RATE)
        self._sending = silence(0)
        self._delay: int | None = None
        self._suspect, self._proof = 0, 0.0
        self._gains: deque[float] = deque(maxlen=90)
        self.found = False
        """Whether anything has been put down to echo yet."""

    @property
    def measured(self) -> bool:
        """Whether the agent has spoken for long enough to tell how much of its voice comes back."""
        return bool(self._gains)

    def send(self, samples: Samples) -> None:
        self._sending = np.concatenate([self._sending, samples])[-LONGEST_DELAY // 2 :]

    def explains(self, window: Samples) -> bool:
        """Takes every window received, in order. It moves both streams on together, which keeps them on one clock."""
        sent, self._sending = self._sending[:WINDOW], self._sending[WINDOW:]
        self._sent = np.concatenate([self._sent[WINDOW:], sent, np.zeros(WINDOW - len(sent), np.float32)])
        self._received = np.concatenate([self._received[WINDOW:], window])
        if loudness(window) > FAINT and self._sent.any():
            self._locate()
        if self._delay is None:
            # With the agent speaking throughout, any echo would be here by now. What a clean line shows then outvotes a
            # delay that is later found by mistake.
            if min(map(loudness, self._sent.reshape(4, -1))) > 10 * FAINT:
                self._gains.append(loudness(self._received) / loudness(self._sent))
            return False
        end = len(self._sent) - self._delay
        if (source := loudness(self._sent[end - BLOCK : end])) > 10 * FAINT:
            self._gains.append(loudness(self._received) / source)
        # The delay wanders with the network, so the windows after the expected one count too.
        starts = range(end - RINGS_FOR, min(end + 2 * WINDOW, len(self._sent)) - WINDOW + 1, WINDOW)
        loudest = max(loudness(self._sent[start : start + WINDOW]) for start in starts)
        explained = bool(self._gains) and loudness(window) <= MARGIN * median(self._gains) * loudest
        self.found |= explained and loudness(window) > FAINT
        return explained

    def _locate(self) -> None:
        sent, received = self._sent[RINGS_FOR:], self._received * _TAPER
        starts = np.abs(_agreement(sent, received)[: LONGEST_DELAY + 1]).argpartition(-GUESSES)[-GUESSES:]
        # The search is blurred by all else that was sent, so each of its best guesses is checked alone.
        checked = np.abs(_agreement(np.stack([sent[at : at + BLOCK] for at in starts]) * _TAPER, received)[:, 0])
        best, start = float(checked.max()), int(starts[checked.argmax()])
        delay = LONGEST_DELAY - start
        self._proof = max(0, best - BY_CHANCE + (self._proof if abs(delay - self._suspect) <= 2 else 0))
        self._suspect = delay
        if self._proof >= PROOF:
            self._delay = delay


def _agreement(sent: NDArray[np.floating], received: NDArray[np.floating]) -> NDArray[np.floating]:
    """For each place in `sent`, how well the phases of `received` agree with it, over what a phone line carries."""
    size = sent.shape[-1]
    low, high = 300 * size // RATE + 1, 3400 * size // RATE + 1
    spectrum = np.fft.rfft(sent)
    band = spectrum[..., low:high] * np.fft.rfft(received, size)[low:high].conj()
    phases = np.zeros_like(spectrum)
    phases[..., low:high] = band / (np.abs(band) + 1e-9) * (spectrum.shape[-1] / (high - low))
    return np.fft.irfft(phases)
