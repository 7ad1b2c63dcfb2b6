"""Voice detection and recognition together, as every call needs them."""

from collections.abc import Callable, Sequence

import numpy as np

from models.audio import Samples, silence
from models.detector import Detector, Listener, Speech
from models.recogniser import Heard, Recogniser
from onrecord.patience import Chance
from onrecord.settings import Settings
from onrecord.turn import Asking

CONSENT_PAUSE = 0.25
"""Where consent is at stake, words this far apart are recognised apart, so that a mumble cannot hide behind a yes."""


def attune(listener: Listener, asking: Asking | None) -> None:
    listener.parts_at = CONSENT_PAUSE if asking == "confirm" else float("inf")


class Hearing:
    def __init__(self, settings: Settings) -> None:
        self.detector = Detector()
        self.recogniser = Recogniser(settings.models, settings.language)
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
        # A caller's own name, number or consent must not be bent towards the catalog's names.
        return self.recogniser.hear(speech, () if asking in ("name", "phone", "code", "confirm") else names, wanted)
