"""Calls without a line: text or a recording in, a `Reply` out, through the same stages as a spoken call."""

import asyncio
import atexit
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import TracebackType
from weakref import WeakKeyDictionary

from pipecat.frames.frames import ErrorFrame, Frame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker

from models.audio import Samples, read_audio
from models.hearing import Hearing
from onrecord.agent import Agent
from onrecord.call import Call
from onrecord.errors import OnRecordError
from onrecord.turn import LONGEST_TURN, Reply, Turn
from pipeline.assembly import reasoning
from pipeline.worker import run, worker_for
from processors.exchange import Exchange
from processors.frames import ReplyFrame, TurnFrame
from processors.session import Session

_hearings: WeakKeyDictionary[Agent, Hearing] = WeakKeyDictionary()


class TextCall:
    """Every method blocks until the reply is in the ledger, and each reply counts as played to its end."""

    def __init__(self, agent: Agent, caller: str | None = None) -> None:
        self._agent = agent
        self.call = Call(agent, channel="text", caller=caller)
        self.greeting = self._latest = self._played(self.call.greet())

    def say(self, text: str) -> Reply:
        if len(text) > LONGEST_TURN:
            raise OnRecordError(f"A turn may have {LONGEST_TURN} characters, and this one has {len(text)}.")
        return self.take(Turn(text.strip(), "typed" if text.strip() else "silence"))

    def hear(self, audio: Path | Samples, hearing: Hearing | None = None) -> Reply:
        """`audio` is a file, or samples at 16 kHz. Noise is no turn: nothing is said and nothing changes."""
        samples = read_audio(audio) if isinstance(audio, Path) else audio
        if not hearing and self._agent not in _hearings:
            _hearings[self._agent] = Hearing(self._agent.settings)
        heard = (hearing or _hearings[self._agent]).hear_clip(samples, self._latest.asking, self._agent.vocabulary())
        if heard.kind == "noise":
            latest = self._latest
            return Reply(latest.number, "", "chat", (), item=latest.item, asking=latest.asking, draft=latest.draft)
        return self.take(heard.as_turn(None))

    def take(self, turn: Turn) -> Reply:
        self._latest = self._played(_stages().answer(self.call, replace(turn, after_reply=self._latest.number)))
        return self._latest

    def interrupt(self, text: str) -> Reply:
        """Speaks over the end of the latest reply, which therefore was not heard out."""
        self.call.played(self._latest.number, len(self._latest.sentences) - 1, "cut")
        self._latest = self._played(_stages().answer(self.call, Turn(text)))
        return self._latest

    def close(self) -> None:
        self.call.close()

    def __enter__(self) -> TextCall:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.close()

    def _played(self, reply: Reply) -> Reply:
        for index, sentence in enumerate(reply.sentences):
            if not sentence.needs_cards:
                self.call.played(reply.number, index, "heard")
        return reply


class _Stages:
    """One running pipeline for all text calls, a turn at a time. The stages keep nothing, so a call costs no more than
    its dialogue state."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = ThreadPoolExecutor(1, "text")
        self._one_turn = asyncio.Lock()
        self._worker: PipelineWorker | None = None
        self._outcomes: asyncio.Queue[Frame] = asyncio.Queue()
        threading.Thread(target=self._loop.run_forever, name="text stages", daemon=True).start()
        atexit.register(lambda: asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result())

    def answer(self, call: Call, turn: Turn) -> Reply:
        return asyncio.run_coroutine_threadsafe(self._answer(call, turn), self._loop).result()

    async def _answer(self, call: Call, turn: Turn) -> Reply:
        async with self._one_turn:
            self._worker = self._worker or self._start()
            await self._worker.queue_frame(TurnFrame(Exchange(Session(call, self._thread)).confirm(), turn))
            outcome = await self._outcomes.get()
        if isinstance(outcome, ErrorFrame):
            raise outcome.exception or RuntimeError(outcome.error)
        assert isinstance(outcome, ReplyFrame)
        return outcome.reply

    def _start(self) -> PipelineWorker:
        worker = worker_for(Pipeline(reasoning()))
        worker.set_reached_downstream_filter((ReplyFrame,))
        for event in ("on_frame_reached_downstream", "on_pipeline_error"):
            worker.add_event_handler(event, lambda _, frame: self._outcomes.put_nowait(frame))
        self._running = asyncio.create_task(run(worker))
        return worker

    async def _stop(self) -> None:
        if self._worker:
            await self._worker.cancel()
            await self._running


_stages = cache(_Stages)
