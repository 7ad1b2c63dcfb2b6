"""How long the rest takes: start-up, the commands, a typed turn and the answer to a monologue."""

import asyncio
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

from evals.bench import Report
from evals.bench.common import demo_server, progress
from evals.bench.timed_calls import Line, Script, call_onrecord, written_calls
from evals.harness.stage import ISOLATED_ONRECORD
from evals.serving import ONRECORD
from evals.speakers import spoken
from models.audio import RATE, silence
from onrecord.config import demo_folder
from onrecord.errors import OnRecordError
from pipeline.terminal import print_table

RUNS = 3
MONOLOGUE = (
    "Hello there, I hope you can help me, because I have been looking for quite a while now without any luck.",
    "My wife has been offered a job at the hospital and she starts in a couple of months.",
    "We came over last weekend and walked around, and we both liked the town very much.",
    "We do not want to buy anything until we know the area a good deal better.",
    "The children are still small, so they will not need a school for another year or two.",
    "Her sister lives close by and she was the one who told us to give you a ring.",
    "So what I am really after is a house to rent with a garden.",
)


def measure(every: int) -> Report:
    with demo_server() as server:
        report = {"serve_s": round(server.start_seconds, 2)} | _monologue(server.url)
    with tempfile.TemporaryDirectory() as scratch:
        environment, demo, agent = os.environ | {"ONRECORD_DATA": scratch}, demo_folder(), Path(scratch, "agent")
        catalog = ["--catalog", demo / "catalog.sqlite", "--id-column", "reference", "--name-column", "name"]

        def seconds(*arguments: str | Path) -> float:
            progress(f"onrecord {arguments[0]}")
            if arguments[0] == "init":
                shutil.rmtree(agent, ignore_errors=True)
            start = time.perf_counter()
            run = subprocess.run([*ONRECORD, *arguments], env=environment, capture_output=True, text=True)
            if run.returncode:
                raise OnRecordError(f"onrecord {arguments[0]} failed:\n{run.stdout}{run.stderr}")
            return time.perf_counter() - start

        quick: list[list[str | Path]] = [
            ["--help"],
            ["init", agent, *map(str, catalog), "--say", "city,bedrooms,rent", "--documents", demo / "documents"],
            ["build", "--agent", agent],
            ["audit", "--agent", demo],
        ]
        report |= {f"{str(a[0]).lstrip('-')}_s": round(median(seconds(*a) for _ in range(RUNS)), 2) for a in quick}
        report["eval_s"] = round(seconds("eval", "--agent", demo, "--every", str(every)), 1)
        return report | _chat(environment)


def _monologue(url: str) -> Report:
    samples = np.concatenate([part for words in MONOLOGUE for part in (silence(0.25), spoken(words))])
    waits = [asyncio.run(call_onrecord(url, Script([Line("", samples)], {})))[0].answer_ms for _ in range(RUNS)]
    answer = None if None in waits else round(median(wait for wait in waits if wait))
    return {"monologue_length_s": round(len(samples) / RATE), "monologue_answer_ms": answer}


def _chat(environment: dict[str, str]) -> Report:
    turns = [{"call": str(n), "text": turn["say"]} for n, call in enumerate(written_calls()) for turn in call["turns"]]
    command, times = [*ISOLATED_ONRECORD, "chat", "--json", "--agent", str(demo_folder())], [time.perf_counter()]
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as chat:
        assert chat.stdin and chat.stdout
        for turn in turns:
            print(json.dumps(turn), file=chat.stdin, flush=True)
            json.loads(chat.stdout.readline())
            times.append(time.perf_counter())
    first, *rest = np.diff(times).tolist()
    p50, p90 = np.percentile(rest, [50, 90]) * 1000
    return {"chat_first_reply_s": round(first, 2), "chat_turn_p50_ms": round(p50), "chat_turn_p90_ms": round(p90)}


def show(report: Report) -> None:
    rows = [(key.rpartition("_")[0].replace("_", " "), f"{n} {key.rpartition('_')[2]}") for key, n in report.items()]
    print_table(["On the demo", "Takes"], rows)
