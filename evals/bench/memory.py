"""The server's resident memory: idle, for each call in progress, and over a thousand calls."""

import asyncio
from collections.abc import Iterator
from contextlib import AsyncExitStack
from itertools import cycle, islice

from evals.bench import Report
from evals.bench.common import AT_ONCE, demo_server, megabytes, print_target, progress
from evals.bench.timed_calls import Line, scripts, speak
from evals.serving import Server
from evals.web_caller import dial
from models.audio import RATE
from pipeline.terminal import print_line

CALLS, ROUNDS = 1000, 10
MOST_MB, MOST_MB_A_CALL, MOST_GROWTH_MB = 1500, 40, 20


def measure(every: int) -> Report:
    lines = cycle([line for script in scripts() for line in script.turns if len(line.samples) < 2 * RATE])
    with demo_server() as server:
        return asyncio.run(_measure(server, lines, -(-CALLS // ROUNDS // every)))


async def _measure(server: Server, lines: Iterator[Line], each_round: int) -> Report:
    """Each call has one spoken turn, and hangs up during the answer."""
    idle, after, peak, unanswered = megabytes(server), [], 0, 0

    async def keep_calling(turns: Iterator[Line]) -> None:
        nonlocal peak, unanswered
        for line in turns:
            async with dial(server.url) as caller:
                await caller.until(caller.is_greeted)
                timed = await speak(caller, line)
                unanswered += timed.answer_ms is None
                peak = max(peak, megabytes(server))

    for _ in range(ROUNDS):
        turns = islice(lines, each_round)
        await asyncio.gather(*(keep_calling(turns) for _ in range(AT_ONCE)))
        await asyncio.sleep(3)
        after.append(megabytes(server))
        progress(f"{after[-1]} MB after {len(after) * each_round} calls")
    async with AsyncExitStack() as calls:
        callers = [await calls.enter_async_context(dial(server.url)) for _ in range(AT_ONCE)]
        await callers[-1].until(lambda: all(caller.is_greeted() for caller in callers))
        await asyncio.gather(*(speak(caller, next(lines)) for caller in callers))
        a_call = (megabytes(server) - after[-1]) / AT_ONCE
    figures = {"idle_mb": idle, "peak_mb": peak, "mb_a_call": round(a_call, 1), "after_each_tenth_mb": after}
    return {"calls": ROUNDS * each_round, "unanswered": unanswered} | figures


def show(report: Report) -> None:
    peak, a_call, after = report["peak_mb"], report["mb_a_call"], report["after_each_tenth_mb"]
    print_line(f"{report['calls']} calls, {AT_ONCE} at once. Unanswered: {report['unanswered']}.")
    print_target(f"{report['idle_mb']} MB idle, {peak} MB at most", f"under {MOST_MB}", peak < MOST_MB)
    print_target(f"{a_call} MB for each call in progress", f"under {MOST_MB_A_CALL}", a_call < MOST_MB_A_CALL)
    flat = after[-1] - after[ROUNDS // 2 - 1] <= MOST_GROWTH_MB
    print_target(
        f"After each tenth: {', '.join(map(str, after))} MB", f"{MOST_GROWTH_MB} more over the last half", flat
    )
