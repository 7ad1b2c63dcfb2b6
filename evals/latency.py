"""How long a caller waits for an answer: `onrecord bench`, or `python -m evals.latency` for one short round."""

import asyncio
import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from onrecord.errors import OnRecordError

if TYPE_CHECKING:
    from evals.timed_calls import Timed

Report = dict[str, Any]


def bench(
    rounds: Annotated[int, typer.Option(min=1, max=20, help="Each has some 35 turns, and takes minutes.")] = 3,
    baseline: Annotated[bool, typer.Option(help="Play the same audio into a stock Pipecat pipeline too.")] = True,
    calls: Annotated[int, typer.Option(min=1, max=64, help="Callers at once.")] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")] = False,
) -> None:
    """Time the demo agency's answers to spoken turns, in real time, over WebRTC on loopback."""
    report = measure(rounds, baseline, calls)
    if as_json:
        print(json.dumps(report))
    else:
        show(report)


def measure(rounds: int, baseline: bool, calls: int) -> Report:
    from evals.serving import ONRECORD, running_server
    from evals.timed_calls import call_baseline, call_onrecord, scripts
    from onrecord.config import demo_folder

    played = scripts(rounds)
    if len(played) < calls:
        raise OnRecordError(f"{len(played)} calls cannot keep {calls} callers busy. Raise --rounds.")
    serve = [*ONRECORD, "serve", "--agent", str(demo_folder()), "--calls", str(2 * calls)]
    _progress("Starting once, to fetch the models and render speech ahead")
    with running_server(serve) as server:
        server.wait_until_idle()

    async def caller(url: str, number: int) -> "list[list[Timed]]":
        await asyncio.sleep(10 * number / calls)
        done = []
        for index in range(number, len(played), calls):
            _progress(f"Call {index + 1} of {len(played)}")
            done.append(await call_onrecord(url, played[index]))
        return done

    async def callers(url: str) -> "list[list[Timed]]":
        return [call for done in await asyncio.gather(*(caller(url, n) for n in range(calls))) for call in done]

    with running_server(serve) as server:
        server.wait_until_idle()
        idle = server.process.memory_info().rss
        ours = asyncio.run(callers(server.url))
        report = summarise([timed for call in ours for timed in call])
        report |= {"calls_at_once": calls, "warm_start_s": round(server.start_seconds, 1)}
        report |= {"idle_memory_mb": idle // 10**6, "memory_mb": server.process.memory_info().rss // 10**6}
    if baseline:
        stock = []
        with running_server([sys.executable, "-m", "evals.baseline"]) as server:
            for number, call in enumerate(ours, 1):
                _progress(f"Baseline call {number} of {len(ours)}")
                stock += asyncio.run(call_baseline(server.url, [timed.line for timed in call if timed.kind != "write"]))
        summary = summarise(stock)
        report |= {
            f"baseline_{key}": summary[key] for key in ("turns", "p50_ms", "p90_ms", "p99_ms", "unanswered", "kinds")
        }
    return report


def summarise(results: "Sequence[Timed]") -> Report:
    """The yes that causes a write waits longer on purpose, so it counts only under its own kind."""
    kinds, stages = defaultdict(list), defaultdict(list)
    for timed in results:
        if timed.answer_ms is not None:
            kinds[timed.kind].append(timed.answer_ms)
        for stage, milliseconds in timed.stages.items() if timed.kind != "write" else ():
            stages[stage.removesuffix("_ms")].append(milliseconds)
    return _spread([wait for kind, waits in kinds.items() if kind != "write" for wait in waits]) | {
        "kinds": {kind: _spread(waits) for kind, waits in kinds.items()},
        "stages": {stage: _spread(times) for stage, times in stages.items()},
        "stopping": _spread([timed.stop_ms for timed in results if timed.stop_ms is not None]),
        "unanswered": sum(timed.answer_ms is None for timed in results),
        "cut_off": sum(timed.cut_off for timed in results),
    }


def _spread(milliseconds: Sequence[float]) -> Report:
    import numpy as np

    at = {f"p{p}_ms": round(float(np.percentile(milliseconds, p))) if milliseconds else None for p in (50, 90, 99)}
    return {"turns": len(milliseconds)} | at


def show(report: Report) -> None:
    from pipeline.terminal import print_line, print_table

    def row(name: str, figures: Report, prefix: str = "") -> list[object]:
        return [name, *(figures[prefix + key] for key in ("turns", "p50_ms", "p90_ms", "p99_ms"))]

    rows = [row("All but writes", report), *(row(f"  {kind}", f) for kind, f in report["kinds"].items())]
    if "baseline_turns" in report:
        rows += [
            row("Stock Pipecat", report, "baseline_"),
            *(row(f"  {k}", f) for k, f in report["baseline_kinds"].items()),
        ]
    columns = ["Turns", "p50", "p90", "p99"]
    print_table(["Last word to first audio, ms", *columns], rows)
    print_line()
    print_table(["At the server, ms", *columns], [row(stage, figures) for stage, figures in report["stages"].items()])
    print_line("`silence` is the wait for the turn to end. Recognition and all up to `planning` run within it.")
    print_line()
    print_table(["Interruptions, ms", *columns], [row("First word to silence", report["stopping"])])
    print_line()
    print_line(f"Unanswered: {report['unanswered']}. Taken for more than one turn: {report['cut_off']}.")
    print_line(f"Warm start: {report['warm_start_s']} s.")
    print_line(f"Resident memory: {report['idle_memory_mb']} MB idle, {report['memory_mb']} MB after the calls.")


def _progress(step: str) -> None:
    print(step, file=sys.stderr)


if __name__ == "__main__":
    show(measure(rounds=1, baseline=False, calls=1))
