"""Voice detection and recognition together, as every call needs them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from models.audio import THREADS, Samples, silence
from models.detector import Detector, Listener, Speech
from models.priority import give_way
from models.recogniser import Heard, Recogniser
from onrecord.patience import Chance
from onrecord.settings import Settings
from onrecord.turn import Asking

CONSENT_PAUSE = 0.25
"""Where consent is at stake, words this far apart are recognised apart, so that a mumble cannot hide behind a yes."""


def attune(listener: Listener, asking: Asking | None) -> None:
    listener.parts_at = CONSENT_PAUSE if asking == "confirm" else float("inf")


class Hearing:
    def __init__(self, settings: Settings, crowds: bool = False) -> None:
        """For `crowds` there is a second recogniser, which hears several callers side by side. It gives way to the
        voice too: a sentence that is due matters more than a turn that has only just ended."""
        self.detector = Detector()
        with ThreadPoolExecutor(1, initializer=give_way) as loader:
            second = loader.submit(Recogniser, settings.models, settings.language, THREADS) if crowds else None
            self.recogniser = Recogniser(settings.models, settings.language)
        self._side_by_side = second.result() if second else self.recogniser
        self.crowded = False
        self.ending: Chance | None = None
        """Set where there is a decision model, whose weights it shares."""

    def hear_clip(self, samples: Samples, asking: Asking | None = None, names: Sequence[str] = ()) -> Heard:
        """A whole turn at once."""
        listener = Listener(self.detector)
        attune(listener, asking)
        for _ in listener.feed(np.concatenate([silence(0.25), samples, silence(0.25)])):
            pass
        return Heard.joined([self.hear(stretch.so_far(), asking, names) for stretch in listener.take()])

    def hear(
        self, speech: Speech, asking: Asking | None, names: Sequence[str], wanted: Callable[[], bool] = lambda: True
    ) -> Heard:
        recogniser = self._side_by_side if self.crowded else self.recogniser
        # A caller's own name, number or consent must not be bent towards the catalog's names.
        names = () if asking in ("name", "phone", "code", "confirm") else names
        return recogniser.hear(speech, names, wanted, name_due=asking == "name")
