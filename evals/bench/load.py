"""Eight callers at once, each taking a turn every ten seconds."""

import asyncio
import gc
from collections.abc import Iterator
from itertools import pairwise

import psutil

from evals.bench import Report
from evals.bench.answers import summarise
from evals.bench.common import AT_ONCE, demo_server, megabytes, print_spreads, print_target
from evals.bench.timed_calls import Script, Timed, play_script, scripts
from evals.web_caller import WebCaller, dial
from pipeline.terminal import print_line
from processors.voice import BETWEEN_SENTENCES, CHUNK

EVERY_SECONDS, TURNS_EACH = 10, 16
AUDIBLE_GAP = 0.1
"""Seconds. A browser's playout buffer hides less."""


def measure(every: int) -> Report:
    played = scripts()
    with demo_server() as server:
        # The callers' own collections would be taken for gaps.
        gc.disable()
        stolen = _stolen()
        try:
            results, delays = asyncio.run(_callers(server.url, played, -(-TURNS_EACH // every)))
        finally:
            gc.enable()
        memory, stolen = megabytes(server), _stolen() - stolen
    return summarise(results) | {
        "calls_at_once": AT_ONCE,
        "sentences": len(delays),
        "gaps": sum(delay > AUDIBLE_GAP for delay in delays),
        "longest_gap_ms": round(1000 * max(delays, default=0)),
        "stolen_ms": round(1000 * stolen),
        "memory_mb": memory,
    }


def _stolen() -> float:
    """Seconds for which a virtual machine's host has kept its cores from it. Only Linux tells."""
    return float(getattr(psutil.cpu_times(), "steal", 0))


async def _callers(url: str, played: list[Script], turns: int) -> tuple[list[Timed], list[float]]:
    results: list[Timed] = []
    delays: list[float] = []

    async def keep_calling(number: int) -> None:
        await asyncio.sleep(EVERY_SECONDS * number / AT_ONCE)
        left = turns
        while left > 0:
            script = played[number % len(played)]
            script = script if left > len(script.turns) else Script(script.turns[:left], {})
            async with dial(url) as caller:
                results.extend(timed := await play_script(caller, script, EVERY_SECONDS))
                await asyncio.sleep(EVERY_SECONDS / 2)
                delays.extend(_delays(caller))
            left, number = left - len(timed), number + AT_ONCE

    await asyncio.gather(*map(keep_calling, range(AT_ONCE)))
    return results, delays


def _delays(caller: WebCaller) -> Iterator[float]:
    """For each sentence that was played whole: the silence added within it or before it, or its latest packet."""
    events = [message for message in caller.messages if message["type"] == "sentence"]
    for before, (start, end) in zip([None, *events], pairwise(events), strict=False):
        if (start["state"], end["state"]) != ("speaking", "heard") or start["index"] != end["index"]:
            continue
        same_reply = before if before and before["reply"] == start["reply"] else None
        if same_reply and same_reply["state"] == "cut":
            continue
        added = end["at"] - start["at"] - (end["seconds"] - CHUNK)
        if same_reply:
            added += start["at"] - same_reply["at"] - (BETWEEN_SENTENCES + CHUNK)
        late = [lag for at, lag in caller.lags if start["at"] <= at <= end["at"]]
        yield max(added, max(late, default=0) - min(late, default=0))


def show(report: Report) -> None:
    print_spreads(f"{AT_ONCE} calls at once, ms", {"all but writes": report} | report["kinds"])
    print_spreads("At the server, ms", report["stages"])
    print_line(f"Unanswered: {report['unanswered']}. Memory afterwards: {report['memory_mb']} MB.")
    print_line("The target for p90 is stock Pipecat's with a single call, which `onrecord bench` measures.")
    gaps = (
        f"{report['gaps']} gaps in {report['sentences']} sentences; the longest delay was {report['longest_gap_ms']} ms"
    )
    print_target(gaps, f"none over {AUDIBLE_GAP * 1000:.0f} ms", not report["gaps"])
    if report["stolen_ms"]:
        print_line(f"This virtual machine's host withheld its cores for {report['stolen_ms']} ms in all.")
