"""Speaks a reply, sentence by sentence."""

import asyncio
import math
from contextlib import nullcontext

import numpy as np
from pipecat.frames.frames import Frame, InterruptionFrame, TTSAudioRawFrame, TTSStoppedFrame
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor

from models.audio import Samples, resample, to_pcm
from models.recordings import Recordings
from models.voice import VOICE_RATE
from onrecord.sentence import Sentence
from onrecord.turn import Reply
from processors.exchange import Clip, Exchange
from processors.frames import AsideFrame, ClipFrame, HangUpFrame, HoldFrame, PreviewFrame, ReplyEndFrame, ReplyFrame
from processors.session import STUCK, off_loop

# All in seconds.
CHUNK = 0.04
"""The transport holds back audio that does not fill a chunk."""
BETWEEN_SENTENCES = 0.28
AFTER_REPLY = 0.08
"""Allows for the way to the caller's ear, so that a yes which overlaps the last word is not taken to follow it."""
REWIND = 1.0
AHEAD = 6.0
"""With this much waiting to be played, the next sentence is not made yet. The caller may never hear it."""


class Voice(FrameProcessor):
    """Takes `Sentence`s and nothing else. Pipecat's speech services would say any text that reached them."""

    def __init__(self, recordings: Recordings) -> None:
        super().__init__()
        self._recordings = recordings
        self._current: ReplyFrame | None = None
        self._held: Exchange | None = None
        self._speaking: asyncio.Task[None] | None = None
        self._early: tuple[tuple[str, float], asyncio.Task[Samples]] | None = None
        self._changing = asyncio.Lock()

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        match frame:
            case PreviewFrame(reply=Reply(sentences=[first, *_])) if not frame.exchange.withdrawn:
                self._synthesise(first, frame.reply.pace)
            case ReplyFrame():
                frame.exchange.clips = [Clip(*numbered) for numbered in enumerate(frame.reply.sentences)]
                async with self._changing:
                    await self._stop()
                    self._current = frame
                    self._start()
            case AsideFrame():
                async with self._changing:
                    await self._say_aside(frame)
            case HoldFrame():
                async with self._changing:
                    self._held = frame.exchange if frame.held else None
                    if self._current and self._current.exchange is frame.exchange:
                        await self._stop()
                        self._start()
            case _:
                await self.push_frame(frame, direction)

    async def cleanup(self) -> None:
        for task in (self._speaking, self._early and self._early[1]):
            if task:
                await self.cancel_task(task)
        await super().cleanup()  # type: ignore[no-untyped-call]

    def _start(self) -> None:
        if self._current and self._current.exchange is not self._held and not self._current.exchange.finished:
            self._speaking = self.create_task(self._speak(self._current.exchange, self._current.reply.pace))

    async def _stop(self) -> None:
        if self._speaking and self._current and not self._current.exchange.finished:
            await self.cancel_task(self._speaking)
            # Downstream only: the stages above are already at work on the turn that interrupts.
            await self.push_frame(InterruptionFrame())
        self._speaking = None

    def _synthesise(self, sentence: Sentence, pace: float) -> asyncio.Task[Samples]:
        """The latest result is kept, so a sentence begun for a preview is ready for the reply."""

        def render() -> Samples:
            return resample(
                self._recordings.say(sentence, pace), VOICE_RATE, self.processor_setup.audio_out_sample_rate
            )

        if not self._early or self._early[0] != (sentence.speech, pace):
            self._early = (sentence.speech, pace), asyncio.create_task(off_loop(render))
        return self._early[1]

    async def _sound_of(self, sentence: Sentence, pace: float) -> Samples | None:
        """None if the voice has failed, which ends the call."""
        try:
            return await asyncio.wait_for(asyncio.shield(self._synthesise(sentence, pace)), STUCK)
        except Exception as error:
            await self.push_error("A sentence could not be synthesised", error)
            return None

    async def _say_aside(self, aside: AsideFrame) -> None:
        samples = await self._sound_of(aside.sentence, 1.0)
        if samples is not None and not aside.exchange.reply:
            await self._play(aside.exchange, Clip(None, aside.sentence), samples, BETWEEN_SENTENCES)
        if aside.ends_call:
            await self.push_frame(HangUpFrame())

    async def _speak(self, exchange: Exchange, pace: float) -> None:
        clips = exchange.clips or []
        for clip in [clip for clip in clips if clip.playback != "heard"]:
            if clip.sentence.needs_cards and not await exchange.shows_cards():
                clips.remove(clip)
                continue
            if clip.samples is None:
                while sum(made.seconds - made.played for made in clips if made.samples is not None) > AHEAD:
                    await asyncio.sleep(0.1)
                with exchange.timing("voice") if clip is clips[0] else nullcontext():
                    clip.samples = await self._sound_of(clip.sentence, pace)
            if clip.samples is None:
                return
            await self._play(exchange, clip, clip.samples, AFTER_REPLY if clip is clips[-1] else BETWEEN_SENTENCES)
        await self.push_frame(TTSStoppedFrame())
        await self.push_frame(ReplyEndFrame(exchange))

    async def _play(self, exchange: Exchange, clip: Clip, samples: Samples, pause: float) -> None:
        rate = self.processor_setup.audio_out_sample_rate
        clip.seconds, chunk = len(samples) / rate, round(CHUNK * rate)
        start = _resume_from(samples[: round(clip.played * rate)], rate)
        size = math.ceil((len(samples) - start + pause * rate) / chunk) * chunk
        await self.push_frame(ClipFrame(exchange, clip, start / rate))
        await self.push_frame(TTSAudioRawFrame(to_pcm(samples[start:]).ljust(2 * size, b"\0"), rate, 1))


def _resume_from(played: Samples, rate: int) -> int:
    """A gap between words shortly before the cut. Starting the sentence again, a caller who murmurs all the way
    through it would never hear its end."""
    first = len(played) - round(REWIND * rate)
    if first < rate // 2:
        return 0
    steps = played[first : first + round(0.6 * rate)].reshape(30, -1)
    return first + int(np.square(steps).sum(axis=1).argmin()) * steps.shape[1]
