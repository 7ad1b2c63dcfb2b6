"""Decides when the caller's turn has ended, and when the agent must give way."""

import asyncio
import math
import time
from collections import deque
from dataclasses import dataclass, field, replace

from pipecat.frames.frames import ClientConnectedFrame, Frame, InputAudioRawFrame, StartFrame
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor

from models.audio import LONGEST_SPEECH, Samples, from_pcm, silence
from models.detector import PAUSE, STEP, SURE, Listener, Stretch
from models.hearing import attune
from models.recogniser import Heard
from onrecord.patience import Chance
from onrecord.turn import Asking, Turn
from processors.exchange import Exchange
from processors.frames import (
    GreetFrame,
    HoldFrame,
    KeysFrame,
    PutThroughFrame,
    SpeechFrame,
    TransferredFrame,
    TurnFrame,
    TypedFrame,
)
from processors.session import Session

# All in seconds.
BEFORE_WRITE = 0.9
"""Silence after a yes, in which "but not Tuesday" would have begun."""
AFTER_MUMBLE = 0.6
BEFORE_RESUMING = 0.35
BARGE_IN = 0.09
"""Voice that stops the agent, before anyone knows what it says."""
UNSURE_BARGE_IN = 0.12
"""The same for a voice that the detector is not yet sure of, such as a soft "do you"."""
ECHO_FOUND = 0.45
"""A sure voice in the greeting's first second. Its echo may have to fill a whole block before it is recognised."""
GOES_ON_WITHIN = 1.0
"""A caller who speaks again this soon had only paused, even if the answer has begun."""
TOO_LATE_TO_ASK = 0.4
"""Where recognition took this long, asking the model whether the turn is over would take more time than it can save."""
LONG_SILENCE = 8.0
AFTER_DOUBT = 3.0
"""A short sound that gave no words may have been the answer, so the caller is prompted sooner."""
LINE_STALLED = 1.0
MOST_UNANSWERED = 4


@dataclass
class Utterance:
    """What the caller has said since the last turn."""

    after_reply: int | None
    recognitions: dict[Stretch, SpeechFrame] = field(default_factory=dict)
    voiced: float = 0.0
    last_voice: float = 0.0
    answered: str | None = None
    """The first part of it, if that was taken for a whole turn."""
    retracted: bool = False
    patience: float | None = None
    """The silence that ends it. None until everything said so far has been recognised."""
    exchange: Exchange | None = None
    """The reply being prepared. None for a sound that is no turn."""

    @property
    def heard(self) -> Heard:
        return Heard.joined([frame.heard for frame in self.recognitions.values() if frame.heard])


