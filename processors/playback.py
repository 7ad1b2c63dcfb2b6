"""Tells the ledger which sentences were heard, going by the audio that the transport really wrote."""

import time

from pipecat.frames.frames import (
    CancelFrame,
    CancelWorkerFrame,
    EndFrame,
    EndWorkerFrame,
    Frame,
    InterruptionFrame,
    OutputAudioRawFrame,
)
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor

from models.audio import from_pcm, resample
from models.echo import Echo
from onrecord.turn import Playback
from processors.exchange import Exchange
from processors.frames import ClipFrame, HangUpFrame, ProgressFrame, PutThroughFrame, ReplyEndFrame


class PlaybackLedger(FrameProcessor):
    """Stands after the transport, which passes audio on only once it is written. It has no queue of its own, from which
    an interruption could drop a receipt."""

    def __init__(self, echo: Echo) -> None:
        super().__init__(enable_direct_mode=True)
        self._echo = echo
        self._playing: ClipFrame | None = None
        self._written = 0.0

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, OutputAudioRawFrame):
            self._echo.send(resample(from_pcm(frame.audio), frame.sample_rate))
            await self._count(frame.num_frames / frame.sample_rate)
            return
        if isinstance(frame, ClipFrame | ReplyEndFrame | InterruptionFrame | EndFrame | CancelFrame):
            await self._settle("cut")
        if isinstance(frame, ClipFrame):
            self._playing, self._written = frame, 0.0
        elif isinstance(frame, ReplyEndFrame):
            await self._finish(frame.exchange)
        elif isinstance(frame, HangUpFrame):
            await self.push_frame(CancelWorkerFrame(), FrameDirection.UPSTREAM)
        else:
            await self.push_frame(frame, direction)

    async def _count(self, seconds: float) -> None:
        if not (playing := self._playing):
            return
        exchange, clip, first = playing.exchange, playing.clip, not self._written
        self._written += seconds
        clip.played = playing.start + self._written
        if first and clip.index is not None:
            if "first_audio_ms" not in exchange.timings:
                exchange.time("first_audio", time.perf_counter() - exchange.caller_stopped - seconds)
            await self.push_frame(ProgressFrame(exchange, clip, "speaking"), FrameDirection.UPSTREAM)
        if clip.played >= clip.seconds:
            clip.samples = None
            await self._settle("heard")

    async def _settle(self, playback: Playback) -> None:
        playing, self._playing = self._playing, None
        if not playing or not self._written:
            return
        session, clip = playing.exchange.session, playing.clip
        clip.playback = playback
        if clip.index is None:
            session.note("aside", text=clip.sentence.text, source=str(clip.sentence.source), playback=playback)
        elif reply := playing.exchange.reply:
            session.post(session.call.played, reply.number, clip.index, playback)
            await self.push_frame(ProgressFrame(playing.exchange, clip, playback), FrameDirection.UPSTREAM)

    async def _finish(self, exchange: Exchange) -> None:
        exchange.finished = all(clip.playback == "heard" for clip in exchange.clips or ())
        if exchange.reply and exchange.reply.ends_call:
            await self.push_frame(EndWorkerFrame(), FrameDirection.UPSTREAM)
        elif exchange.finished and exchange.reply and exchange.reply.transfer:
            await self.push_frame(PutThroughFrame(exchange, exchange.reply.transfer), FrameDirection.UPSTREAM)
