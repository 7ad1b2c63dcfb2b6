"""What a column's header says about it: `Monthly rent (EUR)`, `area_sqft`, `price_cents`."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from onrecord.catalog.catalog import as_words
from onrecord.catalog.cells import fold
from onrecord.catalog.notation import currency_signs, period_names, unit_names
from onrecord.catalog.values import Period
from onrecord.language import pack


def mentions(words: str, phrases: Iterable[str]) -> bool:
    return any(re.search(rf"(?<![a-z]){re.escape(fold(phrase))}s?(?![a-z])", fold(words)) for phrase in phrases)


def _unaccented(words: str) -> str:
    """Letter for letter, so that a place in it is the same place in `words`."""
    return "".join(plain if len(plain := fold(letter)) == 1 else letter for letter in words)


class Header:
    def __init__(self, column: str, language: str) -> None:
        self._pack = pack(language, "columns")
        self.words = as_words(column).replace("-", " ")
        self._rest = unicodedata.normalize("NFKC", self.words)
        codes = self._pack["currencies"]["codes"]
        signs = {sign: found for sign, found in currency_signs(language).items() if sign in codes or not sign.isalpha()}
        scales = {word: scale for scale, words in self._pack["scales"].items() for word in words}
        self.currencies: tuple[str, ...] = self._take(signs) or ()
        # A short form counts only with its slash: "/m" is a month, and the "a d" of "vitamin a d" is no day.
        self.per: Period | None = self._take(
            {k: v for k, v in period_names(language).items() if k[0] == "/" or k[-2] != " "}
        )
        self.scale: str = self._take(scales) or "" if self.currencies or self.hints("money") else ""
        self.unit: str = "" if self.currencies else self._take_unit(unit_names(language))

    def hints(self, kind: str) -> bool:
        return mentions(self.words, self._pack["hints"][kind])

    def label(self, whole: bool = False) -> str:
        """Without the unit, currency and period, which are spoken with the figure, unless `whole`."""
        words = re.sub(r"[()\[\]?:*,]", " ", self.words if whole else self._rest).split()
        while words and (words[-1] in self._pack["asides"] or words[-1] == "/"):
            words.pop()
        label = " ".join(self._pack["abbreviations"].get(word, word) for word in words)
        for spelling in self._pack["spellings"]:
            label = self._spelled(label, spelling)
        opener = next((opener for opener in self._pack["openers"] if label.startswith(f"{opener} ")), "")
        return label.removeprefix(opener).strip() or (self.words if whole else self.label(whole=True))

    @staticmethod
    def _spelled(label: str, spelling: str) -> str:
        """With the accents, hyphens and short words that a header such as `depot_garantie` leaves out."""
        bare = " ".join(re.findall(r"\w+", re.sub(r"\[.*?\]", "", _unaccented(spelling))))
        found = re.search(rf"\b{bare}(?=s?\b)", _unaccented(label))
        return label[: found.start()] + re.sub(r"[\[\]]", "", spelling) + label[found.end() :] if found else label

    def _take(self, meanings: Mapping[str, Any], ending: str = "") -> Any:
        """The meaning of the longest of these phrases in the header, which then leaves the label."""
        rest = _unaccented(self._rest)
        for phrase in sorted(meanings, key=len, reverse=True):
            start, end = (r"(?<!\w)" * phrase[0].isalnum(), r"(?![\w])" * phrase[-1].isalnum())
            if phrase in rest and (match := re.search(start + re.escape(phrase) + end + ending, rest)):
                self._rest = f"{self._rest[: match.start()]} {self._rest[match.end() :]}"
                return meanings[phrase]
        return None

    def _take_unit(self, units: Mapping[str, str]) -> str:
        """A unit ends its header. After "per" it is what a price buys, and stays in the label."""
        if "/" in self._rest or mentions(self._rest, self._pack["per"]) or self.hints("year"):
            return ""
        return self._take(units, ending=r"(?=[\s.)\]]*$)") or ""
