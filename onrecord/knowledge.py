"""What the owner wrote: finding the passage that answers a question, and reading it as it stands now."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

from onrecord.catalog.values import Directory
from onrecord.corpus import elements
from onrecord.documents.library import Library
from onrecord.documents.passages import Document, LeftOut, Passage
from onrecord.documents.restatements import Contradiction, Restatement, Restatements
from onrecord.errors import SourceUnavailable, UnknownReference
from onrecord.figures import has_figure, mask_figures
from onrecord.retrieval.encoders import Embedder, Reranker
from onrecord.retrieval.floor import Floor
from onrecord.retrieval.search import Candidate, Search
from onrecord.settings import Settings

if TYPE_CHECKING:
    from onrecord.catalog.catalog import Catalog

MOST_HITS = 3


@dataclass(frozen=True)
class Hit:
    passage: str
    probability: float
    """That this passage answers the question."""
    topic: str
    """The passage's own question or heading, with its figures masked."""
    item: str | None = None
    column: str | None = None
    """With `item`: the live field to speak. Such a hit has no reading."""


@dataclass(frozen=True)
class Reading:
    passage: str
    topic: str
    sentences: tuple[str, ...]
    """To be spoken in this order. Each is an unbroken run of the owner's words."""


@dataclass
class _Edition:
    """The documents at one moment, set against the catalog's names at that moment."""

    documents: tuple[Document, ...]
    directory: Directory | None
    checker: Restatements | None
    passages: dict[str, Passage] = field(default_factory=dict)
    restatements: list[Restatement] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)


class Knowledge:
    def __init__(
        self,
        settings: Settings,
        catalog: "Catalog | None",
        embedder: Embedder,
        reranker: Reranker,
        clock: Callable[[], datetime] | None = None,
    ) -> None:
        self._settings, self._catalog = settings, catalog
        self._embedder, self._reranker = embedder, reranker
        self._library = Library(settings, clock)
        self._floor = Floor.default()
        self._lock = threading.Lock()
        self._edition = self._compile(self._library.documents(), self._directory(None))
        self._search = self._index(self._edition)

    def retrieve(self, question: str, *, item: str | None = None, confidence: float = 1.0) -> tuple[Hit, ...]:
        """Best first. `item` is the reference in focus, whose prose is searched too. `confidence` is the recogniser's."""
        self._current()
        found = self._search.signals(question, list(self._prose(item)) if item else [])
        probabilities = self._floor.probabilities([signals for _, signals in found])
        hits: dict[str, Hit] = {}
        for probability, (c, _) in sorted(zip(probabilities, found, strict=True), key=lambda pair: -pair[0]):
            topic = mask_figures(c.topic, self._settings.language)
            hits.setdefault(c.id, Hit(c.id, probability, topic, c.item, c.column))
        return tuple(hits.values())[:MOST_HITS]

    def read(self, passage: str) -> Reading:
        if (found := self._current().passages.get(passage)) is None:
            raise SourceUnavailable(f"The passage {passage} has been changed or removed, or its document has expired.")
        return _reading(found)

    def readings(self) -> Iterable[Reading]:
        return [_reading(passage) for passage in self._current().passages.values()]

    def left_out(self) -> list[LeftOut]:
        return list(self._current().left_out)

    def contradictions(self) -> list[Contradiction]:
        edition, found = self._current(), []
        for restatement in edition.restatements:
            assert self._catalog and edition.checker
            for item in restatement.items:
                with suppress(UnknownReference):
                    value = self._catalog.details(item).values[restatement.column]
                    found.append(edition.checker.contradiction(restatement, item, value))
        return [contradiction for contradiction in found if contradiction]

    def _current(self) -> _Edition:
        with self._lock:
            documents, directory = self._library.documents(), self._directory(self._edition.directory)
            if documents is not self._edition.documents or directory is not self._edition.directory:
                before, self._edition = self._edition, self._compile(documents, directory)
                if (before.passages, before.restatements) != (self._edition.passages, self._edition.restatements):
                    self._search = self._index(self._edition)
            return self._edition

    def _directory(self, last: Directory | None) -> Directory | None:
        with suppress(SourceUnavailable):
            return self._catalog.directory() if self._catalog and self._settings.documents else None
        return last

    def _compile(self, documents: tuple[Document, ...], directory: Directory | None) -> _Edition:
        catalog, language = self._catalog, self._settings.language
        checker = None
        if catalog and directory:
            checker = Restatements(catalog.fields, catalog.price_columns, directory, language)
        edition = _Edition(documents, directory, checker)
        for document in documents:
            edition.left_out += document.left_out
            for passage in document.passages:
                if catalog and not checker and has_figure(text := " ".join(passage.sentences), language):
                    edition.left_out.append(LeftOut(document.name, text, "it may restate the unreadable catalog"))
                    continue
                for part in checker.sort(passage) if checker else [passage]:
                    if isinstance(part, Passage):
                        edition.passages[part.id] = part
                    elif isinstance(part, Restatement):
                        edition.restatements.append(part)
                    else:
                        edition.left_out.append(part)
        return edition

    def _index(self, edition: _Edition) -> Search:
        titles = {document.name: document.title for document in edition.documents}

        def candidate(passage: Passage, item: str | None = None, column: str | None = None) -> Candidate:
            inner = [heading for heading in passage.headings if heading != titles[passage.document]]
            return Candidate(
                passage.id, passage.topic, " ".join(inner or passage.headings), passage.answer, item, column
            )

        candidates = [candidate(passage) for passage in edition.passages.values()]
        candidates += [candidate(r.passage, r.items[0], r.column) for r in edition.restatements if len(r.items) == 1]
        names = [self._settings.name, *(titles.values() if len(titles) == 1 else ())]
        return Search(candidates, names, self._settings.language, self._embedder, self._reranker)

    def _prose(self, reference: str) -> Iterator[Candidate]:
        """The elements of an item's sheet that are the owner's sentences, from its live row."""
        if not self._catalog:
            return
        with suppress(SourceUnavailable, UnknownReference):
            values = self._catalog.details(reference).values
            for column, spec in self._catalog.fields.items():
                if spec.type == "prose" and isinstance(text := values[column], str):
                    for element in elements(text, self._settings.language):
                        yield Candidate(f"{reference}#{column}", spec.label, spec.label, element, reference, column)


def _reading(passage: Passage) -> Reading:
    return Reading(passage.id, passage.topic, passage.sentences)
