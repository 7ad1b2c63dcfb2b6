"""The benchmark's baseline: Pipecat's own Whisper and Piper services and default turn taking, on the same models and
transport, with a language model that answers from the same retrieval."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryDirectory

import pipeline  # noqa: F401  (quietens Pipecat before it loads)

# isort: split
import typer
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames.frames import (
    ClientConnectedFrame,
    Frame,
    LLMContextFrame,
    LLMFullResponseEndFrame,
    LLMFullResponseStartFrame,
    LLMTextFrame,
    TTSSpeakFrame,
)
from pipecat.pipeline.pipeline import Pipeline
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.services.piper.tts import PiperTTSService
from pipecat.services.whisper.stt import WhisperSTTService
from pipecat.transports.base_transport import BaseTransport

from evals.harness.stage import isolated
from evals.prompt_only import PromptOnly
from models.loading import load_agent
from models.voice import voice_file
from models.whisper_files import whisper_folder
from onrecord.config import demo_folder, load_settings
from onrecord.settings import Settings
from onrecord.transfer import Operator
from pipeline.lines import Lines
from pipeline.listening import listen
from pipeline.server import serve_calls

# One thread, because a llama.cpp context has no locks and a cancelled step still runs to its end.
_MODEL_THREAD = ThreadPoolExecutor(1)


class Answerer(FrameProcessor):
    """Streams the model's reply to the latest turn. Leaving out the history only makes it quicker."""

    def __init__(self, model: PromptOnly) -> None:
        super().__init__()
        self._model = model

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, LLMContextFrame):
            latest = frame.context.messages[-1]
            await self._answer(str(latest.get("content")) if isinstance(latest, dict) else "")
        elif isinstance(frame, ClientConnectedFrame):
            await self.push_frame(TTSSpeakFrame("Hello, how can I help?"))
        else:
            await self.push_frame(frame, direction)

    async def _answer(self, question: str) -> None:
        loop = asyncio.get_running_loop()
        await self.push_frame(LLMFullResponseStartFrame())
        context = await loop.run_in_executor(_MODEL_THREAD, self._model.context, question, True)
        pieces = self._model.stream(question, context)
        while (piece := await loop.run_in_executor(_MODEL_THREAD, next, pieces, None)) is not None:
            await self.push_frame(LLMTextFrame(piece))
        await self.push_frame(LLMFullResponseEndFrame())


class StockLines(Lines):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, capacity=2)
        self._model = PromptOnly(load_agent(settings))

    async def answer(
        self,
        transport: BaseTransport,
        hung_up: asyncio.Event,
        channel: str,
        page: bool = False,
        caller: str | None = None,
        operator: Operator | None = None,
    ) -> None:
        await self.carry(await asyncio.to_thread(self._assemble, transport), hung_up, longest_idle=None)

    def _assemble(self, transport: BaseTransport) -> Pipeline:
        whisper, voice = whisper_folder(self.settings.models.recogniser), voice_file(self.settings.models.voice)
        turns = LLMContextAggregatorPair(
            LLMContext(), user_params=LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer())
        )
        return Pipeline(
            [
                transport.input(),
                WhisperSTTService(
                    device="cpu", compute_type="int8", settings=WhisperSTTService.Settings(model=str(whisper))
                ),
                turns.user(),
                Answerer(self._model),
                PiperTTSService(download_dir=voice.parent, settings=PiperTTSService.Settings(voice=voice.stem)),
                transport.output(),
                turns.assistant(),
            ]
        )


def main(port: int = 0) -> None:
    with listen("127.0.0.1", port) as listener, TemporaryDirectory() as data:
        serve_calls(StockLines(isolated(load_settings(demo_folder()), data)), listener, "127.0.0.1")


if __name__ == "__main__":
    typer.run(main)
