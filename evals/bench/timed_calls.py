"""Plays scripted calls into a running server in real time, and times each answer at the caller's end."""

import asyncio
import time
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import cycle, pairwise
from pathlib import Path
from typing import Any

from evals.bench.common import progress
from evals.speakers import VOICES, spoken
from evals.web_caller import WebCaller, dial
from models.audio import RATE, Samples
from pipeline.opus import FRAME

CALLERS = (*VOICES, "en_US-kristin-medium", "en_US-norman-medium", "en_US-bryce-medium")
# In seconds.
ANSWERS_WITHIN, LONGEST_BREATH, IMPATIENT_AFTER = 15, 0.45, 1.5
MESSAGE_LAG = 0.1
"""How much later than a sentence's first sound its message may come."""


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
    answer_ms: float | None = None
    """From the caller's last sample to the answer's first audible one. None if no answer came."""
    stop_ms: float | None = None
    """Where the caller spoke over the agent: from the caller's first sample to the agent's last."""
    cut_off: bool = False
    """An answer was heard before the caller had finished."""
    heard: str = ""
    stages: Mapping[str, float] = field(default_factory=dict)


def written_calls() -> list[dict[str, Any]]:
    return list(tomllib.loads(Path(__file__).with_name("calls.toml").read_text(encoding="utf-8"))["calls"])


def scripts() -> list[Script]:
    """The voices take turns, and every other call is at 8 kHz."""
    made = []
    for call, voice, phone in zip(written_calls(), cycle(CALLERS), cycle((False, True))):
        turns = [Line(turn["kind"], spoken(turn["say"], voice, phone=phone)) for turn in call["turns"]]
        answers = {
            asking: Line("yes_no" if asking == "confirm" else "booking", spoken(words, voice, phone=phone))
            for asking, words in call.get("answers", {}).items()
        }
        made.append(Script(turns, answers))
    return made


async def speak(caller: WebCaller, line: Line) -> Timed:
    """The answer is the first sound of a reply's own sentence: not a holding phrase, nor the last reply's end."""
    timed, before = Timed(line, line.kind), caller.replies()[-1]["reply"]
    first, last = caller.microphone.play(line.samples)

    def begun() -> list[dict[str, Any]]:
        return [m for m in caller.messages if m["reply"] > before and m.get("state") == "speaking"]

    try:
        await caller.until(lambda: begun() and begun()[-1]["at"] > last, last - first + ANSWERS_WITHIN)
        sentence = begun()[-1]
        since = max(last, sentence["at"] - MESSAGE_LAG)
        await caller.until(lambda: caller.sounds[-1] > since, ANSWERS_WITHIN)
    except TimeoutError:
        heard = [reply["heard"] for reply in caller.replies() if reply["reply"] > before]
        progress(f"Unanswered: {len(line.samples) / RATE:.2f} s of speech ({line.kind}), heard as {heard or 'no turn'}")
        return timed
    reply = next(reply for reply in caller.replies() if reply["reply"] == sentence["reply"])
    timed.answer_ms = 1000 * (next(sound for sound in caller.sounds if sound > since) - last)
    timed.kind = "write" if reply["action"] == "done" else line.kind
    timed.heard, timed.stages = reply["heard"], sentence["timings"]
    timed.cut_off = any(begun()[0]["at"] < sound < last for sound in caller.sounds)
    if any(first - 0.1 < sound <= first for sound in caller.sounds):
        gaps = (end for end, start in pairwise(caller.sounds) if start > first and start - end > LONGEST_BREATH)
        timed.stop_ms = 1000 * max(0, next(gaps, last) + FRAME - first)
    remarks = " (cut off)" * timed.cut_off + (f" (gave way in {timed.stop_ms:.0f} ms)" if timed.stop_ms else "")
    progress(f"{timed.answer_ms:6.0f} ms  {reply['action']:16}  {timed.heard}{remarks}")
    return timed


async def play_script(caller: WebCaller, script: Script, every_seconds: float | None = None) -> list[Timed]:
    """Like a caller in a hurry, it speaks over long answers, but hears a question out. It may keep a set pace."""
    results: list[Timed] = []
    turns, answers = list(script.turns), dict(script.answers)
    await caller.until(caller.is_greeted)
    due = time.perf_counter() + IMPATIENT_AFTER
    while True:
        latest = caller.replies()[-1]
        line = turns.pop(0) if turns else answers.pop(latest["asking"], None)
        if line is None:
            return results
        if latest["asking"] == "confirm" or (not every_seconds and (latest["asking"] or line.kind == "yes_no")):
            try:
                await caller.hear_out(latest["reply"])
            except TimeoutError:
                progress(f"A question was never finished. The line is {caller.channel.readyState}.")
                return [*results, Timed(line, line.kind)]
        else:
            await asyncio.sleep(due - time.perf_counter())
        started = time.perf_counter()
        results.append(await speak(caller, line))
        due = max(time.perf_counter() + IMPATIENT_AFTER, started + (every_seconds or 0))


async def call_onrecord(url: str, script: Script) -> list[Timed]:
    async with dial(url) as caller:
        return await play_script(caller, script)


async def call_stock(url: str, lines: list[Line]) -> list[Timed]:
    """The baseline sends no messages, so its answer is the first sound after a turn. A line that might be over before
    it had given way is kept until it is quiet."""
    results = []
    async with dial(url) as caller:
        await caller.until(lambda: caller.sounds)
        for line in lines:
            await asyncio.sleep(IMPATIENT_AFTER)
            if len(line.samples) < 1.5 * RATE:
                await caller.until(lambda: time.perf_counter() - caller.sounds[-1] > IMPATIENT_AFTER)
            results.append(Timed(line, line.kind, await _next_sound(caller, line)))
            progress(f"{results[-1].answer_ms or 0:6.0f} ms")
    return results


async def _next_sound(caller: WebCaller, line: Line) -> float | None:
    first, last = caller.microphone.play(line.samples)
    try:
        await caller.until(lambda: caller.sounds[-1] > last, last - first + ANSWERS_WITHIN)
    except TimeoutError:
        return None
    return 1000 * (next(sound for sound in caller.sounds if sound > last) - last)
