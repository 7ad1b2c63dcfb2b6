"""The only thing that reaches the speech synthesiser."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

SourceKind = Literal["doc", "phrased", "catalog", "tool", "phrase"]


@dataclass(frozen=True)
class Source:
    """Where a sentence comes from: the owner's words, a model's checked rewording of a passage, one item's row, a
    tool's result, or a phrase with no facts."""

    kind: SourceKind
    name: str

    def __post_init__(self) -> None:
        if self.kind not in get_args(SourceKind) or not self.name:
            raise ValueError(f"{self} is not a source")

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}"


@dataclass(frozen=True)
class Sentence:
    text: str
    """The written form, with digits."""
    source: Source
    speech: str
    """The same sentence with its figures in words, as the synthesiser gets it."""
    values: Mapping[str, Any] = field(default_factory=dict)
    """What was read from the source to fill it, as JSON."""
    needs_cards: bool = False
    """It refers to the screen, so it is spoken only once the page has acknowledged the reply's cards."""

    def __post_init__(self) -> None:
        if not isinstance(self.source, Source):
            raise TypeError("A sentence cannot be made without its source")
        if self.source.kind in ("phrase", "phrased") and re.search(r"\d", self.text):
            raise ValueError(f"{self.source} holds a figure, which only a source of record may supply")
