"""One field of every item, held so that a search is a few array operations."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from datetime import date
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onrecord.catalog.cells import keyword
from onrecord.catalog.periods import conversion
from onrecord.catalog.values import Amount, Criterion, Period, Value
from onrecord.errors import OnRecordError
from onrecord.settings import NUMERIC, Field

Indexes = NDArray[np.intp]
Mask = NDArray[np.bool_]
Figures = NDArray[np.float64]


def encode(cells: Sequence[Hashable]) -> tuple[list[Any], Indexes]:
    """The distinct cells, and each row's index among them."""
    distinct = list(dict.fromkeys(cells))
    index = dict(zip(distinct, range(len(distinct)), strict=True))
    return distinct, np.fromiter(map(index.__getitem__, cells), np.intp, len(cells))


class Column:
    """Holds each distinct value once. A test runs on those, and `codes` spreads the outcome over the rows."""

    def __init__(self, field: Field, values: Sequence[Any], codes: Indexes, currency: str) -> None:
        self.field, self.values, self.codes = field, values, codes
        self._filled = np.fromiter((value is not None for value in values), np.bool_, len(values))
        if field.type in NUMERIC:
            amounts = [value or Amount(Decimal("NaN")) for value in values]
            self._low = np.array([float(amount.value) for amount in amounts])
            self._high = np.fmax(self._low, np.array([np.nan if a.high is None else float(a.high) for a in amounts]))
            self._terms, self._term = encode([(amount.per, amount.currency) for amount in amounts])
            usage = np.bincount(self._term[codes][self._filled[codes]], minlength=len(self._terms))
            usual_per, usual_currency = self._terms[int(usage.argmax())] if self._terms else (None, None)
            self._per: Period | None = field.per or usual_per
            own = field.currency or currency
            self._currency = own if any(code == own for _, code in self._terms) else usual_currency
        elif field.type in ("date", "yes_no"):
            self._low = self._high = np.array([np.nan if value is None else _ordinal(value) for value in values])

    def __getitem__(self, row: int) -> Value:
        value: Value = self.values[self.codes[row]]
        return value

    def matching(self, criterion: Criterion) -> Mask:
        wanted, test = criterion.value, criterion.test
        if isinstance(wanted, tuple) and test in ("in", "=", "not_in", "!="):
            found = np.zeros(len(self.values), np.bool_)
            for word in wanted:
                found[self._by_word.get(keyword(word), [])] = True
            return (found if test in ("in", "=") else self._filled & ~found)[self.codes]
        if isinstance(wanted, Amount) and self.field.type in NUMERIC and test not in ("in", "not_in"):
            least, most = (self._in_each_term(n, wanted) for n in (wanted.value, wanted.high or wanted.value))
        elif isinstance(wanted, date | bool) and self.field.type == ("date" if isinstance(wanted, date) else "yes_no"):
            least = most = np.full(len(self.values), _ordinal(wanted))
        else:
            raise OnRecordError(f"The {self.field.type} field {criterion.column!r} cannot be tested that way.")
        low, high = self._low, self._high
        # A cell matches if a figure that it states does: any in a range, and the named one in "from 80".
        if test in ("<", "<="):
            found = low < most if test == "<" else low <= most
        elif test in (">", ">="):
            found = high > least if test == ">" else high >= least
        else:
            found = (low <= most) & (high >= least) if test in ("=", "in") else (low > most) | (high < least)
        return found[self.codes]

    def sort_keys(self, rows: Indexes, descending: bool) -> Figures:
        """NaN, which sorts last, for what is empty or cannot be compared."""
        if self.field.type in NUMERIC:
            keys = (self._high if descending else self._low) / self._in_each_term(Decimal(1), Amount(Decimal(1)))
        else:
            keys = self._low if self.field.type in ("date", "yes_no") else self._ranks
        chosen: Figures = keys[self.codes[rows]]
        return -chosen if descending else chosen

    def counts(self, rows: Mask) -> dict[Value, int]:
        """Commonest first. A list counts toward each of its members."""
        tally = np.bincount(self.codes[rows], minlength=len(self.values)) * self._filled
        counts: Counter[Value] = Counter()
        for code in np.flatnonzero(tally).tolist():
            for member in _members(self.values[code]):
                counts[member] += int(tally[code])
        return dict(counts.most_common())

    @cached_property
    def choices(self) -> tuple[str, ...]:
        return tuple(sorted({member for value in self.values if value is not None for member in _members(value)}))

    @cached_property
    def span(self) -> tuple[Decimal, Decimal] | None:
        if not self._filled.any():
            return None
        least, most = self.values[int(np.nanargmin(self._low))], self.values[int(np.nanargmax(self._high))]
        return least.value, most.value if most.high is None else most.high

    def _in_each_term(self, figure: Decimal, wanted: Amount) -> Figures:
        """A caller's figure in each value's own period. NaN, which fails every test, where the two do not compare."""
        figures = []
        for per, currency in self._terms:
            factor = conversion(wanted.per or self._per, per) if per else Fraction(1)
            comparable = currency is None or currency == (wanted.currency or self._currency)
            figures.append(float(Fraction(figure) * factor) if factor and comparable else np.nan)
        return np.array(figures)[self._term]

    @cached_property
    def _by_word(self) -> dict[str, list[int]]:
        codes = defaultdict(list)
        for code in np.flatnonzero(self._filled).tolist():
            for member in _members(self.values[code]):
                codes[keyword(str(member))].append(code)
        return dict(codes)

    @cached_property
    def _ranks(self) -> Figures:
        ranks = np.full(len(self.values), np.nan)
        for rank, word in enumerate(map(keyword, self.field.ranked) if self.field.ranked else sorted(self._by_word)):
            ranks[self._by_word.get(word, [])] = rank
        return ranks


def _ordinal(value: date | bool) -> float:
    return float(value.toordinal() if isinstance(value, date) else value)


def _members(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)
