"""The saved outcome of each turn, against which a later run must not fall back."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evals.harness.marks import Mark
from onrecord.approval import Fingerprint, changes
from onrecord.errors import OnRecordError

TOLERANCE = 0.005
"""The share of turns that may be lost on balance: on another processor, a few close decisions go the other way."""
OUTCOMES = ("right", "missed", "wrong")


def baseline_file(suite: Path) -> Path:
    return suite.with_suffix(".baseline.json")


def save_baseline(path: Path, marks: Sequence[Mark], fingerprint: Fingerprint) -> None:
    turns = {outcome: " ".join(m.key for m in marks if _outcome(m) == outcome) for outcome in OUTCOMES}
    try:
        path.write_text(json.dumps({"fingerprint": fingerprint, "turns": turns}, indent=1) + "\n", encoding="utf-8")
    except OSError as error:
        raise OnRecordError(f"Cannot save the baseline as {path}: {error.strerror}. Check its folder.") from None


def compare(path: Path, marks: Sequence[Mark], fingerprint: Fingerprint) -> dict[str, Any]:
    try:
        saved = json.loads(path.read_bytes())
        before = {key: rank for rank, outcome in enumerate(OUTCOMES) for key in saved["turns"][outcome].split()}
        changed = changes(saved["fingerprint"], fingerprint)
    except OSError, ValueError, KeyError, TypeError, AttributeError:
        raise OnRecordError(f"{path} is not a baseline. Restore it, or run with --save-baseline.") from None
    moves = {mark.key: OUTCOMES.index(_outcome(mark)) - before[mark.key] for mark in marks if mark.key in before}
    worse, better = [key for key, move in moves.items() if move > 0], sum(move < 0 for move in moves.values())
    regressed = len(worse) - better > TOLERANCE * len(moves)
    return {"compared": len(moves), "worse": worse, "better": better, "changed": changed, "regressed": regressed}


def _outcome(mark: Mark) -> str:
    return "wrong" if mark.faults or mark.counts["wrong"] else "missed" if mark.misses else "right"
