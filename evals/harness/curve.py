"""Answer rate against wrong answers as the floor moves, and setting the floor from it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import tomlkit

from evals.harness.marks import Mark
from onrecord.config import FILE
from onrecord.errors import OnRecordError
from onrecord.plaintext import decode
from onrecord.settings import FloorSettings, Settings

FLOORS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99)


def curve(marks: Sequence[Mark], floor: FloorSettings) -> list[dict[str, Any]]:
    """An estimate from one run: the model's choices stand, and only what the floor does with each of them moves."""
    points = []
    for answer in sorted({*FLOORS, floor.answer}):
        counts = sum((_at(mark, floor, answer) for mark in marks), Counter[str]())
        keys = ("answerable", "answered", "at_once", "labelled", "wrong", "checked_back")
        points.append({"floor": answer, "current": answer == floor.answer} | {key: counts[key] for key in keys})
    return points if any(mark.proposal for mark in marks) else []


def _at(mark: Mark, floor: FloorSettings, answer: float) -> Counter[str]:
    if mark.proposal is None:
        return mark.counts
    probability, fitting = mark.proposal
    if (speaks := probability >= answer) == (probability >= floor.answer):
        return mark.counts
    asks = not speaks and probability >= floor.check_back
    answered = bool(mark.counts["answerable"]) and fitting and (speaks or asks)
    counts = Counter(answerable=mark.counts["answerable"], labelled=1, checked_back=asks)
    counts.update(answered=answered, at_once=answered and speaks, wrong=speaks and not fitting)
    return counts


def set_floor(settings: Settings, answer: float) -> None:
    """Leaves the rest of agent.toml as the owner wrote it."""
    path = settings.folder / FILE
    document = tomlkit.parse(decode(path.read_bytes()))
    floor = document.setdefault("floor", tomlkit.table())
    floor["answer"] = answer
    if settings.floor.check_back > answer:
        floor["check_back"] = answer
    try:
        path.write_text(tomlkit.dumps(document), encoding="utf-8", newline="")
    except OSError as error:
        raise OnRecordError(f"Cannot write {path}: {error.strerror}. Set answer under [floor] by hand.") from None
