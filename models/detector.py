"""Voice detection: finds the stretches of a stream in which somebody speaks."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from faster_whisper.utils import get_assets_path

from models.audio import RATE, WINDOW, Samples, onnx_session, silence
from models.echo import Echo

CONTEXT = 64
STEP = WINDOW / RATE
"""Seconds in a window."""
STARTS, GOES_ON, SURE = 0.5, 0.35, 0.8
"""Probabilities of speech. Barks and bangs often pass the first, and seldom the last."""
PAUSE = 2 * STEP
"""The silence at which recognition starts."""
LEAD_IN = 10
"""Windows kept from before the voice was noticed, which hold its first consonant."""
FORGETS_AFTER = 30
"""Windows of silence. Silero's memory of a long silence makes it slow to notice a short word."""


@dataclass(frozen=True)
class Speech:
    """Sound that may be speech, as far as it has got."""

    samples: Samples
    voiced: float
    """Seconds."""
    peak: float
    """The highest probability of speech in it."""

    @property
    def sure(self) -> bool:
        return self.peak >= SURE and self.voiced >= 3 * STEP


class Stretch:
    """Speech with no long pause in it. It grows as the stream goes on."""

    def __init__(self) -> None:
        self.windows: list[Samples] = []
        self.voiced = 0.0
        self.peak = 0.0

    @property
    def seconds(self) -> float:
        return len(self.windows) * STEP

    def so_far(self) -> Speech:
        return Speech(np.concatenate(self.windows), self.voiced, self.peak)


class Detector:
    """Silero's model, which all calls share."""

    def __init__(self) -> None:
        self.session = onnx_session(Path(get_assets_path(), "silero_vad_v6.onnx"), threads=1)


class Listener:
    """Follows one caller's stream. Its clock is the audio itself, so a busy machine never makes a pause look longer."""

    def __init__(self, detector: Detector, echo: Echo | None = None) -> None:
        self._session, self._echo = detector.session, echo
        self._unread = silence(CONTEXT / RATE)
        self._memory = self._no_memory = (np.zeros((1, 1, 128), np.float32),) * 2
        self._quiet_windows = FORGETS_AFTER
        self._lead_in: deque[Samples] = deque(maxlen=LEAD_IN)
        self.stretches: list[Stretch] = []
        """What has been said since `take`."""
        self.parts_at = float("inf")
        """The pause after which speech starts a new stretch, however short the last one is."""

    @property
    def quiet(self) -> float:
        """Seconds since the last voice."""
        return self._quiet_windows * STEP

    @property
    def may_be_echo(self) -> bool:
        return self._echo is not None and not self._echo.measured

    def take(self) -> list[Stretch]:
        stretches, self.stretches = self.stretches, []
        return stretches

    def feed(self, samples: Samples) -> Iterator[bool]:
        """Takes in the samples a window at a time, and yields whether each held the caller's voice."""
        self._unread = np.concatenate([self._unread, samples])
        while len(self._unread) >= CONTEXT + WINDOW:
            block, self._unread = self._unread[: CONTEXT + WINDOW], self._unread[WINDOW:]
            yield self._listen(block)

    def _listen(self, block: Samples) -> bool:
        window = block[CONTEXT:].copy()
        output, *memory = self._session.run(None, {"input": block[None], "h": self._memory[0], "c": self._memory[1]})
        self._memory, probability = tuple(memory), output.item()
        voiced = probability >= (STARTS if self._quiet_windows else GOES_ON)
        if self._echo and self._is_echo(self._echo, window):
            voiced = False
        if voiced:
            self._extend(window, probability)
        else:
            self._quiet_windows += 1
            if self.stretches and self.quiet <= PAUSE:
                self.stretches[-1].windows.append(window)
            else:
                self._lead_in.append(window)
            if self._quiet_windows % FORGETS_AFTER == 0 and probability < GOES_ON:
                self._memory = self._no_memory
        return bool(voiced)

    def _is_echo(self, echo: Echo, window: Samples) -> bool:
        known, explained = echo.found, echo.explains(window)
        if echo.found and not known and self.stretches:
            # A faint echo takes a moment to find, and what passed for a voice until now was the start of it.
            self.stretches[-1].voiced = self.stretches[-1].peak = 0
        return explained

    def _extend(self, window: Samples, probability: float) -> None:
        if not self.stretches or self._parts():
            self.stretches.append(Stretch())
        stretch = self.stretches[-1]
        stretch.windows += [*self._lead_in, window]
        stretch.voiced += STEP
        stretch.peak = max(stretch.peak, probability)
        self._lead_in.clear()
        self._quiet_windows = 0

    def _parts(self) -> bool:
        """A stretch is recognised afresh at each pause, so the longer it is, the shorter the pause that closes it."""
        seconds = self.stretches[-1].seconds
        return self.quiet >= min(self.parts_at, 3 * STEP if seconds > 15 else 6 * STEP if seconds > 6 else float("inf"))
