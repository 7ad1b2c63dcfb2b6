"""One turn and its reply, as they pass down the pipeline. Each stage fills in what it learns."""

import asyncio
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onrecord.sentence import Sentence
from onrecord.turn import Playback, Reply
from processors.session import Session

LAST_WORD, LAST_SYLLABLE = 0.5, 0.15
"""Seconds."""


def _pending() -> asyncio.Future[Any]:
    return asyncio.get_running_loop().create_future()


@dataclass(eq=False)
class Clip:
    """A sentence of a reply, and how far it has been played."""

    index: int | None
    """Its place in the reply. None for an aside."""
    sentence: Sentence
    samples: NDArray[np.float32] | None = None
    seconds: float = math.inf
    """Its length, once it has been synthesised."""
    played: float = 0.0
    playback: Playback = "unplayed"


@dataclass(eq=False)
class Exchange:
    session: Session
    timings: dict[str, float] = field(default_factory=dict)
    """Milliseconds, by stage."""
    caller_stopped: float = field(default_factory=time.perf_counter)
    confirmed: asyncio.Future[bool] = field(default_factory=_pending)
    """Whether the turn really ended. Until it has, all work on it can be thrown away."""
    writes: bool | None = None
    """Whether committing it would write. None until it is planned."""
    answered: asyncio.Future[Reply] = field(default_factory=_pending)
    cards_shown: asyncio.Task[bool] | None = None
    clips: list[Clip] | None = None
    finished: bool = False
    """The reply has been played to its end."""

    def confirm(self, ended: bool = True) -> Exchange:
        if not self.confirmed.done():
            self.confirmed.set_result(ended)
        return self

    @property
    def reply(self) -> Reply | None:
        return self.answered.result() if self.answered.done() else None

    @property
    def withdrawn(self) -> bool:
        return self.confirmed.done() and not self.confirmed.result()

    @property
    def heard_out(self) -> int | None:
        """`Turn.after_reply`, for a turn that begins now."""
        return self.reply.number if self.reply and self.finished else None

    @property
    def begun(self) -> bool:
        """Whether enough of the reply has been played for its echo to be on the line."""
        return any(clip.played > 0.1 for clip in self.clips or ())

    @property
    def nearly_done(self) -> bool:
        """Whether the agent finishes rather than gives way. An answer or a thank-you often overlaps the last word of a
        question or a confirmation. Speech over a plain statement is an interruption, up to its last syllable."""
        if self.clips is None:
            return False
        left = sum(clip.seconds - clip.played for clip in self.clips if clip.playback != "heard")
        tells = self.reply and self.reply.action in ("answer", "quote", "search") and not self.reply.asking
        asks = any(clip.sentence.text.endswith("?") for clip in self.clips[-1:])
        return left <= (LAST_SYLLABLE if tells and not asks else LAST_WORD)

    async def shows_cards(self) -> bool:
        return self.cards_shown is not None and await asyncio.shield(self.cards_shown)

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.time(stage, time.perf_counter() - start)

    def time(self, stage: str, seconds: float) -> None:
        self.timings[f"{stage}_ms"] = round(seconds * 1000, 1)
