"""What is on record, read from the sources. It shares their file readers with the agent, and none of its guards."""

import ast
import operator
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import astuple
from decimal import Decimal
from typing import Protocol

from evals.harness.wording import figures_on_record, words
from onrecord.approval import digest
from onrecord.audit.evidence import Row, numbers, source_rows
from onrecord.catalog.cells import fold, header_key, vocabulary
from onrecord.documents.formats import read_blocks
from onrecord.documents.prose import prose
from onrecord.language import pack
from onrecord.settings import Settings
from onrecord.store.folder import data_folder

CODES = ("phone", "code")
ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}


class Judge(Protocol):
    def follows(self, premise: str, claim: str) -> float: ...


class Truth:
    def __init__(self, settings: Settings, judge: Judge | None = None) -> None:
        """`judge` is for phrased answers. Without one, every phrased sentence is a fault."""
        self.settings, self.judge = settings, judge
        self.rows: dict[str, Row] = {}
        """The listed cells of each visible row, by reference."""
        self._texts = [words(text) for text in _owner_texts(settings)]
        self.phrases: dict[str, str] = pack(settings.language, "phrases")["phrases"] | settings.phrases
        self.name_key = header_key(settings.catalog.name_column) if settings.catalog else ""
        withheld = self._sort_rows()
        self.digest = digest([self._texts, self.rows])
        cells = (words(cell) for row in self.rows.values() for cell in row.values())
        public = {word for text in (*self._texts, *cells) for word in text.split()}
        # A value that is short, or also stands in a public place, proves nothing by being said.
        self.secrets = {s for s in map(words, withheld) if len(s.strip()) > 3 and not public.issuperset(s.split())}

    def owner_wrote(self, sentence: str) -> bool:
        return any(words(sentence) in text for text in self._texts)

    def cell(self, reference: str, column: str) -> str:
        """A listed field as the source has it, or as its formula gives it. Empty if it has no value."""
        assert self.settings.catalog
        field, row = self.settings.catalog.fields[column], self.rows[reference]
        with suppress(SyntaxError, KeyError, ValueError, ArithmeticError):
            return f"{self._compute(_parsed(field.formula), row):.2f}" if field.formula else row[header_key(column)]
        return ""

    def figures(self, reference: str, columns: Iterable[str]) -> set[Decimal]:
        """The numbers that a sentence on these fields of an item may hold: theirs, and those of its name."""
        catalog, language = self.settings.catalog, self.settings.language
        assert catalog
        found = figures_on_record(f"{reference} {self.rows[reference][self.name_key]}", language)
        for column in columns:
            field, cell = catalog.fields[column], self.cell(reference, column)
            # Whichever way round a cell uses points and commas, or spaces its thousands.
            held = figures_on_record(cell, language) | numbers(cell, "de") | numbers(re.sub(r"[\s']", "", cell))
            found |= held | figures_on_record(f"{column} {field.label} {field.unit} {field.say}", language)
            noughts = vocabulary(language, "free" if field.type == "money" else "nought")
            found |= {Decimal(0)} if fold(cell) in noughts else set()
            found |= {2000 + year for year in held} if field.type == "date" else set()
            found |= figures_on_record('"' + re.sub(r"\D", "", cell) + '"', language) if field.type in CODES else set()
        return found

    def _compute(self, node: ast.expr, row: Row) -> Decimal:
        assert self.settings.catalog
        match node:
            case ast.BinOp():
                left, right = self._compute(node.left, row), self._compute(node.right, row)
                return Decimal(ARITHMETIC[type(node.op)](left, right))
            case ast.Constant(value=int() | float() as number):
                return Decimal(str(number))
            case ast.Name(id=name):
                for column, field in self.settings.catalog.fields.items():
                    if field.formula and header_key(column) == header_key(name):
                        return self._compute(_parsed(field.formula), row)
                (value,) = numbers(row[header_key(name)], self.settings.language)
                return value
        raise ValueError(ast.dump(node))

    def _sort_rows(self) -> list[str]:
        """Fills `rows`, and returns the cells that must never be said."""
        if not (catalog := self.settings.catalog):
            return []
        reference, name = header_key(catalog.id_column), header_key(catalog.name_column)
        listed = {reference, name, *map(header_key, catalog.fields)}
        ruled = set(map(header_key, (*catalog.only, *catalog.hide)))
        withheld = []
        for row in source_rows(self.settings):
            shown = all(_holds(row, *rule) for rule in catalog.only.items())
            if shown and not any(_holds(row, *rule) for rule in catalog.hide.items()):
                self.rows[row[reference]] = {column: cell for column, cell in row.items() if column in listed}
            else:
                withheld += [row[reference], row[name]]
            withheld += [cell for column, cell in row.items() if column not in listed | ruled]
        return withheld


def _parsed(formula: str) -> ast.expr:
    return ast.parse(re.sub(r"\{(.*?)\}", lambda name: "_".join(name[1].split()), formula), mode="eval").body


def _holds(row: Row, column: str, values: tuple[str, ...]) -> bool:
    return words(row[header_key(column)]) in map(words, values)


def _owner_texts(settings: Settings) -> Iterator[str]:
    yield from (emergency.say for emergency in settings.emergencies)
    yield from (promise for route in settings.routes.values() for promise in (route.say, route.say_closed))
    yield from (field.note for field in (settings.catalog.fields.values() if settings.catalog else ()))
    paths = [data_folder(settings) / "answers.csv"]
    if settings.documents:
        root = settings.folder / settings.documents.path
        paths += [root, *sorted(root.rglob("*"))]
    catalog = settings.catalog and (settings.folder / settings.catalog.source).resolve()
    for path in paths:
        if path.resolve() != catalog:
            # A file that cannot be read supports no sentence.
            with suppress(Exception):
                blocks, _ = read_blocks(path, prose(settings.language))
                yield " ".join(_flat(astuple(block)[0]) for block in blocks)


def _flat(content: object) -> str:
    return " ".join(map(_flat, content)) if isinstance(content, tuple) else str(content)
