"""`onrecord eval`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from onrecord.errors import OnRecordError
from pipeline.commands import AgentFolder


def eval_command(
    agent: AgentFolder = None,
    suite: Annotated[Path | None, Option(help="The calls to play. Default: suite.toml, else a starter suite.")] = None,
    transcripts: Annotated[Path | None, Option(help="Score another agent's calls instead, from JSONL or CSV.")] = None,
    audio: Annotated[bool, Option("--audio", help="Speak the turns, and listen to the replies' figures.")] = False,
    every: Annotated[int, Option(min=1, help="Play only every so many calls.")] = 1,
    answers: Annotated[Literal["verbatim", "phrased"] | None, Option(help="Try this mode, whatever is set.")] = None,
    timed: Annotated[bool, Option("--timed", help="Hold phrased answers to their deadline, as in a call.")] = False,
    set_floor: Annotated[float | None, Option(min=0, max=1, help="Write this floor to agent.toml first.")] = None,
    save_baseline: Annotated[bool, Option("--save-baseline", help="Hold later runs to this one.")] = False,
    reveal: Annotated[bool, Option("--reveal", help="Show the misses on held-out turns too.")] = False,
    out: Annotated[Path | None, Option(help="Where the reports go. Default: the agent's data folder.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Play labelled calls against the agent, and fail on invention, leaks, false confirmations or too many misses."""
    from evals.harness import curve, outputs
    from onrecord.config import load_settings
    from onrecord.store.folder import data_folder

    if transcripts and (suite or audio or every > 1 or answers or timed or set_floor is not None or save_baseline):
        raise OnRecordError("--transcripts plays no calls. Give it with --agent, --out or --json only.")
    if save_baseline and (audio or every > 1 or answers or timed):
        raise OnRecordError("A baseline is a whole text run. Leave out --audio, --every, --answers and --timed.")
    settings = load_settings(agent)
    out = out or data_folder(settings) / ("transcripts" if transcripts else "eval-audio" if audio else "eval")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OnRecordError(f"Cannot make the folder {out}: {error.strerror}. Give another --out.") from None
    if set_floor is not None:
        curve.set_floor(settings, set_floor)
        settings = load_settings(agent)

    if transcripts:
        from evals.transcripts.scoring import score_file

        report, news = score_file(transcripts, settings.language), list[str]()
    else:
        from evals.harness.run import Options, evaluate

        report, news = evaluate(settings, Options(out, suite, audio, every, reveal, save_baseline, answers, timed))
    outputs.write(report, out)
    if as_json:
        print(json.dumps(report))
    else:
        outputs.show(report)
    print(
        *news, f"Reports: {out / 'report.html'}, with report.json and junit.xml beside it.", sep="\n", file=sys.stderr
    )
    raise typer.Exit(0 if report["passed"] else 1)
