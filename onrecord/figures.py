"""Figures, in digits or in words, which the corpus must not hold."""

import re
from functools import cache

from onrecord.catalog.cells import fold
from onrecord.language import pack

# `\d` knows the decimal digits of every script, but not fractions, raised digits, Roman or circled numerals.
_NUMERALS = "".join(c for c in map(chr, range(0x3300)) if c.isnumeric() and not c.isdecimal())


@cache
def _figure(language: str) -> re.Pattern[str]:
    data = pack(language, "figures")
    written = data["words"].split()
    words = "|".join(dict.fromkeys([*data["in_context"], *written, *map(fold, written)]))
    numeral = rf"[\d{_NUMERALS}]"
    single = rf"(?:[$€£¥]?{numeral}+(?:[.,:/]\d+)*%?|(?<![^\W\d_{_NUMERALS}])(?:{words})(?![^\W\d_{_NUMERALS}]))"
    return re.compile(rf"{single}(?:[ \u00a0\u202f-]{single})*", re.IGNORECASE)


def has_figure(text: str, language: str) -> bool:
    return _figure(language).search(text) is not None


def mask_figures(text: str, language: str) -> str:
    return _figure(language).sub(pack(language, "figures")["mask"], text)


def without_figures(text: str, language: str) -> str:
    return _figure(language).sub("", text)
