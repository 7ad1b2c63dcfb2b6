"""The visible items at one moment. After an edit, only the cells that changed are read again."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

from onrecord.catalog.cells import Cell, Unreadable, fold, is_blank, text
from onrecord.catalog.column import Column, encode
from onrecord.catalog.formula import Formula, computing_order
from onrecord.catalog.readers import CellReader
from onrecord.catalog.rule import visible_rows
from onrecord.catalog.table import Table, Wanted
from onrecord.catalog.values import Item, Value
from onrecord.errors import SourceUnavailable
from onrecord.settings import CatalogSettings, Field, Settings

EXAMPLES = 5
"""How many faulty rows a message names."""


@dataclass(frozen=True)
class Snapshot:
    references: list[str]
    names: list[str]
    rows: dict[str, int]
    """By folded reference."""
    columns: dict[str, Column]
    problems: tuple[str, ...]
    """The cells that are held as empty because they could not be read."""
    hidden: tuple[str, ...]
    """The names of the rows that the row rule hides."""

    def item(self, row: int) -> Item:
        return Item(self.references[row], self.names[row], {name: column[row] for name, column in self.columns.items()})


@dataclass(frozen=True)
class _Parsed:
    cells: tuple[Cell, ...]
    convention: Hashable
    values: dict[Cell, Value]
    faults: dict[Cell, str]
    column: Column


class SnapshotBuilder:
    def __init__(self, settings: Settings, catalog: CatalogSettings, fields: Mapping[str, Field], source: str) -> None:
        self._settings, self._catalog, self._fields, self._source = settings, catalog, fields, source
        self._formulas = computing_order(fields, settings.currency)
        # A formula that uses its own field rescales a stored column: `price_cents / 100`.
        self._stored = [name for name in fields if name not in self._formulas or name in self._formulas[name].operands]
        self._parsed: dict[str, _Parsed] = {}
        self._computed: dict[str, tuple[list[Column], dict[Hashable, Value], Column]] = {}
        self._identity: tuple[Hashable, list[str], list[str], dict[str, int]] | None = None
        self.wanted: Wanted = {catalog.id_column: "catalog.id_column"}
        named = [(catalog.name_column, "name_column")]
        named += [(column, f"fields.{column}") for column in self._stored]
        named += [(column, f"only.{column}") for column in catalog.only]
        named += [(column, f"hide.{column}") for column in catalog.hide]
        for column, setting in named:
            self.wanted.setdefault(column, f"catalog.{setting}")

    def build(self, table: Table) -> Snapshot:
        whole = table.columns
        visible = visible_rows(table.columns, self._catalog.only, self._catalog.hide, self._settings.language)
        hidden = tuple(filter(None, map(text, compress(table.columns[self._catalog.name_column], (~visible).tolist()))))
        if not visible.all():
            keep = visible.tolist()
            kept = {name: tuple(compress(cells, keep)) for name, cells in table.columns.items()}
            table = Table(list(compress(table.rows, keep)), kept)
        identity = table.columns[self._catalog.id_column], table.columns[self._catalog.name_column]
        if not self._identity or self._identity[0] != identity:
            references = list(map(text, identity[0]))
            names = [text(name) or reference for name, reference in zip(identity[1], references, strict=True)]
            self._identity = identity, references, names, self._index(references, table.rows)
        _, references, names, rows = self._identity
        columns: dict[str, Column] = {}
        problems: list[str] = []
        for name in self._stored:
            parsed = self._parsed[name] = self._parse(name, table.columns[name], whole[name])
            columns[name] = parsed.column
            problems += self._problems(name, parsed, table.rows, references)
        for name, formula in self._formulas.items():
            columns[name] = self._compute(name, formula, [columns[operand] for operand in formula.operands])
        return Snapshot(
            references, names, rows, {name: columns[name] for name in self._fields}, tuple(problems), hidden
        )

    def _index(self, references: list[str], numbers: Sequence[int]) -> dict[str, int]:
        keys = list(map(fold, references))
        rows = dict(zip(keys, range(len(keys)), strict=True))
        missing = {key for key in rows if not key[-1:].isdigit() and is_blank(key, self._settings.language)}
        if len(rows) == len(keys) and not missing:
            return rows
        uses = Counter(keys)
        places = defaultdict(list)
        for key, number in zip(keys, numbers, strict=True):
            if key in missing or uses[key] > 1:
                places["no reference" if key in missing else f"the reference {references[rows[key]]!r}"].append(number)
        faults = [
            f"{what} in row{'s' * (len(found) > 1)} {', '.join(map(str, found[:EXAMPLES]))}"
            + "..." * (len(found) > EXAMPLES)
            for what, found in list(places.items())[:EXAMPLES]
        ]
        raise SourceUnavailable(
            f"{self._source} has duplicate or missing references: {'; '.join(faults)}. "
            f"Give each row its own {self._catalog.id_column!r}, or remove the row."
        )

    def _parse(self, name: str, cells: tuple[Cell, ...], whole: tuple[Cell, ...]) -> _Parsed:
        """Hidden rows still show how the `whole` column is written, so that a sale unsettles no other row."""
        earlier = self._parsed.get(name)
        if earlier and earlier.cells == cells:
            return earlier
        field, (distinct, codes) = self._fields[name], encode(cells)
        read = CellReader(field, dict.fromkeys(whole), self._catalog, self._settings.language, self._settings.currency)
        known = earlier.values if earlier and earlier.convention == read.convention else {}
        values: dict[Cell, Value] = {}
        faults: dict[Cell, str] = {}
        for cell in distinct:
            try:
                values[cell] = known[cell] if cell in known else read(cell)
            except Unreadable as fault:
                faults[cell] = str(fault)
        column = Column(field, list(map(values.get, distinct)), codes, self._settings.currency)
        shared = tuple(map(distinct.__getitem__, codes.tolist()))  # Equal cells as one object, to keep less in memory.
        return _Parsed(shared, read.convention, values, faults, column)

    def _problems(self, name: str, parsed: _Parsed, numbers: Sequence[int], references: list[str]) -> list[str]:
        rows = [row for row, cell in enumerate(parsed.cells) if cell in parsed.faults] if parsed.faults else []
        problems = [
            f"{self._source}, row {numbers[row]} ({references[row]}), column {name!r}: "
            f"{text(parsed.cells[row])[:60]!r} {parsed.faults[parsed.cells[row]]}."
            for row in rows[:EXAMPLES]
        ]
        more = f"{self._source}, column {name!r}: {len(rows) - EXAMPLES} more cells cannot be read."
        return problems + [more] * (len(rows) > EXAMPLES)

    def _compute(self, name: str, formula: Formula, operands: list[Column]) -> Column:
        earlier = self._computed.get(name)
        if earlier and earlier[0] == operands:
            return earlier[2]
        combinations, codes = encode(list(zip(*(operand.codes.tolist() for operand in operands), strict=True)))
        known = earlier[1] if earlier else {}
        results: dict[Hashable, Value] = {}
        values = []
        for combination in combinations:
            amounts = tuple([operand.values[code] for operand, code in zip(operands, combination, strict=True)])
            results[amounts] = value = known.get(amounts) or formula(amounts)
            values.append(value)
        column = Column(self._fields[name], values, codes, self._settings.currency)
        self._computed[name] = operands, results, column
        return column
