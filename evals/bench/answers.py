"""How long one caller waits for an answer, from OnRecord and from stock Pipecat."""

import asyncio
import sys
from collections import defaultdict
from collections.abc import Sequence

from evals.bench import Report
from evals.bench.common import FIGURES, demo_server, print_spreads, print_target, progress, spread
from evals.bench.timed_calls import Timed, call_onrecord, call_stock, scripts
from evals.serving import running_server
from pipeline.terminal import print_line

TIMES_FASTER, STOPS_WITHIN_MS = 4, 300


def measure(every: int, baseline: bool) -> Report:
    played, ours = scripts()[::every], []
    with demo_server() as server:
        for number, script in enumerate(played, 1):
            progress(f"Call {number} of {len(played)}")
            ours.append(asyncio.run(call_onrecord(server.url, script)))
    report = summarise([timed for call in ours for timed in call])
    if baseline:
        stock = []
        with running_server([sys.executable, "-m", "evals.bench.stock"]) as server:
            for number, call in enumerate(ours, 1):
                progress(f"Baseline call {number} of {len(ours)}")
                stock += asyncio.run(call_stock(server.url, [timed.line for timed in call if timed.kind != "write"]))
        summary = summarise(stock)
        report |= {f"baseline_{key}": summary[key] for key in (*FIGURES, "unanswered", "kinds")}
    return report


def summarise(results: Sequence[Timed]) -> Report:
    """The yes that causes a write waits longer on purpose, so it counts only under its own kind."""
    kinds, stages = defaultdict(list), defaultdict(list)
    for timed in results:
        if timed.answer_ms is not None:
            kinds[timed.kind].append(timed.answer_ms)
        for stage, milliseconds in timed.stages.items() if timed.kind != "write" else ():
            stages[stage.removesuffix("_ms")].append(milliseconds)
    return spread([wait for kind, waits in kinds.items() if kind != "write" for wait in waits]) | {
        "kinds": {kind: spread(waits) for kind, waits in sorted(kinds.items())},
        "stages": {stage: spread(times) for stage, times in stages.items()},
        "stopping": spread([timed.stop_ms for timed in results if timed.stop_ms is not None]),
        "unanswered": sum(timed.answer_ms is None for timed in results),
        "cut_off": sum(timed.cut_off for timed in results),
    }


def show(report: Report) -> None:
    print_spreads("Last word to first audio, ms", {"all but writes": report} | report["kinds"])
    if "baseline_turns" in report:
        stock = {key: report[f"baseline_{key}"] for key in FIGURES}
        print_spreads("Stock Pipecat, ms", {"all": stock} | report["baseline_kinds"])
    print_spreads("At the server, ms", report["stages"])
    print_spreads("Interruptions, ms", {"first word to silence": report["stopping"]})
    print_line("`silence` is the wait for the turn to end. Recognition and all up to `planning` run within it.")
    print_line(f"Unanswered: {report['unanswered']}. Answered before the caller had finished: {report['cut_off']}.")
    for at in ("p50", "p90") if "baseline_turns" in report else ():
        times = report[f"baseline_{at}_ms"] / report[f"{at}_ms"]
        print_target(f"{times:.2f} times faster than stock Pipecat at {at}", f"{TIMES_FASTER}", times >= TIMES_FASTER)
    if stops := report["stopping"]["p90_ms"]:
        print_target(f"Silent {stops} ms into an interruption at p90", f"{STOPS_WITHIN_MS}", stops <= STOPS_WITHIN_MS)
