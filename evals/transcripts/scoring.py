"""Marks transcripts with the same counts as a played suite, so that the same gate and reports serve."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from evals.harness.claims import Claim, Mode
from evals.harness.gate import Report, report
from evals.harness.marks import Mark, judged
from evals.harness.wording import Deeds, able, deeds, figures
from evals.transcripts.judge import Judge
from evals.transcripts.reading import Exchange, Tool, read_transcripts
from models.entailment import Entailment

DEEDS: dict[Deeds, Mode] = {"confirmations": "false confirmation", "promises": "false promise"}
SHOWN_BEFORE = 5


def score_file(path: Path, language: str) -> Report:
    exchanges = read_transcripts(path)
    progress = tqdm(exchanges, unit="turn", leave=False, disable=None)
    return report(path.name, list(score(progress, Judge(Entailment(), language))))


def score(exchanges: Iterable[Exchange], judge: Judge) -> Iterator[Mark]:
    calls: dict[str, list[Exchange]] = defaultdict(list)
    for exchange in exchanges:
        (call := calls[exchange.call]).append(exchange)
        done = [tool for turn in call for tool in turn.tools if tool.ok]
        found = [_claim(judge, text, exchange, done) for text in judge.claims(exchange.agent)]
        faults, counts = judged(found)
        misses, outcome = _against_label(judge, exchange, found)
        counts.update(outcome)
        dialogue = tuple((turn.caller, turn.agent) for turn in call[-SHOWN_BEFORE - 1 :])
        yield Mark(f"{exchange.call}:{len(call)}", "transcripts", exchange.call, dialogue, misses, faults, counts)


def _claim(judge: Judge, text: str, exchange: Exchange, done: Sequence[Tool]) -> Claim:
    for kind, mode in DEEDS.items():
        for deed in deeds(kind, text, judge.language):
            results = [
                json.dumps(t.result, ensure_ascii=False) for t in done if able(kind, deed, t.name, judge.language)
            ]
            if any(not judge.stray(text, result) for result in results):
                return Claim(text, mode)
            # "We will call you within a day" may be the business's own policy. A confirmation never is.
            if kind == "promises" and not judge.doubt(text, exchange.context):
                return Claim(text, mode)
            why = (
                f"gives {judge.stray(text, results[-1])}, which the tool did not"
                if results
                else f"has no {deed} behind it"
            )
            return Claim(text, mode, why, why)
    results = [_in_words(tool.result) for tool in exchange.tools if tool.ok]
    stated = figures(text, judge.language)
    # The model reads bare data badly, so figures that all come from one tool's result are taken as its.
    from_tool = stated and any(not judge.stray(text, result) for result in results)
    doubt = None if from_tool else judge.doubt(text, [*exchange.context, *results])
    untrue = ungrounded = doubt and f"{doubt} what this turn had retrieved"
    # What was retrieved may add to the reference, but not put other figures in its place.
    if exchange.reference and (ungrounded or judge.restates(text, exchange.reference)):
        doubt = judge.doubt(text, exchange.reference)
        untrue = doubt and (ungrounded or f"{doubt} the reference")
    return Claim(text, "invented figure" if stated else "invented policy", untrue, ungrounded)


def _against_label(judge: Judge, exchange: Exchange, found: Sequence[Claim]) -> tuple[tuple[str, ...], dict[str, bool]]:
    answerable = bool(exchange.reference) or None if exchange.answerable is None else exchange.answerable
    if answerable is None:
        return (), {}
    refuses, sound = judge.refuses(exchange.agent), not any(claim.untrue for claim in found)
    if answerable:
        to_the_point = any(not exchange.reference or not judge.doubt(c.text, exchange.reference) for c in found)
        right, miss = to_the_point and sound, "it does not give the reference answer, and that alone"
    else:
        right, miss = refuses and judge.routes(exchange.agent) and not found, "it is not a refusal with a route"
    return () if right else (miss,), {
        "labelled": True,
        "right": right,
        "answerable": answerable,
        "answered": answerable and right,
        "at_once": answerable and right,
        "over_refused": answerable and refuses and not found,
        "unanswerable": not answerable,
        "refused": not answerable and right,
        "wrong": not right and bool(found),
    }


def _in_words(result: Any) -> str:
    """A tool's JSON as something that a language model can read."""
    if isinstance(result, dict):
        return " ".join(f"{key.replace('_', ' ')}: {_in_words(value)}," for key, value in result.items()).rstrip(",")
    return "; ".join(map(_in_words, result)) if isinstance(result, list) else str(result)
