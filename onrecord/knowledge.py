"""What the owner wrote: finding the passage that answers a question, and reading it as it stands now."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from onrecord.catalog.values import Directory, Item
from onrecord.corpus import elements
from onrecord.documents.library import ANSWERS_NAME, LABELS, Library, stamp_of
from onrecord.documents.passages import Document, LeftOut, Passage
from onrecord.documents.prose import closed
from onrecord.documents.restatements import Contradiction, Restatement, Restatements
from onrecord.errors import OnRecordError, SourceUnavailable, UnknownReference
from onrecord.figures import has_figure, mask_figures
from onrecord.retrieval.encoders import Encoder, Reranker
from onrecord.retrieval.floor import Floor
from onrecord.retrieval.labels import UNANSWERED, read_labels
from onrecord.retrieval.search import Candidate, Search
from onrecord.settings import Settings
from onrecord.turn import LONGEST_TURN

if TYPE_CHECKING:
    from onrecord.catalog.catalog import Catalog

MOST_HITS = 3

log = logging.getLogger(__name__)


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
    lead: tuple[str, ...] = ()
    """The headings among them, without which the rest would not be true."""


@dataclass(eq=False, repr=False)
class _Edition:
    """The documents at one moment, set against the catalog's names at that moment."""

    documents: tuple[Document, ...]
    directory: Directory | None
    checker: Restatements | None
    passages: dict[str, Passage] = field(default_factory=dict)
    restatements: list[Restatement] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    search: Search = field(init=False)


