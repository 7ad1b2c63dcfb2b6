"""How often a caller who pauses in mid-sentence is cut off."""

import asyncio
import random
from itertools import cycle

import numpy as np
from rapidfuzz.fuzz import ratio
from rapidfuzz.utils import default_process

from evals.bench import Report
from evals.bench.common import demo_server, print_target
from evals.bench.timed_calls import CALLERS, IMPATIENT_AFTER, Line, Timed, speak, written_calls
from evals.speakers import spoken
from evals.web_caller import dial
from models.audio import silence
from pipeline.terminal import print_line

SHORTEST, LONGEST = 0.2, 0.6
"""Seconds."""
MOST_CUT_OFF = 0.05


def measure(every: int) -> Report:
    """Each sentence is said twice and broken at random, also where its first part could be a whole turn."""
    draw, calls = random.Random(0), []
    for call, voice, phone in zip(2 * written_calls()[::every], cycle(CALLERS), cycle((False, True))):
        turns = []
        for words in (words for turn in call["turns"] if len(words := turn["say"].split()) >= 4):
            place = draw.randrange(2, len(words))
            first, rest = " ".join(words[:place]).rstrip(",") + ",", " ".join(words[place:])
            pause = silence(draw.uniform(SHORTEST, LONGEST))
            samples = np.concatenate([spoken(first, voice, phone=phone), pause, spoken(rest, voice, phone=phone)])
            turns.append((first, rest, Line("paused", samples)))
        calls.append(turns)
    with demo_server() as server:
        results = [timed for turns in calls for timed in asyncio.run(_call(server.url, [turn[2] for turn in turns]))]
    parts = [turn[:2] for turns in calls for turn in turns]
    return {
        "turns": len(results),
        "cut_off": sum(timed.cut_off for timed in results),
        "answered_in_part": sum(_in_part(timed.heard, *part) for timed, part in zip(results, parts, strict=True)),
    }


async def _call(url: str, lines: list[Line]) -> list[Timed]:
    results = []
    async with dial(url) as caller:
        await caller.until(caller.is_greeted)
        for line in lines:
            await asyncio.sleep(IMPATIENT_AFTER)
            results.append(await speak(caller, line))
    return results


def _in_part(heard: str, first: str, rest: str) -> bool:
    """Whether the last answer was to words nearer one part than the whole."""
    near = [ratio(heard, said, processor=default_process) for said in (f"{first} {rest}", first, rest)]
    return near[0] < max(near)


def show(report: Report) -> None:
    share = report["cut_off"] / report["turns"]
    finding = f"{report['cut_off']} of {report['turns']} callers heard an answer begin in their pause: {share:.1%}"
    print_target(finding, f"under {MOST_CUT_OFF:.0%}", share < MOST_CUT_OFF)
    print_line(f"In the end {report['answered_in_part']} were answered on words nearer one part than the whole.")
