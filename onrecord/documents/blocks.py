"""A document's structure, whatever its format."""

from dataclasses import dataclass

BARE_LINK = "\ufff9"
"""Marks where a link stood whose text, such as "here", means nothing without its target."""
MINOR = 7
"""The level of a heading that was only set off by bold type or by its line. A question lies one deeper."""


@dataclass(frozen=True)
class Heading:
    text: str
    level: int


@dataclass(frozen=True)
class Paragraph:
    text: str
    """Keeps its line breaks."""


@dataclass(frozen=True)
class Entry:
    """An item of a list."""

    text: str
    depth: int = 0
    ordered: bool = False
    linked: bool = False
    """The whole of it is a link."""


@dataclass(frozen=True)
class Table:
    rows: tuple[tuple[str, ...], ...]
    headed: bool
    """Whether the first row is known to be a header."""


@dataclass(frozen=True)
class Omission:
    text: str
    reason: str


Block = Heading | Paragraph | Entry | Table | Omission