class Knowledge:
    def __init__(
        self,
        settings: Settings,
        catalog: Catalog | None,
        embedder: Encoder,
        reranker: Reranker,
        clock: Callable[[], datetime] | None = None,
        data: Path | None = None,
    ) -> None:
        """`data` is the folder that holds the answers and labels written in the review console."""
        self._settings, self._catalog = settings, catalog
        self._embedder, self._reranker = embedder, reranker
        self._library = Library(settings, clock, data)
        self._label_files = [folder / LABELS for folder in (settings.folder, data) if folder]
        self._floor = Floor.fitted(settings.language)
        self._lock = threading.Lock()
        documents = self._library.documents()
        self._edition = self._compile(documents, self._directory(documents), None)
        self._labels = [stamp_of(str(path)) for path in self._label_files]
        self._edition.search = self._index(self._edition)

    def retrieve(self, question: str, *, item: str | None = None, confidence: float = 1.0) -> tuple[Hit, ...]:
        """Best first. `item` is the reference in focus: its prose is searched too. `confidence`: the recogniser's."""
        edition, question = self._current(), question[:LONGEST_TURN]
        subject = self._details(item)
        general = edition.search.without(subject.name, question) if subject else question
        found = edition.search.find(general, self._floor, confidence)
        hits = [
            Hit(passage, probability, mask_figures(edition.passages[passage].topic, self._settings.language))
            for passage, probability in takewhile(lambda pair: pair[0] != UNANSWERED, found)
        ]
        hits += self._about(subject, edition, question, confidence) if subject else ()
        best: dict[str, Hit] = {}
        for hit in sorted(hits, key=lambda hit: -hit.probability):
            best.setdefault(hit.passage, hit)
        return tuple(best.values())[:MOST_HITS]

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
            documents, before = self._library.documents(), self._edition
            directory, labels = self._directory(documents), [stamp_of(str(path)) for path in self._label_files]
            if documents is not before.documents or directory is not before.directory or labels != self._labels:
                edition = self._compile(documents, directory, before.checker if directory is before.directory else None)
                same = edition.passages == before.passages and labels == self._labels
                edition.search = before.search if same else self._index(edition)
                self._edition, self._labels = edition, labels
            return self._edition

    def _directory(self, documents: Sequence[Document]) -> Directory | None:
        return self._catalog.directory() if self._catalog and documents else None

    def _compile(
        self, documents: tuple[Document, ...], directory: Directory | None, checker: Restatements | None
    ) -> _Edition:
        catalog, language = self._catalog, self._settings.language
        if catalog and directory and not checker and (directory.names or directory.hidden):
            checker = Restatements(catalog.fields, catalog.price_columns, directory, language)
        edition = _Edition(documents, directory, checker)
        titles: dict[str, set[str]] = defaultdict(set)
        for document in documents:
            for passage in document.passages:
                titles[passage.topic].add(document.title)
        for document in documents:
            edition.left_out += document.left_out
            for passage in (_told_apart(p, document.title, titles) for p in document.passages):
                if catalog and not checker and has_figure(text := " ".join(passage.sentences), language):
                    edition.left_out.append(
                        LeftOut(document.name, text, "it may restate the catalog, which gave no items")
                    )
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
        candidates = [candidate(passage, titles[passage.document]) for passage in edition.passages.values()]
        labelled = [label for path in self._label_files for label in self._labelled(path, candidates)]
        return self._search([*candidates, *labelled], names(self._settings, edition.documents))

    def _labelled(self, path: Path, candidates: Sequence[Candidate]) -> Iterator[Candidate]:
        """Each of the owner's labelled questions, as one more heading of its passage."""
        try:
            labels = read_labels(path, self._settings.language) if path.exists() else []
        except OnRecordError as error:
            log.warning("%s is not used: %s", LABELS, error)
            return
        for label in labels:
            if not label.answers:
                yield Candidate(UNANSWERED, label.question, "")
            elif found := label.matching(candidates):
                yield replace(found[0], heading=label.question)
            else:
                log.warning("%s: no passage holds the words %r. Quote them again.", LABELS, label.answers[0].strip())

    def _details(self, reference: str | None) -> Item | None:
        with suppress(SourceUnavailable, UnknownReference):
            return self._catalog.details(reference) if self._catalog and reference is not None else None
        return None

    def _about(self, item: Item, edition: _Edition, question: str, confidence: float) -> Iterator[Hit]:
        """Searches the prose of an item's sheet, from its live row, and the sentences that restate its fields."""
        assert self._catalog
        reference, fields, language = item.reference, self._catalog.fields, self._settings.language
        candidates = [
            Candidate(column, ", ".join((fields[column].label, *fields[column].synonyms)), element)
            for column, text in item.values.items()
            if fields[column].type == "prose" and isinstance(text, str)
            for element in ("", *elements(text, language))
        ]
        for restatement in edition.restatements:
            if reference in restatement.items:
                candidates.append(Candidate(restatement.column, restatement.passage.topic, restatement.text))
        search = self._search(candidates, [self._settings.name, item.name])
        for column, probability in search.find(question, self._floor, confidence):
            yield Hit(
                f"{reference}#{column}", probability, mask_figures(fields[column].label, language), reference, column
            )

    def _search(self, candidates: Sequence[Candidate], subjects: Sequence[str]) -> Search:
        return Search(candidates, subjects, self._settings.language, self._embedder, self._reranker)


def candidate(passage: Passage, title: str) -> Candidate:
    inner = [heading for heading in passage.headings if heading != title or closed(title) in passage.lead]
    return Candidate(passage.id, " ".join(inner or passage.headings), passage.answer)


def names(settings: Settings, documents: Sequence[Document]) -> list[str]:
    """What the business is called. A lone document is about the whole of it, so its title counts too."""
    titles = [document.title for document in documents if document.passages and document.name != ANSWERS_NAME]
    return [settings.name, *(titles if len(titles) == 1 else ())]


def _told_apart(passage: Passage, title: str, titles: Mapping[str, set[str]]) -> Passage:
    """Under a heading that other documents have too, only the title says which of them is meant."""
    if title in passage.headings and len(titles[passage.topic]) > 1 and closed(title) not in passage.lead:
        return replace(passage, lead=(closed(title), *passage.lead))
    return passage


def _reading(passage: Passage) -> Reading:
    return Reading(passage.id, passage.topic, passage.sentences, passage.lead)
