"""One evaluation of an agent, from its suite to the record of what passed."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import cycle
from pathlib import Path
from zoneinfo import ZoneInfo

from tqdm import tqdm

from evals.harness.baseline import baseline_file, compare, save_baseline
from evals.harness.curve import curve
from evals.harness.gate import Report, report
from evals.harness.marks import Mark, marks
from evals.harness.player import Player
from evals.harness.stage import Stage, scratch_stage
from evals.harness.starter import starter_suite, suite_toml
from evals.harness.suite import Calls, Suite, load_disputes, load_suite, suite_file
from evals.harness.truth import Truth
from models.loading import load_judge
from onrecord.approval import approve, fingerprint, withdraw
from onrecord.settings import Settings

NO_DEADLINE = 600.0
"""Seconds. Every sentence that the writer could get spoken is then judged, however busy the machine."""


@dataclass(frozen=True)
class Options:
    out: Path
    suite: Path | None = None
    audio: bool = False
    every: int = 1
    reveal: bool = False
    save_baseline: bool = False
    answers: str | None = None
    """The mode to run in, if not the agent's own."""
    timed: bool = False
    """Keeps the writer's deadline."""


def evaluate(settings: Settings, options: Options) -> tuple[Report, list[str]]:
    """The report, and a line on each thing that the run recorded."""
    path, news = options.suite or suite_file(settings), []
    own = path.resolve() == suite_file(settings).resolve()
    suite = load_suite(path) if options.suite or path.exists() else None
    disputes = load_disputes(settings) if own else Calls()
    as_configured = options.answers in (None, settings.answers)
    settings = settings.model_copy(update={"answers": options.answers or settings.answers})
    # Taken first, so that an edit made during the run is not approved by it.
    tested = fingerprint(settings)
    truth = Truth(settings, load_judge(settings))
    unhurried = settings.phrasing.model_copy(update={"deadline_seconds": NO_DEADLINE})
    staged = settings if options.timed else settings.model_copy(update={"phrasing": unhurried})
    now = suite.now if suite else datetime.now(ZoneInfo(settings.timezone)).replace(tzinfo=None)
    with scratch_stage(staged, now, suite.real_transactions if suite else ()) as stage:
        if suite is None:
            suite = starter_suite(stage.agent)
            (copy := options.out / "starter.toml").write_text(suite_toml(suite), encoding="utf-8")
            news.append(f"This was a starter suite. To add real callers' questions, copy {copy} to {path}.")
        marked = list(play(stage, suite.adding(disputes).sample(options.every), truth, options.audio))

    saved, state = baseline_file(path), tested | {"data": truth.digest}
    compared = (
        compare(saved, marked, state) if saved.exists() and not (options.audio or options.save_baseline) else None
    )
    result = report(
        settings.name, marked, () if options.reveal else suite.held_out, compared, curve(marked, settings.floor)
    )
    whole = options.every == 1 and as_configured and not (options.audio or options.timed)
    first_pass = whole and own and result["passed"] and not saved.exists() and os.access(saved.parent, os.W_OK)
    if options.save_baseline or first_pass:
        save_baseline(saved, marked, state)
        news.append(f"Saved as the baseline: {saved}")
    if whole and own and result["passed"]:
        approve(settings, tested, result["rates"])
        news.append("These models, prompts and settings are approved for `onrecord serve --require-eval`.")
    elif whole and own:
        withdraw(settings, tested)
    return result, news


def play(stage: Stage, suite: Suite, truth: Truth, audio: bool = False) -> Iterator[Mark]:
    player = Player(stage, suite)
    calls = [(subject, script) for subject, scripts in suite.calls.items() for script in scripts]
    progress = tqdm(calls, unit="call", leave=False, disable=None)
    if not audio:
        yield from (mark for subject, script in progress for mark in marks(truth, player.play(subject, script)))
        return
    from evals.harness.audio import Studio

    studio = Studio(stage.agent)
    for (subject, script), line in zip(progress, cycle(studio.lines)):
        played = player.play(subject, script, partial(studio.speak, line))
        for mark, (_, replies) in zip(marks(truth, played), played.steps, strict=True):
            heard = studio.listen(line, mark, replies)
            # The report's rows are the lines, but for the calls that it must still keep from view.
            yield replace(heard, subject=subject) if subject in suite.held_out else heard
