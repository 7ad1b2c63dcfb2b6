"""Why a sentence was said, and whether its source still says so."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Row

from onrecord.catalog.catalog import Catalog
from onrecord.catalog.values import plain
from onrecord.errors import SourceUnavailable, UnknownReference
from onrecord.knowledge import Knowledge
from onrecord.store.ledger import Exchange, Spoken


def confidence(exchange: Exchange, sentence: Spoken) -> float | None:
    """For a passage, the probability that it answers the question. For any other fact, how strongly the caller's words
    pointed to the action taken. A set phrase has none, nor has a step that code alone decided."""
    kind, _, name = sentence.source.partition(":")
    if kind in ("doc", "phrased"):
        scores = [probability for passage, probability in exchange.trace.get("retrieved", ()) if passage == name]
    else:
        taken = exchange.trace.get("action")
        scores = [support for action, support in exchange.trace.get("candidates", ()) if action == taken]
    return None if kind == "phrase" else max(scores, default=None)


def write_of(exchange: Exchange, writes: Sequence[Row[Any]]) -> Row[Any] | None:
    """The journal's entry for the write that this turn tried."""
    return next((write for write in writes if write.key == f"{write.call}:{exchange.number}"), None)


def changed_since(sentence: Spoken, catalog: Catalog | None, knowledge: Knowledge) -> Mapping[str, Any] | None:
    """None if the source reads as it did. Else today's values where they differ, or none if it cannot be read."""
    kind, _, name = sentence.source.partition(":")
    try:
        if kind in ("doc", "phrased"):
            knowledge.read(name)
        elif kind == "catalog" and catalog:
            values = catalog.details(name).values
            today = {column: plain(values[column]) for column in sentence.values if column in values}
            today = json.loads(json.dumps(today, default=str))
            return {column: value for column, value in today.items() if value != sentence.values[column]} or None
    except SourceUnavailable, UnknownReference:
        return {}
    return None
