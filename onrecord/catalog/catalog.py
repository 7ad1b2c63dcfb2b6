"""The catalog tools. Each call answers from the source as it stands, or not at all."""

import logging
import re
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from math import inf
from zoneinfo import ZoneInfo

import numpy as np

from onrecord.catalog.cells import fold, header_key, text
from onrecord.catalog.column import Column, Mask
from onrecord.catalog.snapshot import Snapshot, SnapshotBuilder
from onrecord.catalog.sources import open_source
from onrecord.catalog.table import SourceMismatch
from onrecord.catalog.values import Criterion, Directory, Item, Matches, Order, Value
from onrecord.config import FILE
from onrecord.errors import OnRecordError, SourceUnavailable, UnknownReference
from onrecord.settings import NUMERIC, Field, Settings

log = logging.getLogger(__name__)


def as_words(column: str) -> str:
    """`petsAllowed`, `PETS_ALLOWED` and `Pets allowed` are all "pets allowed"."""
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", column).lower().split())


class Catalog:
    """Thread-safe. Settings that do not fit the source fail here. A source that is merely unwell fails each call."""

    def __init__(self, settings: Settings, clock: Callable[[], datetime] | None = None) -> None:
        if (catalog := settings.catalog) is None:
            raise OnRecordError("This agent has no catalog. Add a [catalog] section to agent.toml.")
        identity = {header_key(catalog.id_column), header_key(catalog.name_column)}
        self.fields: Mapping[str, Field] = {
            column: field.model_copy(update={"label": field.label or as_words(column)})
            for column, field in catalog.fields.items()
            if header_key(column) not in identity
        }
        money = tuple(column for column, field in self.fields.items() if field.type == "money")
        self.price_columns: tuple[str, ...] = catalog.price or money[:1]
        self._settings, self._zone = catalog, ZoneInfo(settings.timezone)
        self._clock = clock or (lambda: datetime.now(UTC))
        written = settings.folder / FILE
        set_up = written.stat().st_mtime if written.exists() else inf
        self._source = open_source(catalog.source, catalog.table, settings.folder, settings.language, set_up)
        self._builder = SnapshotBuilder(settings, catalog, self.fields, self._source.name)
        self._lock = threading.RLock()
        self._version: Hashable = object()
        self._latest: Snapshot | str = ""
        """What that version held, or what was wrong with it."""
        self._logged: set[str] = set()
        self._spans: dict[str, tuple[Decimal, Decimal]] = {}
        self._directory = Directory({}, {}, {}, self._spans)
        self._named_by: list[object] = []
        try:
            self._refresh()
        except SourceMismatch:
            self.close()
            raise
        except SourceUnavailable:
            pass

    def details(self, reference: str) -> Item:
        snapshot = self._current()
        if (row := snapshot.rows.get(fold(text(reference)))) is None:
            raise UnknownReference(f"No item has the reference {reference!r}.")
        return snapshot.item(row)

    def search(
        self,
        criteria: Sequence[Criterion],
        order: Order | None = None,
        limit: int = 3,
        offset: int = 0,
        among: Sequence[str] | None = None,
    ) -> Matches:
        """With `among`, only the items with those references count."""
        snapshot = self._current()
        rows = np.flatnonzero(self._matching(snapshot, criteria))
        if among is not None:
            rows = rows[np.isin(rows, [snapshot.rows.get(fold(reference), -1) for reference in among])]
        if order:
            keys = self._column(snapshot, order.column).sort_keys(rows, order.descending)
            rows = rows[np.argsort(keys, kind="stable")]
        return Matches(len(rows), tuple(map(snapshot.item, rows[offset : offset + limit].tolist())))

    def facets(self, criteria: Sequence[Criterion], columns: Iterable[str]) -> dict[str, dict[Value, int]]:
        """How many of the matches hold each value, commonest first. Empty cells are not counted."""
        snapshot = self._current()
        matching = self._matching(snapshot, criteria)
        return {column: self._column(snapshot, column).counts(matching) for column in columns}

    def directory(self) -> Directory:
        """The same object until a name or a choice changes. While the source is unwell, the last one known."""
        with suppress(SourceUnavailable):
            self._current()
        return self._directory

    def items(self) -> Iterable[Item]:
        snapshot = self._current()
        return map(snapshot.item, range(len(snapshot.references)))

    def problems(self) -> tuple[str, ...]:
        """The cells that are treated as empty because they cannot be read, each with its remedy."""
        with self._lock:
            return self._refresh().problems

    def close(self) -> None:
        with self._lock:
            self._source.close()

    def _column(self, snapshot: Snapshot, column: str) -> Column:
        if column not in snapshot.columns:
            raise OnRecordError(f"{column!r} is not a listed field. Those are: {', '.join(self.fields)}.")
        return snapshot.columns[column]

    def _matching(self, snapshot: Snapshot, criteria: Sequence[Criterion]) -> Mask:
        matching = np.ones(len(snapshot.references), np.bool_)
        for criterion in criteria:
            matching &= self._column(snapshot, criterion.column).matching(criterion)
        return matching

    def _current(self) -> Snapshot:
        with self._lock:
            try:
                snapshot = self._refresh()
            except SourceUnavailable as error:
                self._report([f"Nothing is said from the catalog. {error}"])
                raise
            self._report([f"{problem} Until then it counts as empty." for problem in snapshot.problems])
            return snapshot

    def _report(self, messages: list[str]) -> None:
        """Logs each fault once for as long as it lasts."""
        for message in messages:
            if message not in self._logged:
                log.warning("%s", message)
        self._logged = set(messages)

    def _refresh(self) -> Snapshot:
        # The version is taken first: a change during the read then shows as a new version next time.
        if (version := self._source.version()) != self._version:
            self._version = object()
            try:
                self._latest = self._builder.build(self._source.read(self._builder.wanted))
                self._update_directory(self._latest)
            except SourceUnavailable as error:
                if isinstance(error, SourceMismatch) or not self._source.is_file:
                    raise
                self._latest = str(error)
            self._version = version
        if isinstance(self._latest, str):
            raise SourceUnavailable(self._latest)
        self._check_age()
        return self._latest

    def _check_age(self) -> None:
        now, expires, days = self._clock(), self._settings.expires, self._settings.max_age_days
        if expires and now.astimezone(self._zone).date() > expires:
            raise SourceUnavailable(f"{self._source.name} expired on {expires}. Check it, then move catalog.expires.")
        if days and (modified := self._source.modified()) and time.time() - modified > days * 86_400:
            raise SourceUnavailable(
                f"{self._source.name} was last saved over {days:g} days ago (catalog.max_age_days). Save it again."
            )

    def _update_directory(self, snapshot: Snapshot) -> None:
        columns = snapshot.columns
        identifying = [column for column in columns.values() if column.field.identifies]
        choices = {name: column.choices for name, column in columns.items() if column.field.type in ("choice", "list")}
        spans = {
            name: span for name, column in columns.items() if column.field.type in NUMERIC and (span := column.span)
        }
        named_by: list[object] = [
            snapshot.references,
            snapshot.names,
            snapshot.hidden,
            identifying,
            choices,
            set(spans),
        ]
        if named_by == self._named_by:
            self._spans.update(spans)  # In place: a new price is no reason to index every name again.
            return
        aliases = {
            reference: tuple([value for column in identifying if isinstance(value := column[row], str)])
            for row, reference in enumerate(snapshot.references)
        }
        self._named_by, self._spans = named_by, spans
        self._directory = Directory(
            dict(zip(snapshot.references, snapshot.names, strict=True)), aliases, choices, spans, snapshot.hidden
        )
