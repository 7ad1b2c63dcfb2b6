"""Tells the agent's own voice, coming back from a speakerphone, from the caller's."""

from collections import deque
from statistics import median

import numpy as np

from models.audio import RATE, Samples, silence

BLOCK = 4096
"""The latest samples received, which are looked for in what was sent."""
LONGEST_DELAY = 12288
"""Samples: about three quarters of a second, there and back."""
WINDOW = 512
RINGS_FOR = 6 * WINDOW
"""How long a room goes on sounding."""
CLEAR_PEAK = 8.0
"""Standard deviations of the correlation. Unrelated speech stays below this."""
MARGIN = 2.5
"""How many times louder than the echo the caller must be to be heard over it."""


def loudness(samples: Samples) -> float:
    return float(np.sqrt(np.mean(np.square(samples))))


class Echo:
    """Finds the delay by phase-only cross-correlation, then puts down to echo whatever is no louder than it would be.
    On a line with no echo nothing is ever found, and nothing is hidden."""

    def __init__(self) -> None:
        self._received = silence(BLOCK / RATE)
        self._sent = silence((BLOCK + LONGEST_DELAY + RINGS_FOR) / RATE)
        self._sending = silence(0)
        self._delay = 0
        self._gains: deque[float] = deque(maxlen=60)

    def send(self, samples: Samples) -> None:
        self._sending = np.concatenate([self._sending, samples])[-LONGEST_DELAY // 2 :]

    def receive(self, window: Samples) -> None:
        """Moves both streams on by one window, which keeps them on one clock."""
        size = len(window)
        sent, self._sending = self._sending[:size], self._sending[size:]
        self._sent = np.concatenate([self._sent[size:], np.pad(sent, (0, size - len(sent)))])
        self._received = np.concatenate([self._received[size:], window])

    def explains_latest(self) -> bool:
        if not self._sent.any():
            return False
        self._locate()
        if not self._gains:
            return False
        end = len(self._sent) - self._delay
        # The delay wanders with the network, so the window after the expected one counts too.
        starts = range(end - RINGS_FOR, min(end + WINDOW, len(self._sent)) - WINDOW + 1, WINDOW)
        loudest = max(loudness(self._sent[start : start + WINDOW]) for start in starts)
        return loudness(self._received[-WINDOW:]) <= MARGIN * median(self._gains) * loudest

    def _locate(self) -> None:
        sent = self._sent[RINGS_FOR:]
        # Untapered, the block's edges would match the edges of any sentence.
        spectrum = np.fft.rfft(sent) * np.fft.rfft(self._received * np.hanning(BLOCK), len(sent)).conj()
        hertz = np.fft.rfftfreq(len(sent), 1 / RATE)
        phases = spectrum / (np.abs(spectrum) + 1e-9) * ((hertz > 300) & (hertz < 3400))
        correlation = np.abs(np.fft.irfft(phases)[: LONGEST_DELAY + 1])
        start = int(correlation.argmax())
        source = loudness(sent[start : start + BLOCK])
        if correlation[start] > CLEAR_PEAK * loudness(correlation) and source > 0.01:
            self._delay = LONGEST_DELAY - start
            self._gains.append(loudness(self._received) / source)
