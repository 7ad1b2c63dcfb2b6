"""What the catalog tools take and return."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, Literal

Period = Literal["hour", "day", "night", "week", "month", "quarter", "year"]


@dataclass(frozen=True)
class Amount:
    """A number with whatever qualified it in its cell: "from 80", "80-120", "350 a week"."""

    value: Decimal
    bound: Literal["exactly", "from", "up_to", "about"] = "exactly"
    high: Decimal | None = None
    """The upper end of a range."""
    per: Period | None = None
    """The cell's own period, else the field's."""
    currency: str | None = None
    """An ISO code, for money."""
    basis: str = ""
    """What its cell says that a sum includes or leaves out, as it is spoken: "hors taxes"."""


Value = Amount | bool | date | str | tuple[str, ...] | None
"""None is an empty cell: not on record, which is neither "no" nor zero."""


def plain(value: Value) -> Any:
    """A value as JSON: an exact amount as a number, a qualified one as an object."""
    if isinstance(value, Amount):
        low, high = (n if n is None else int(n) if n == int(n) else float(n) for n in (value.value, value.high))
        return low if value.bound == "exactly" and high is None else {"value": low, "bound": value.bound, "high": high}
    if isinstance(value, date):
        return value.isoformat()
    return list(value) if isinstance(value, tuple) else value


@dataclass(frozen=True)
class Item:
    reference: str
    name: str
    values: Mapping[str, Value]
    """Exactly the listed fields, computed ones included, by column."""


@dataclass(frozen=True)
class Criterion:
    """One exact filter. An empty cell matches none, not even `not_in`."""

    column: str
    test: Literal["=", "!=", "<", "<=", ">", ">=", "in", "not_in"]
    value: Amount | bool | date | tuple[str, ...]
    """Choices and lists take `in` (any of these) and `not_in` (none of these), with a tuple."""


@dataclass(frozen=True)
class Order:
    """Empty cells come last, whichever the direction."""

    column: str
    descending: bool = False


@dataclass(frozen=True)
class Matches:
    total: int
    items: tuple[Item, ...]

    @property
    def returned(self) -> int:
        return len(self.items)


@dataclass(frozen=True, eq=False)
class Directory:
    """What the visible items are called, for recognising a caller's words. Nothing is spoken from it."""

    names: Mapping[str, str]
    """By reference."""
    aliases: Mapping[str, tuple[str, ...]]
    """By reference: the values of the fields that identify an item, such as its address."""
    choices: Mapping[str, tuple[str, ...]]
    """By column: the distinct values of each choice or list field."""
    spans: Mapping[str, tuple[Decimal, Decimal]]
    """By column: the least and the greatest value of each numeric field."""
    hidden: tuple[str, ...] = ()
    """The names of the rows that the row rule hides, so that documents which mention them can be held back."""
