"""What short Whisper windows cost in accuracy: the demo's suite, spoken, against the same with 30 s windows."""

from collections import Counter
from functools import lru_cache, partial
from itertools import cycle

from tqdm import tqdm

from evals.bench import Report
from evals.bench.common import print_target
from evals.bench.timed_calls import CALLERS
from evals.harness.marks import marks
from evals.harness.player import Player
from evals.harness.stage import scratch_stage
from evals.harness.suite import load_suite, suite_file
from evals.harness.truth import Truth
from evals.speakers import spoken
from models.hearing import Hearing
from models.speech_encoder import FULL_WINDOW, SHORTEST_WINDOW
from onrecord.config import demo_folder, load_settings
from onrecord.turn import Reply
from pipeline.text import TextCall

WINDOWS = {"short": SHORTEST_WINDOW, "full": FULL_WINDOW}
MOST_POINTS = 1


def measure(every: int) -> Report:
    settings = load_settings(demo_folder())
    suite, truth, hearing = load_suite(suite_file(settings)).sample(every), Truth(settings), Hearing(settings)
    calls = [(subject, script) for subject, scripts in suite.calls.items() for script in scripts]
    counts = {name: Counter[str]() for name in WINDOWS}
    with scratch_stage(settings, suite.now) as stage:
        player, speech = Player(stage, suite), lru_cache(spoken)

        def say(voice: str, phone: bool, call: TextCall, text: str) -> Reply:
            if not any(map(str.isalnum, text)):
                return call.say(text)
            return call.hear(speech(stage.agent.speller.words(text), voice, phone=phone), hearing)

        lines = zip(tqdm(calls, unit="call", leave=False, disable=None), cycle(CALLERS), cycle((False, True)))
        for (subject, script), voice, phone in lines:
            for name, hearing.recogniser.shortest_window in WINDOWS.items():
                for mark in marks(truth, player.play(subject, script, partial(say, voice, phone))):
                    counts[name] += mark.counts
    return {"turns": counts["short"]["labelled"]} | {f"right_{name}": counts[name]["right"] for name in WINDOWS}


def show(report: Report) -> None:
    short, full = (100 * report[f"right_{name}"] / report["turns"] for name in WINDOWS)
    finding = f"Of {report['turns']} spoken turns, {short:.1f}% are right, and {full:.1f}% with full windows"
    print_target(finding, f"within {MOST_POINTS} point", full - short <= MOST_POINTS)
