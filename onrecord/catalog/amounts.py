"""Reads figures as people write them. Whatever could mean two things is refused, never guessed."""

import re
from collections.abc import Iterable
from decimal import Decimal
from statistics import median

from onrecord.catalog.cells import Cell, Formatted, Unreadable, exact, fold, header_key, text
from onrecord.catalog.notation import Notation, notations, unit_names
from onrecord.catalog.values import Amount
from onrecord.settings import Field

# A digit straight after "m" or "ft" belongs to a unit.
FIGURE = re.compile(
    r"(?<!\d)(?!(?<=[mt])2(?!\d))(?:\d+|(?<![a-z.])(?=\.\d))(?:[.,]\d+|[ ']\d{3}(?!\d))*(?:e[+-]\d\d?)?", re.ASCII
)
GROUPED = re.compile(r"[1-9]\d{0,2}(?P<mark>[.,' ])(?:\d{3}(?:(?P=mark)\d{3})*|(?:\d\d,)+\d{3})")
UNSETTLED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
# Digits that only look like one figure once the layout is gone: two lines, `49<sup>99</sup>`, a footnote mark.
RUN_TOGETHER = re.compile(r"\d *(?:(?:[\r\n]|<[^<>]*>)[ \t]*)+\d|\d ?[²³¹⁰-⁹]")
OTHER_MARK = {".": ",", ",": "."}
LARGEST = Decimal(10) ** 15
CENT = Decimal("0.01")


def number(figure: str, mark: str) -> Decimal | None:
    """The figure's value if `mark` is its decimal mark, or None if it cannot be written that way."""
    digits, _, exponent = figure.partition("e")
    whole, marked, fraction = digits.partition(mark)
    if (marked and not fraction.isdigit()) or not (whole.isdigit() or not whole or GROUPED.fullmatch(whole)):
        return None
    whole = whole if whole.isdigit() else re.sub(r"\D", "", whole)
    return Decimal(f"{whole}.{fraction}e{exponent or 0}")


def figures_in(folded: str) -> tuple[list[str], str]:
    """A cell's figures, and its shape: the rest of it, with `#` for each."""
    return FIGURE.findall(folded), FIGURE.sub("#", folded.replace("#", "?"))


