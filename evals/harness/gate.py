"""Adds the marks up, and decides."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from evals.harness.marks import Mark
from evals.harness.rates import MEASURES, share
from onrecord.scripts import DISPUTES

Report = dict[str, Any]
"""What `--json` prints, and what every other output is made from."""


def report(
    title: str,
    marks: Sequence[Mark],
    held_out: Collection[str] = (),
    baseline: Mapping[str, Any] | None = None,
    curve: Sequence[Mapping[str, Any]] = (),
) -> Report:
    subjects = defaultdict(list)
    for mark in marks:
        subjects[mark.subject].append(mark)
    rates, worse = _rates(marks), set(baseline["worse"] if baseline else ())
    if not rates["figures_heard"]["of"]:
        del rates["figures_heard"]
    objections = list(_objections(rates, subjects.get(DISPUTES, ()), baseline))
    # A fault is shown even on a held-out turn: it is too grave to hide.
    shown = [mark for mark in marks if mark.subject not in held_out or mark.faults]
    failures = sorted((m for m in shown if m.misses or m.faults), key=lambda m: (not m.faults, not m.counts["wrong"]))
    return {
        "title": title,
        "passed": not objections,
        "objections": objections,
        "too_few": [
            f"{rate['name']}: {rate['of']} cases are too few to support its limit, which takes {needed}"
            for rate in rates.values()
            if (needed := rate["cases_needed"]) and rate["of"] < needed
        ],
        "rates": rates,
        "subjects": {subject: _rates(own) for subject, own in subjects.items()},
        "latency_ms": _latency(timings for mark in marks for timings in mark.timings),
        "baseline": baseline and {**baseline, "worse": len(worse)},
        "curve": list(curve),
        "phrasing": dict(Counter(p.outcome for mark in marks for p in mark.phrasings).most_common()),
        "phrased": [asdict(p) for mark in shown for p in mark.phrasings if p.passage],
        "failures": [_turn(mark) | {"regressed": mark.key in worse} for mark in failures],
        "hidden_failures": sum(bool(mark.misses or mark.faults) for mark in marks) - len(failures),
        "passes": [[m.subject, m.call, m.dialogue[-1][0]] for m in shown if not (m.misses or m.faults)],
    }


def _rates(marks: Iterable[Mark]) -> dict[str, dict[str, Any]]:
    counts = sum((mark.counts for mark in marks), Counter[str]())
    return {key: measure.of(counts) for key, measure in MEASURES.items()}


def _objections(
    rates: Mapping[str, dict[str, Any]], disputes: Iterable[Mark], baseline: Mapping[str, Any] | None
) -> Iterator[str]:
    yield from (f"{r['name']}: {share(r)}, and must be {r['limit']}" for r in rates.values() if r["passed"] is False)
    if unmended := sum(bool(mark.misses or mark.faults) for mark in disputes):
        yield f"Disputes: {unmended} still wrong"
    if baseline and baseline["regressed"]:
        cause = f", after a change of {', '.join(baseline['changed'])}" if baseline["changed"] else ""
        yield f"Regression from the baseline: {len(baseline['worse'])} worse, {baseline['better']} better{cause}"


def _turn(mark: Mark) -> dict[str, Any]:
    return {
        "subject": mark.subject,
        "call": mark.call,
        "dialogue": [{"caller": caller, "agent": agent} for caller, agent in mark.dialogue],
        "wrong_answer": bool(mark.counts["wrong"]),
        "faults": list(map(asdict, mark.faults)),
        "misses": list(mark.misses),
    }


def _latency(turns: Iterable[Mapping[str, float]]) -> dict[str, dict[str, float]]:
    stages = defaultdict(list)
    for timings in turns:
        for stage, milliseconds in timings.items():
            stages[stage].append(milliseconds)
    return {
        stage: {"turns": len(times)} | {f"p{p}": round(float(np.percentile(times, p)), 1) for p in (50, 90, 99)}
        for stage, times in stages.items()
    }
