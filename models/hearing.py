"""Voice detection and recognition together, as every call needs them."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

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
    def __init__(self, settings: Settings) -> None:
        self.detector = Detector()
        self.recogniser = Recogniser(settings.models, settings.language)
        self._settings, self._crowded = settings, False
        self._side_by_side: Future[Recogniser] | None = None
        self.ending: Chance | None = None
        """Set where there is a decision model, whose weights it shares."""

    def share_cores(self, crowded: bool) -> None:
        """For a crowd there is a second recogniser, loaded when the first crowd comes."""
        self._crowded = crowded
        if crowded and not self._side_by_side:
            loader = ThreadPoolExecutor(1, initializer=give_way)
            self._side_by_side = loader.submit(Recogniser, self._settings.models, self._settings.language, THREADS)
            loader.shutdown(wait=False)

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
        spare = self._side_by_side
        ready = self._crowded and spare and spare.done() and not spare.exception()
        recogniser = spare.result() if spare and ready else self.recogniser
        # A caller's own name, number or consent must not be bent towards the catalog's names.
        return recogniser.hear(speech, () if asking in ("name", "phone", "code", "confirm") else names, wanted)
