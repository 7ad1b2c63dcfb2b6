"""`onrecord eval`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from pipeline.commands import AgentFolder


def eval_command(
    agent: AgentFolder = None,
    suite_file: Annotated[
        Path | None, typer.Option("--suite", help="The calls to play. Default: suite.toml in the agent's folder.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Play labelled calls against the agent, and fail on invention, leaks, false confirmations or too many misses."""
    from evals.suite import load_suite
    from onrecord.config import load_settings

    settings = load_settings(agent)
    suite = load_suite(settings, suite_file)

    from evals.player import Player, scratch_agent
    from evals.report import Report
    from evals.truth import Truth

    truth = Truth(settings)
    with scratch_agent(settings, suite) as scratch:
        report = Report(truth, Player(scratch, suite).play_all())
    if as_json:
        print(json.dumps(report.as_json(), ensure_ascii=False))
    else:
        report.show()
    raise typer.Exit(1 if report.objections else 0)
