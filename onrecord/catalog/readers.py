"""Turns a column's cells into values of its field's type."""

import re
from collections.abc import Collection, Hashable
from unicodedata import is_normalized

from onrecord.catalog.amounts import AmountReader
from onrecord.catalog.cells import Cell, Unreadable, fold, is_blank, keyword, lines, text, truth, vocabulary
from onrecord.catalog.dates import DateReader
from onrecord.catalog.values import Value
from onrecord.figures import has_figure
from onrecord.language import pack
from onrecord.settings import NUMERIC, CatalogSettings, Field

MANGLED = re.compile(r"\d[.,]\d+e\+\d+")


class CellReader:
    """Some cells can only be read in the light of the others, so it is made from all of a column's distinct cells."""

    def __init__(
        self, field: Field, cells: Collection[Cell], catalog: CatalogSettings, language: str, currency: str
    ) -> None:
        self._type, self._language = field.type, language
        self._separators = re.compile(f"[{re.escape(pack(language, 'cells')['list_separators'])}]")
        self._figures: AmountReader | DateReader | None = None
        self._spellings: dict[str, str] = {}
        self.convention: Hashable = None
        """While this stays the same, so does each cell's value."""
        if field.type in NUMERIC:
            self._figures = AmountReader(field, language, currency, catalog.decimal, cells)
        elif field.type == "date":
            self._figures = DateReader(language, catalog.date_order, cells)
        elif field.type in ("choice", "list"):
            self._spellings = self._usual_spellings(field, cells)
            self.convention = tuple(self._spellings.values())
        if self._figures:
            self.convention = self._figures.convention

    def __call__(self, cell: Cell) -> Value:
        written = text(cell)
        folded = fold(written)
        if is_blank(folded, self._language):
            return None
        if self._figures or self._type == "yes_no":
            if folded in vocabulary(self._language, "no_figure"):
                return None
            if self._figures:
                return self._figure(self._figures, cell, folded)
            if (answer := truth(folded, self._language)) is None:
                raise Unreadable('is neither yes nor no. Correct it, or give the field the type "choice"')
            return answer
        if self._type == "choice":
            return self._spellings[keyword(written)]
        if self._type == "list":
            return tuple(dict.fromkeys(self._spellings[keyword(member)] for member in self._members(cell))) or None
        if self._type == "prose":
            return self._prose(cell)
        if self._type in ("phone", "code") and MANGLED.fullmatch(folded):
            raise Unreadable("lost its last digits in a spreadsheet. Format the column as text and type it again")
        return written

    def _figure(self, read: AmountReader | DateReader, cell: Cell, folded: str) -> Value:
        if any(map(str.isdigit, folded)):
            return read(cell)
        if self._type != "date" and folded in vocabulary(self._language, "free" if self._type == "money" else "nought"):
            return read(0)
        # There are countless ways to write "ask us". Only "two hundred" is a figure that the owner would miss.
        return read(cell) if has_figure(folded, self._language) else None

    def _members(self, cell: Cell) -> list[str]:
        if self._type == "choice":
            return [text(cell)]
        members = (
            member.strip(" •*[]\"'").removeprefix("- ") for member in self._separators.split("\n".join(lines(cell)))
        )
        return [member for member in members if not is_blank(fold(member), self._language)]

    def _usual_spellings(self, field: Field, cells: Collection[Cell]) -> dict[str, str]:
        """One spelling for `Leeds`, `LEEDS` and `leeds`: that of agent.toml, else the first in mixed case."""
        found = [member for cell in cells for member in self._members(cell)]
        found.sort(
            key=lambda word: (word.endswith("."), not is_normalized("NFKC", word), word.isupper(), word.islower())
        )
        return {keyword(word): word for word in reversed([*field.ranked, *field.values, *found])}

    @staticmethod
    def _prose(cell: Cell) -> str:
        """A line that the next one does not carry on, such as a bullet, ends a sentence."""
        parts = [line.lstrip("•* ").removeprefix("- ") for line in lines(cell)]
        ends = [
            "." if line[-1:].isalnum() and following[:1].isupper() else ""
            for line, following in zip(parts, [*parts[1:], ""], strict=True)
        ]
        return " ".join(line + end for line, end in zip(parts, ends, strict=True))
