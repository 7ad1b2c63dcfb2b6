"""`onrecord bench`. Each part is a module with `measure` and `show`."""

import json
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

Report = dict[str, Any]


class Part(StrEnum):
    ANSWERS = "answers"
    LOAD = "load"
    PAUSES = "pauses"
    WINDOWS = "windows"
    MEMORY = "memory"
    COMMANDS = "commands"


def bench(
    part: Annotated[Part, typer.Argument(help="What to measure: docs/performance.md has each method.")] = Part.ANSWERS,
    every: Annotated[int, typer.Option(min=1, help="Play only every so many calls, for a quick look.")] = 1,
    baseline: Annotated[bool, typer.Option(help="Play the answers' audio into a stock Pipecat pipeline too.")] = True,
    plot: Annotated[Path | None, typer.Option(dir_okay=False, help="Draw the answers' times in this SVG file.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")] = False,
) -> None:
    """Time the demo agency's answers to spoken turns, in real time, over WebRTC on loopback."""
    if plot and (part != Part.ANSWERS or not plot.parent.is_dir()):
        raise typer.BadParameter("Only `answers` has a plot, and its folder must exist.", param_hint="--plot")
    module = import_module(f"evals.bench.{part}")
    report = module.measure(every, baseline) if part == Part.ANSWERS else module.measure(every)
    if as_json:
        print(json.dumps(report))
    else:
        module.show(report)
    if plot:
        from evals.bench.plot import draw

        plot.write_text(draw(report), encoding="utf-8")