class AmountReader:
    def __init__(self, field: Field, language: str, currency: str, mark: str | None, cells: Iterable[Cell]) -> None:
        self._field, self._language, self._set_mark = field, language, mark
        self._currency = (field.currency or currency) if field.type == "money" else None
        self._unit = unit_names(language).get(fold(field.unit), fold(field.unit))
        nouns = {header_key(word) for word in (field.label, field.unit, *field.synonyms)} - {""}
        singulars = {noun.removesuffix("s") for noun in nouns} - {""}
        self._notations = notations(language, field.type == "money", frozenset(nouns | singulars))
        self.convention = mark or self._settle(cells)

    def _parts(self, cell: Cell) -> tuple[list[str], Notation | None]:
        figures, shape = figures_in(fold(text(cell)))
        return figures, self._notations.read(shape)

    def __call__(self, cell: Cell) -> Amount:
        if isinstance(cell, str) and cell.isascii() and cell.isdigit():
            return self._amount([Decimal(cell)], Notation())
        if isinstance(cell, int | float | Decimal) and not isinstance(cell, bool):
            return self._amount([exact(cell)], Notation())
        figures, notation = self._parts(cell)
        if notation is None or RUN_TOGETHER.search(str(cell)):
            raise Unreadable("is not a figure that can be read. Write it like 1250, from 80, 80-120 or 350 a week")
        if notation.unit and notation.unit != self._unit:
            if not self._unit:
                raise Unreadable(f'has a unit and its field has none. Set unit = "{notation.unit}" in agent.toml')
            raise Unreadable(f"is in {notation.unit}, but its field is in {self._field.unit}. Convert it")
        numbers = [self._number(figure, typed=isinstance(cell, Formatted)) for figure in figures]
        first, second = notation.scales
        if first == 1 and len(numbers) == 2 and numbers[0] <= numbers[1]:
            first = second  # "80-120k"
        numbers = [n * scale for n, scale in zip(numbers, (first, second), strict=False)]
        return self._amount([-numbers[0] if notation.negative else numbers[0], *numbers[1:]], notation)

    def _number(self, figure: str, typed: bool) -> Decimal:
        mark = "." if typed else self._set_mark
        if not mark and UNSETTLED.fullmatch(figure) and not (mark := self.convention):
            whole = figure.replace(",", "").replace(".", "")
            raise Unreadable(
                f"could mean {whole} or {Decimal(whole) / 1000}. Set the decimal mark: "
                f'decimal = "." or "," under [catalog] in agent.toml (--decimal for init)'
            )
        for candidate in mark or ".,":
            if (value := number(figure, candidate)) is not None:
                return value
        if self._set_mark:
            raise Unreadable(f'does not fit decimal = "{mark}" under [catalog] in agent.toml. Correct one of them')
        raise Unreadable("has separators in the wrong places. Write it like 1250.50")

    def _amount(self, numbers: list[Decimal], notation: Notation) -> Amount:
        if not all(n.is_finite() and abs(n) < LARGEST for n in numbers):
            raise Unreadable("is too large. A figure has at most 15 digits")
        if numbers[0] > numbers[-1]:
            raise Unreadable("is a range that runs backwards. Put the lower figure first")
        currency = self._currency
        if currency:
            if numbers[0] < 0:
                raise Unreadable('is a negative amount of money. Correct it, or give the field the type "number"')
            # A spreadsheet's division leaves a tail that nobody is charged.
            numbers = [n.quantize(CENT) if n != n.to_integral() and n != round(n, 4) else n for n in numbers]
            if notation.currencies and currency not in notation.currencies:
                currency = notation.currencies[0]
        low, high = tidy(numbers[0]), tidy(numbers[-1])
        per = notation.per or self._field.per
        return Amount(low, notation.bound, None if high == low else high, per, currency, notation.basis)

    def _settle(self, cells: Iterable[Cell]) -> str | None:
        """The decimal mark of a column that holds the likes of `1,250`, if all its evidence points one way."""
        cells = list(cells)
        if not any(isinstance(cell, str) and UNSETTLED.search(cell) for cell in cells):
            return None
        marks: set[str] = set()
        clear: list[Decimal] = []
        unsettled: list[str] = []
        for cell in cells:
            if isinstance(cell, int | float | Decimal | Formatted):
                clear.append(cell.number if isinstance(cell, Formatted) else exact(cell))
                continue
            figures, notation = self._parts(cell)
            for figure in figures if notation else ():
                if not UNSETTLED.fullmatch(figure):
                    readings = {mark: value for mark in ".," if (value := number(figure, mark)) is not None}
                    marks.update(readings if len(readings) == 1 else ())
                    clear.extend(list(readings.values())[:1])
                elif notation and notation.scales == (1, 1):
                    unsettled.append(figure)
                    # `$8,000` and `8.000 €` are each one region's way to write thousands, and nobody's for fractions.
                    customary = notation.currencies and notation.sign_leads == (figure[-4] == ",")
                    marks.update(OTHER_MARK[figure[-4]] if customary or self._field.type == "count" else ())
        typical = median([n for n in clear if n.is_finite() and n] or [Decimal(0)])
        # Among figures in the hundreds, `1,250` is not one and a quarter.
        marks.update(OTHER_MARK[figure[-4]] for figure in unsettled if (int(figure[:-4]) + 1) * 40 < typical)
        return marks.pop() if len(marks) == 1 else None


def tidy(value: Decimal) -> Decimal:
    """The same number however it was written: no exponent, and no zeros after the last decimal."""
    return Decimal(int(value)) if value == value.to_integral() else value.normalize()
