"""Records a call, if the owner has turned that on: the caller on the left channel and the agent on the right."""

import logging
import time

import numpy as np
import soundfile
import soxr
from pipecat.frames.frames import Frame, InputAudioRawFrame, OutputAudioRawFrame
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor

from models.audio import RATE, Samples, from_pcm, silence
from onrecord.dialogue.courtesies import RECORDING_NOTICE
from onrecord.store.folder import recording_file
from processors.frames import ProgressFrame
from processors.session import Session

log = logging.getLogger(__name__)

GAP = RATE // 4
"""A side that falls this many samples behind the clock has paused. Less is the network's jitter."""


class Recording:
    """Keeps nothing until the caller has heard, to its end, that the call is recorded."""

    def __init__(self, session: Session) -> None:
        self._session, self._on = session, session.call.agent.settings.record_audio
        self._started: float | None = None
        self._unwritten, self._written = [silence(0), silence(0)], 0
        self._resamplers: dict[tuple[int, int], soxr.ResampleStream] = {}
        self._file: soundfile.SoundFile | None = None

    def tap(self, side: type[InputAudioRawFrame | OutputAudioRawFrame]) -> list[FrameProcessor]:
        return [_Tap(self, side)] if self._on else []

    def start(self) -> None:
        if self._on and self._started is None:
            self._started = time.monotonic()
            self._session.post(self._open)

    def add(self, frame: InputAudioRawFrame | OutputAudioRawFrame) -> None:
        if self._started is None:
            return
        side = int(isinstance(frame, OutputAudioRawFrame))
        if (key := (side, frame.sample_rate)) not in self._resamplers:
            self._resamplers[key] = soxr.ResampleStream(frame.sample_rate, RATE, 1, quality="LQ")
        samples = self._resamplers[key].resample_chunk(from_pcm(frame.audio))
        due = round((time.monotonic() - self._started) * RATE) - self._written - len(samples)
        paused = due - len(self._unwritten[side])
        self._unwritten[side] = np.concatenate(
            [self._unwritten[side], silence(paused / RATE * (paused > GAP)), samples]
        )
        if due > 2 * RATE:
            self._flush(due - RATE)

    def stop(self) -> None:
        if self._started is not None:
            self._flush(max(map(len, self._unwritten)))
            self._session.post(self._close)
        self._on, self._started = False, None

    def _flush(self, count: int) -> None:
        block = np.stack([np.pad(side[:count], (0, count - len(side[:count]))) for side in self._unwritten], axis=1)
        self._unwritten, self._written = [side[count:] for side in self._unwritten], self._written + count
        self._session.post(self._write, block)

    # These run on the call's own thread, in order.

    def _open(self) -> None:
        call = self._session.call
        path = recording_file(call.agent.settings, call.id)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        path.touch(mode=0o600)
        self._file = soundfile.SoundFile(path, "w", RATE, 2, "PCM_16")
        call.note("recording_started", {})

    def _write(self, block: Samples) -> None:
        try:
            if self._file is not None:
                self._file.write(block.clip(-1, 1))
        except soundfile.SoundFileError, AssertionError:  # On a full disk soundfile asserts that all was written.
            log.error("Call %s: the recording stops here. Is the disk full?", self._session.call.id)
            self._close()

    def _close(self) -> None:
        file, self._file = self._file, None
        if file is not None:
            file.close()


class _Tap(FrameProcessor):
    """Has no queue of its own, so it delays nothing and an interruption drops nothing."""

    def __init__(self, recording: Recording, side: type[InputAudioRawFrame | OutputAudioRawFrame]) -> None:
        super().__init__(enable_direct_mode=True)
        self._recording, self._side = recording, side

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, self._side):
            self._recording.add(frame)
        elif isinstance(frame, ProgressFrame) and (frame.state, frame.clip.sentence.source) == (
            "heard",
            RECORDING_NOTICE,
        ):
            self._recording.start()
        await self.push_frame(frame, direction)

    async def cleanup(self) -> None:
        self._recording.stop()
        await super().cleanup()  # type: ignore[no-untyped-call]
