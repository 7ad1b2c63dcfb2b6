"""A phone line in memory, into the real pipeline. The caller's side runs in real time. The agent's side runs fast until
a test slows it down to speak over it."""

import asyncio
import itertools
import time
from contextlib import asynccontextmanager

import numpy as np
from pipecat.audio.dtmf.types import KeypadEntry
from pipecat.frames.frames import ClientConnectedFrame, InputAudioRawFrame, InputDTMFFrame
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import BaseTransport, TransportParams

from evals.speakers import spoken
from models.audio import RATE, from_pcm, resample, silence, to_pcm
from processors.frames import TypedFrame

PARAMS = TransportParams(audio_in_enabled=True, audio_out_enabled=True, audio_out_end_silence_secs=0)
FRAME = RATE // 50
FAST = 25
SLOTS = (f"On March {day} at {hour}." for day in (12, 13, 14, 19, 20, 21, 26, 27) for hour in ("10 am", "3 pm"))
PHONES = (f"020 7946 0{number}" for number in itertools.count(100))


class Mouthpiece(BaseInputTransport):
    def __init__(self):
        super().__init__(PARAMS)
        self.queued = silence(0)
        self.stalled = False
        self._hiss = np.random.default_rng(0)

    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)
        await self.push_frame(ClientConnectedFrame())
        self._pumping = self.create_task(self._pump())

    async def cleanup(self):
        await self.cancel_task(self._pumping)
        await super().cleanup()

    async def _pump(self):
        start = time.perf_counter()
        for count in itertools.count(1):
            await asyncio.sleep(start + count * FRAME / RATE - time.perf_counter())
            samples, self.queued = self.queued[:FRAME], self.queued[FRAME:]
            if len(samples) or not self.stalled:
                samples = np.pad(samples, (0, FRAME - len(samples))) + self._hiss.normal(0, 0.0003, FRAME)
                await self.push_audio_frame(InputAudioRawFrame(to_pcm(samples), RATE, 1))


class Earpiece(BaseOutputTransport):
    def __init__(self):
        super().__init__(PARAMS)
        self.speed = FAST
        self.works = True
        self.on_sound = None
        self.seconds = 0.0
        self._due = 0.0

    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def write_audio_frame(self, frame):
        if not self.works:
            return False
        seconds, now = frame.num_frames / frame.sample_rate, time.perf_counter()
        self._due = (self._due if now - self._due < 0.1 else now) + seconds / self.speed
        await asyncio.sleep(self._due - now)
        self.seconds += seconds
        if self.on_sound:
            self.on_sound(resample(from_pcm(frame.audio), frame.sample_rate))
        return True


class Line(BaseTransport):
    def __init__(self, agent):
        super().__init__()
        self.agent = agent
        self.mouthpiece, self.earpiece = Mouthpiece(), Earpiece()
        self.hung_up = asyncio.Event()
        self.call = None
        self.phone = next(PHONES)

    def input(self):
        return self.mouthpiece

    def output(self):
        return self.earpiece

    @property
    def exchanges(self):
        return self.agent.ledger.exchanges(self.call)

    @property
    def bookings(self):
        return self.agent.diary.find(self.phone, self.agent.now())

    def playback(self, reply=-1):
        return [sentence.playback for sentence in self.exchanges[reply].sentences]

    async def until(self, condition):
        async with asyncio.timeout(60):
            while not condition():
                assert not self.hung_up.is_set(), "The call ended"
                await asyncio.sleep(0.03)

    async def play(self, *parts):
        """Words to say, seconds to pause or samples to play. Returns when they have all been sent."""
        sounds = [await asyncio.to_thread(_sound, part) for part in parts]
        self.mouthpiece.queued = np.concatenate([self.mouthpiece.queued, *sounds])
        await self.until(lambda: not len(self.mouthpiece.queued))

    async def type(self, text):
        await self.mouthpiece.push_frame(TypedFrame(text))

    async def press(self, keys):
        for key in keys:
            await self.mouthpiece.push_frame(InputDTMFFrame(KeypadEntry(key)))

    async def reply_to(self, turn, *, hear_out=True):
        """Awaits `turn`, and returns the exchange that follows."""
        count = len(self.exchanges)
        await turn
        await self.until(lambda: len(self.exchanges) > count)
        return await self.hear_out() if hear_out else self.exchanges[count]

    async def hear_out(self):
        await self.until(lambda: set(self.playback()) == {"heard"})
        await asyncio.sleep(0.2)
        return self.exchanges[-1]

    async def start_slow_reply(self, turn):
        """Returns once the agent is a little way into its reply, at the speed of speech."""
        self.earpiece.speed, before = 1, self.earpiece.seconds
        exchange = await self.reply_to(turn, hear_out=False)
        await self.until(lambda: self.earpiece.seconds > before + 0.3)
        return exchange

    async def reach(self, asking, *, slowly=False):
        """Types its way into a booking, up to the question `asking`."""
        slot = next(SLOTS)
        answers = {"date": slot, "time": slot, "name": "My name is Ada Lane.", "phone": self.phone}
        exchange = await self.reply_to(self.type("I would like to book a visit to Willow Court."))
        for _ in answers:
            if (asked := exchange.detail["asking"]) == asking:
                break
            if slowly and asked == "phone":
                exchange = await self.start_slow_reply(self.type(answers[asked]))
            else:
                exchange = await self.reply_to(self.type(answers[asked]))
        assert exchange.detail["asking"] == asking
        return exchange


def _sound(part):
    return spoken(part) if isinstance(part, str) else silence(part) if isinstance(part, int | float) else part


@asynccontextmanager
async def phone(switchboard, prepare=lambda line: None, *, greeted=True):
    line, ledger = Line(switchboard.agent), switchboard.agent.ledger
    prepare(line)
    earlier = [call.id for call in ledger.calls(1)]
    answering = asyncio.create_task(switchboard.answer(line, line.hung_up, "test"))
    try:
        await line.until(lambda: [call.id for call in ledger.calls(1)] != earlier or answering.done())
        line.call = ledger.calls(1)[0].id
        await line.until(lambda: line.exchanges)
        if greeted:
            await line.hear_out()
        yield line
    except Exception as error:
        for exchange in line.exchanges:
            error.add_note(f"{exchange.turn}\n    {[(said.text, said.playback) for said in exchange.sentences]}")
        raise
    finally:
        line.hung_up.set()
        await answering
