"""What the parts of the benchmark share: the demo's server, percentiles and their table."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from evals.bench import Report
from evals.harness.stage import ISOLATED_ONRECORD
from evals.serving import Server, running_server
from onrecord.config import demo_folder
from pipeline.terminal import print_line, print_table

AT_ONCE = 8
FIGURES = ("turns", "p50_ms", "p90_ms", "p99_ms")


@contextmanager
def demo_server() -> Iterator[Server]:
    """As it runs from its second start on. The spare lines are for calls that are still being hung up."""
    serve = [*ISOLATED_ONRECORD, "serve", "--agent", str(demo_folder()), "--calls", str(4 * AT_ONCE)]
    progress("Starting once, to fetch the models and render speech ahead")
    with running_server(serve) as server:
        server.wait_until_idle()
    with running_server(serve) as server:
        server.wait_until_idle()
        yield server
        for entry in server.log.read_text(errors="replace").splitlines():
            progress(f"Server: {entry}")


def megabytes(server: Server) -> int:
    return int(server.process.memory_info().rss) // 10**6


def spread(milliseconds: Sequence[float]) -> Report:
    at = {f"p{p}_ms": round(float(np.percentile(milliseconds, p))) if milliseconds else None for p in (50, 90, 99)}
    return {"turns": len(milliseconds)} | at


def print_spreads(title: str, rows: Mapping[str, Report]) -> None:
    print_table([title, "Turns", "p50", "p90", "p99"], [[name, *map(row.get, FIGURES)] for name, row in rows.items()])
    print_line()


def print_target(finding: str, target: str, met: bool) -> None:
    print_line(f"{finding} (target: {target}; {'met' if met else 'MISSED'})", "green" if met else "red")


def progress(step: str) -> None:
    print(step, file=sys.stderr)