class TurnTaking(FrameProcessor):
    """Every pause starts recognition and then the whole reply. If the caller goes on, that work is withdrawn; if the
    silence lasts, it is confirmed. Speech over the agent holds the reply, which resumes if that was no turn."""

    def __init__(self, session: Session, listener: Listener, ending: Chance | None) -> None:
        super().__init__()
        self._session, self._listener, self._ending = session, listener, ending
        self._exchanges: deque[Exchange] = deque([Exchange(session).confirm()], MOST_UNANSWERED)
        self._utterance: Utterance | None = None
        self._just_ended: Utterance | None = None
        self._greeted = self._holding = self._by_hand = False
        self._lost = False
        """Some speech since the latest reply gave no words."""
        self._unanswered = self._stalled = 0.0
        self._watch: asyncio.Task[None] | None = None

    @property
    def _latest(self) -> Exchange:
        return self._exchanges[-1]

    def asking(self) -> Asking | None:
        return self._latest.reply.asking if self._latest.reply else None

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        match frame:
            case InputAudioRawFrame():
                self._stalled = 0
                await self._listen(from_pcm(frame.audio))
            case SpeechFrame():
                await self._consider(frame)
            case TypedFrame():
                await self._enter(Turn(frame.text, "typed"))
            case KeysFrame(complete=True, keys=keys) if keys:
                await self._enter(Turn(keys, "keypad"))
            case KeysFrame():
                self._unanswered = 0
            case PutThroughFrame():
                if frame.exchange is self._latest:
                    self._withdraw()
                    self._forget()
                    await self.push_frame(frame, direction)
            case TransferredFrame():
                await self._enter(Turn(frame.result, "transfer"))
            case ClientConnectedFrame() if not self._greeted:
                self._greeted = True
                await self.push_frame(GreetFrame(self._latest))
            case _:
                await self.push_frame(frame, direction)
                if isinstance(frame, StartFrame):
                    self._watch = self.create_task(self._watch_line())

    async def cleanup(self) -> None:
        self._withdraw()
        if self._watch:
            await self.cancel_task(self._watch)
        await super().cleanup()  # type: ignore[no-untyped-call]

    async def _listen(self, samples: Samples) -> None:
        if not self._greeted:
            return
        attune(self._listener, self.asking())
        for voiced in self._listener.feed(samples):
            if voiced:
                await self._on_voice()
            elif self._utterance:
                await self._on_pause(self._utterance)
            elif self._just_ended and (self._listener.quiet > GOES_ON_WITHIN or self._latest.finished):
                self._forget()
            elif self._latest.finished and not self._by_hand:
                self._unanswered += STEP
                if self._unanswered >= LONG_SILENCE:
                    await self._enter(Turn("", "silence"))

    async def _on_voice(self) -> None:
        utterance = self._utterance = self._utterance or self._just_ended or Utterance(self._latest.heard_out)
        utterance.voiced += STEP
        utterance.last_voice = time.perf_counter()
        self._withdraw()
        stretch = self._listener.stretches[-1]
        if recognition := utterance.recognitions.pop(stretch, None):
            recognition.outdated.set()
        goes_on = utterance.answered is not None and not self._latest.begun
        if_sure, if_unsure = (ECHO_FOUND, math.inf) if self._listener.may_be_echo else (BARGE_IN, UNSURE_BARGE_IN)
        if goes_on or min(utterance.voiced, stretch.voiced) >= (if_sure if stretch.peak >= SURE else if_unsure):
            await self._hold()
        if sum(stretch.seconds for stretch in self._listener.stretches) > LONGEST_SPEECH:
            await self._enter(Turn("", "mumble"))

    async def _on_pause(self, utterance: Utterance) -> None:
        quiet, stretch, exchange = self._listener.quiet, self._listener.stretches[-1], utterance.exchange
        if stretch not in utterance.recognitions and quiet >= PAUSE:
            utterance.recognitions[stretch] = SpeechFrame(stretch.so_far(), self.asking())
            await self.push_frame(utterance.recognitions[stretch])
        elif utterance.patience is None or quiet < utterance.patience:
            return
        elif exchange is None:
            self._lost |= utterance.heard.kind == "mumble"
            if not utterance.heard.whole:
                self._unanswered = max(self._unanswered, LONG_SILENCE - AFTER_DOUBT)
            self._forget()
            if self._holding:
                self._holding = False
                await self.push_frame(HoldFrame(self._latest, held=False))
        elif exchange.writes is False or quiet >= BEFORE_WRITE:
            exchange.time("silence", quiet)
            self._by_hand = False
            self._begin(exchange)
            if exchange.writes is not False:
                self._forget()
            else:
                self._utterance = None
                self._just_ended = Utterance(None, utterance.recognitions, answered=utterance.heard.text)

    async def _consider(self, latest: SpeechFrame) -> None:
        """Once all that was said has been recognised, either starts on a reply or finds that it was no turn."""
        if not (utterance := self._utterance) or not self._is_last_word(latest):
            return
        heard = utterance.heard
        call, patience, murmur = self._session.call, AFTER_MUMBLE, heard.kind == "mumble"
        if heard.kind == "words":
            ending = self._ending
            if ending and self._listener.quiet >= TOO_LATE_TO_ASK:
                ending = _unlikely
            patience, murmur = await self._session.run(
                lambda: (call.patience(heard.text, ending), call.is_backchannel(heard.text))
            )
            if not self._is_last_word(latest):
                return
        talking = not self._latest.nearly_done
        if not utterance.retracted and (
            heard.kind == "noise" or heard.text == utterance.answered or (murmur and talking)
        ):
            utterance.patience = BEFORE_RESUMING
            return
        if utterance.answered is not None and not utterance.retracted:
            utterance.retracted = True
            self._session.post(call.retract)
        utterance.patience = patience
        utterance.exchange = exchange = Exchange(self._session, caller_stopped=utterance.last_voice)
        exchange.time("recognition", latest.seconds)
        turn = replace(heard, whole=heard.whole and not self._lost).as_turn(utterance.after_reply)
        await self._hold()
        await self.push_frame(TurnFrame(exchange, turn))

    def _is_last_word(self, frame: SpeechFrame) -> bool:
        return self._utterance is not None and self._utterance.recognitions.get(self._listener.stretches[-1]) is frame

    async def _enter(self, turn: Turn) -> None:
        """A turn whose end needs no confirming. Speech that it cuts into is lost."""
        if not self._greeted or sum(exchange.reply is None for exchange in self._exchanges) == MOST_UNANSWERED:
            return
        whole = not self._lost and not (self._utterance and any(part.peak >= SURE for part in self._listener.stretches))
        turn = replace(turn, after_reply=self._latest.heard_out, whole=whole)
        hold, exchange = HoldFrame(self._latest), Exchange(self._session)
        self._withdraw()
        self._by_hand = turn.kind == "typed"
        self._begin(exchange)
        self._forget()
        await self.push_frame(hold)
        await self.push_frame(TurnFrame(exchange, turn))

    async def _hold(self) -> None:
        if not self._holding and not self._latest.nearly_done:
            self._holding = True
            await self.push_frame(HoldFrame(self._latest))

    def _begin(self, exchange: Exchange) -> None:
        self._exchanges.append(exchange.confirm())
        self._holding = self._lost = False
        self._unanswered = 0

    def _withdraw(self) -> None:
        if self._utterance:
            if self._utterance.exchange:
                self._utterance.exchange.confirm(ended=False)
            self._utterance.exchange = self._utterance.patience = None

    def _forget(self) -> None:
        self._utterance = self._just_ended = None
        self._listener.take()

    async def _watch_line(self) -> None:
        """Audio that stops arriving must not leave a turn open. Nor is it silence: it may have held a "but"."""
        while True:
            await asyncio.sleep(0.1)
            self._stalled += 0.1
            if self._utterance and self._stalled > LINE_STALLED:
                if not self._lost:
                    self._lost = True
                    self._withdraw()
                    self._utterance.recognitions.pop(self._listener.stretches[-1], None)
                await self._listen(silence(0.1))


def _unlikely(_: str) -> float:
    return 0.0
