"""Passages, and what could not be made into one."""

from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2s

from onrecord.documents.prose import closed

Statement = tuple[str, ...]
"""Runs of words that say one thing: a sentence, or a table cell after its header."""


@dataclass(frozen=True)
class Passage:
    document: str
    headings: tuple[str, ...]
    """From the outermost, the document's title included."""
    lead: tuple[str, ...]
    """What must be heard first: a heading, a question, a list's introduction, a row's name."""
    statements: tuple[Statement, ...]

    @cached_property
    def id(self) -> str:
        """Changes with the passage's words, and with nothing else in its document."""
        digest = blake2s(repr((self.headings, self.lead, self.statements)).encode(), digest_size=5).hexdigest()
        return f"{self.document}#{digest}"

    @property
    def topic(self) -> str:
        return self.headings[-1] if self.headings else ""

    @property
    def sentences(self) -> tuple[str, ...]:
        return (*self.lead, *(run for statement in self.statements for run in statement))

    @property
    def answer(self) -> str:
        """Its sentences, less the headings among them."""
        return " ".join(run for run in self.sentences if run not in map(closed, self.headings))


@dataclass(frozen=True)
class LeftOut:
    document: str
    text: str
    """Empty if the whole document is."""
    reason: str

    def __str__(self) -> str:
        return f'{self.document}: "{self.text}": {self.reason}' if self.text else f"{self.document}: {self.reason}"


@dataclass
class Document:
    name: str
    title: str = ""
    passages: list[Passage] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
