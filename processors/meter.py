"""Counts turns and times their stages, for /metrics. No label ever holds anything that a caller said."""

from pipecat.frames.frames import Frame
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from prometheus_client import Counter, Histogram

from processors.exchange import Exchange
from processors.frames import ProgressFrame, ReplyFrame

TURNS = Counter("onrecord_turns", "Replies to a caller, by what they did.", ["action"])
STAGES = Histogram(
    "onrecord_stage_seconds",
    "Time in each stage of a turn. first_audio runs from the caller's last word to the reply's first sound.",
    ["stage"],
    buckets=(0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1, 1.5, 2, 3, 5, 10),
)


class Meter(FrameProcessor):
    """Stands just before the voice, where replies go down and word of their playback comes up."""

    def __init__(self) -> None:
        super().__init__(enable_direct_mode=True)
        self._untimed: Exchange | None = None

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, ReplyFrame) and frame.reply.number:
            TURNS.labels(frame.reply.action).inc()
            self._untimed = frame.exchange
        elif isinstance(frame, ProgressFrame) and frame.exchange is self._untimed:
            self._untimed = None
            for stage, milliseconds in frame.exchange.timings.items():
                STAGES.labels(stage.removesuffix("_ms")).observe(milliseconds / 1000)
        await self.push_frame(frame, direction)
