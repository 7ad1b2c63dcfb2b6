"""Plays scripted calls into a running server in real time, and times each answer at the caller's end."""

import asyncio
import sys
import time
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise, product
from pathlib import Path

from evals.speakers import VOICES, spoken
from evals.web_caller import FRAME, LINE_RATE, WebCaller, dial
from models.audio import Samples

SCRIPT = Path(__file__).with_name("latency.toml")
LINES = list(product((False, True), VOICES))
"""Whether the line is 8 kHz, and who speaks."""
ANSWERS_WITHIN, LONGEST_BREATH = 15, 0.5
"""Seconds."""


@dataclass(frozen=True)
class Line:
    kind: str
    samples: Samples


@dataclass(frozen=True)
class Script:
    turns: list[Line]
    answers: dict[str, Line]
    """By what the agent asks for. Each is given once, after the turns."""


@dataclass
class Timed:
    line: Line
    kind: str
    answer_ms: float | None
    """From the caller's last sample to the answer's first audible one. None if no answer came."""
    stop_ms: float | None = None
    """Where the caller spoke over the agent: from the caller's first sample to the agent's last."""
    cut_off: bool = False
    """The agent took it for more than one turn."""
    stages: Mapping[str, float] = field(default_factory=dict)


def scripts(rounds: int) -> list[Script]:
    """Each round plays every call, with another voice or line than the round before."""
    calls, made = tomllib.loads(SCRIPT.read_text(encoding="utf-8"))["calls"], []
    for round_, (number, call) in product(range(rounds), enumerate(calls)):
        phone, voice = LINES[(round_ + number) % len(LINES)]
        turns = [Line(turn["kind"], spoken(turn["say"], voice, phone=phone)) for turn in call["turns"]]
        answers = {
            asking: Line("booking", spoken(words, voice, phone=phone))
            for asking, words in call.get("answers", {}).items()
        }
        made.append(Script(turns, answers))
    return made


async def speak(caller: WebCaller, line: Line) -> Timed:
    first, last = caller.microphone.play(line.samples)
    over_agent = bool(caller.sounds) and caller.sounds[-1] > first - 0.1
    try:
        await caller.until(lambda: caller.sounds and caller.sounds[-1] > last, last - first + ANSWERS_WITHIN)
    except TimeoutError:
        return Timed(line, line.kind, None)
    timed = Timed(line, line.kind, 1000 * (min(sound for sound in caller.sounds if sound > last) - last))
    gaps = (before for before, after in pairwise(caller.sounds) if after > first and after - before > LONGEST_BREATH)
    if over_agent and (stopped := next(gaps, last)) > first:
        timed.stop_ms = 1000 * (stopped + FRAME / LINE_RATE - first)
    return timed


async def call_onrecord(url: str, script: Script) -> list[Timed]:
    """Like a caller in a hurry, it speaks over long answers. It always hears a question out."""
    results: list[Timed] = []
    turns, answers = list(script.turns), dict(script.answers)
    async with dial(url) as caller:
        await caller.until(lambda: caller.sounds)
        while True:
            latest = caller.replies()[-1]
            line = turns.pop(0) if turns else answers.pop(latest["asking"], None)
            if line is None:
                return results
            if latest["asking"]:
                await caller.hear_out(latest["reply"])
            else:
                await asyncio.sleep(1.5)
            results.append(timed := await speak(caller, line))
            if timed.answer_ms is not None:
                await asyncio.sleep(0.3)
                reply = caller.replies()[-1]
                timed.kind = "write" if reply["action"] == "done" else line.kind
                timed.cut_off = reply["reply"] > latest["reply"] + 1
                timed.stages = next((s["timings"] for s in caller.sentences(reply["reply"], "speaking")), {})
                print(f"{timed.answer_ms:6.0f} ms  {reply['action']:16}  {reply['heard']}", file=sys.stderr)


async def call_baseline(url: str, lines: list[Line]) -> list[Timed]:
    """The baseline sends no messages, so its answer is over when it has been quiet for a while."""
    results = []
    async with dial(url) as caller:
        await caller.until(lambda: caller.sounds)
        for line in lines:
            await caller.until(lambda: time.perf_counter() - caller.sounds[-1] > 1.5)
            results.append(await speak(caller, line))
    return results
