"""What stands around the figures in a cell: a bound, a currency, a unit, a period, a basis."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from babel import Locale

from onrecord.catalog.cells import fold
from onrecord.catalog.values import Period
from onrecord.language import pack


@dataclass(frozen=True)
class Notation:
    bound: Any = "exactly"
    per: Period | None = None
    currencies: tuple[str, ...] = ()
    """What the sign could stand for, likeliest first."""
    sign_leads: bool = False
    unit: str = ""
    scales: tuple[int, int] = (1, 1)
    """What each figure is multiplied by: `80k`."""
    negative: bool = False
    basis: str = ""


def _by_word(table: Mapping[str, Iterable[str]]) -> dict[str, Any]:
    return {fold(word): meaning for meaning, words in table.items() for word in words}


def _any_of(words: Iterable[str]) -> str:
    ordered = sorted(words, key=len, reverse=True)
    return "|".join(re.escape(word) + (r"(?![a-z])\.?" if word[-1].isalpha() else "") for word in ordered) or "(?!)"


@cache
def currency_signs(language: str) -> dict[str, tuple[str, ...]]:
    locale = Locale.parse(language)
    signs: dict[str, tuple[str, ...]] = {code.lower(): (code,) for code in map(str, locale.currencies)}
    signs |= {fold(sign): (code,) for code, sign in locale.currency_symbols.items()}
    return signs | {fold(sign): tuple(codes) for sign, codes in pack(language, "cells")["currencies"].items()}


@cache
def unit_names(language: str) -> dict[str, str]:
    """How each unit is spoken, by the ways it is written."""
    kinds = pack(language, "cells")["units"].values()
    return _by_word({unit: [unit, *words] for units in kinds for unit, words in units.items()})


@cache
def period_names(language: str) -> dict[str, Period]:
    periods = pack(language, "cells")["periods"]
    nouns = _by_word(periods["nouns"])
    linked = {
        f"{link}{gap}{noun}": per for link in periods["links"] for gap in ("", " ") for noun, per in nouns.items()
    }
    glued = {link + noun for link in periods["links"] if link.isalpha() for noun in nouns}
    return {words: per for words, per in linked.items() if words not in glued} | _by_word(periods["adverbs"])


class Notations:
    """Reads a cell's shape: its folded text with `#` for each figure. A column has few shapes, however long it is."""

    def __init__(self, language: str, money: bool, nouns: frozenset[str]) -> None:
        words = pack(language, "cells")
        self._before, self._after = _by_word(words["bounds"]["before"]), _by_word(words["bounds"]["after"])
        self._signs = currency_signs(language) if money else {}
        endings = words["ordinal_endings"]
        idle = [*nouns, *endings, *(f"{ending} {noun}" for ending in endings for noun in nouns)]
        self._units = {} if money else dict.fromkeys(idle, "") | unit_names(language)
        self._bases = _by_word({basis: [basis, *forms] for basis, forms in words["bases"].items()} if money else {})
        self._periods = period_names(language)
        # Outside money, "m" is metres.
        self._scales = {word: n for word, n in words["multipliers"].items() if word not in self._units}
        sign, unit, scale = _any_of(self._signs), _any_of(self._units), _any_of(self._scales)

        def figure(n: int) -> str:
            return (
                rf"(?P<lead{n}>{sign})? ?#(?:[.,]-+(?! ?#))? ?(?P<scale{n}>{scale})? ?(?P<plus{n}>\+)? ?"
                rf"(?P<trail{n}>{sign})? ?(?P<unit{n}>{unit})? ?"
            )

        def basis(n: int) -> str:
            return rf"\(?(?P<basis{n}>{_any_of(self._bases)})?\)? ?" if self._bases else rf"(?P<basis{n}>)"

        self._shape = re.compile(
            rf"(?P<before>(?!{sign})(?:{_any_of(self._before)}))?:? ?(?P<minus>-(?! ))?{figure(0)}"
            rf"(?:(?:{_any_of(words['range'])}) ?{figure(1)})?"
            rf"{basis(0)}\(?(?P<per>{_any_of(self._periods)})?\)? ?{basis(1)}(?P<after>{_any_of(self._after)})?"
        )
        self.read = lru_cache(maxsize=1024)(self._read)

    def _read(self, shape: str) -> Notation | None:
        if not (match := self._shape.fullmatch(shape)):
            return None

        def meanings(table: Mapping[str, Any], *groups: str) -> list[Any]:
            found = filter(None, map(match.group, groups))
            return [table[word if word in table else word.removesuffix(".")] for word in found]

        ranged = shape.count("#") == 2
        bounds = set(meanings(self._before, "before") + meanings(self._after, "plus0", "plus1", "after"))
        if ranged and not (match["plus1"] or match["after"]):
            bounds.discard("from")  # "from 80 to 120"
        signs = meanings(self._signs, "lead0", "trail0", "lead1", "trail1")
        currencies = tuple(code for code in signs[0] if all(code in other for other in signs)) if signs else ()
        units = set(meanings(self._units, "unit0", "unit1"))
        if len(bounds) > 1 or len(units) > 1 or (signs and not currencies) or (ranged and bounds - {"about"}):
            return None
        first, second = (next(iter(meanings(self._scales, f"scale{n}")), 1) for n in (0, 1))
        return Notation(
            bound=next(iter(bounds), "exactly"),
            per=next(iter(meanings(self._periods, "per")), None),
            currencies=currencies,
            sign_leads=bool(match["lead0"]),
            unit=next(iter(units), ""),
            scales=(first, second),
            negative=bool(match["minus"]),
            basis=" ".join(meanings(self._bases, "basis0", "basis1")),
        )


notations = cache(Notations)
