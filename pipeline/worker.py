"""Runs a pipeline, without those of Pipecat's defaults that do not suit this product."""

import logging
from typing import TYPE_CHECKING

from loguru import logger
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.workers.runner import WorkerRunner

from processors.frames import ReplyFrame

if TYPE_CHECKING:
    from loguru import Message

ROUTINE = ("video_input_track", "screen_video_input_track", "read_audio_frame", "on_message")
"""These warn of every call that has no video, of every hang-up, and of messages that `WebCall` reports itself."""


def worker_for(pipeline: Pipeline, longest_idle: float | None = None) -> PipelineWorker:
    """The worker stops after `longest_idle` seconds without a reply."""
    return PipelineWorker(
        pipeline,
        # RTVI would let any page inject text, audio and function results.
        enable_rtvi=False,
        enable_turn_tracking=False,
        idle_timeout_secs=longest_idle,
        idle_timeout_frames=(ReplyFrame,),
    )


async def run(worker: PipelineWorker) -> None:
    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await runner.run()


def _forward(message: Message) -> None:
    record = message.record
    if record["function"] in ROUTINE:
        return
    # Its place is kept, because that is all that `pipeline.logs` writes of a library's message.
    passed_on = logging.getLogger(record["name"])
    place, level = (record["file"].path, record["line"]), record["level"].no
    passed_on.handle(
        passed_on.makeRecord(passed_on.name, level, *place, record["message"], (), None, record["function"])
    )


logger.remove()
logger.add(_forward, level="WARNING")
