"""What an owner should read through. None of it fails the audit, since none of it makes the agent say a wrong thing."""

from collections.abc import Callable, Iterable

from onrecord.audit.subject import Subject
from onrecord.errors import SourceUnavailable


def listings(subject: Subject, with_sayings: bool) -> dict[str, list[str]]:
    lists: dict[str, Callable[[], Iterable[object]]] = {
        "left_out": subject.knowledge.left_out,
        "contradictions": subject.knowledge.contradictions,
        "unreadable_cells": subject.catalog.problems if subject.catalog else tuple,
    }
    if with_sayings:
        lists["sayings"] = lambda: (f"{origin}  {text}" for origin, text in dict.fromkeys(subject.sayings()))
    return {name: _lines(read) for name, read in lists.items()}


def _lines(read: Callable[[], Iterable[object]]) -> list[str]:
    try:
        return list(map(str, read()))
    except SourceUnavailable as error:
        return [f"Cannot tell. {error}"]
