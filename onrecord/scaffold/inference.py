"""Works out a column's field from its header and its cells."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from statistics import mean
from string import ascii_uppercase
from typing import Any

from onrecord.catalog.amounts import figures_in
from onrecord.catalog.cells import Cell, fold, header_key, is_blank, lines, text, truth, vocabulary
from onrecord.catalog.dates import looks_like_date
from onrecord.catalog.notation import Notation, notations
from onrecord.language import pack
from onrecord.scaffold.headers import Header
from onrecord.settings import NUMERIC

Draft = dict[str, Any]
"""A field's settings, as they will be written."""

SAMPLE = 2_000
PHONE = re.compile(
    r"\+\d[\d ().-]{6,}|\(\d{2,4}\)[\d .-]{6,}|\d{3}([.-])\d{3}\1\d{4}|0\d{1,4}(?:[ .-]\d{2,6}){1,4}(?<=.{10})"
)
MOST_CHOICES = 1_000


class Sample:
    """A column's filled cells, spread evenly over its rows."""

    def __init__(self, cells: Sequence[Cell], language: str) -> None:
        self.language = language
        self.cells = [cell for cell in cells[:: len(cells) // SAMPLE + 1] if not is_blank(fold(text(cell)), language)]
        self.texts = [fold(text(cell)) for cell in self.cells]
        self.figures = [words for words in self.texts if any(map(str.isdigit, words))]

    def mostly(self, passing: int) -> bool:
        """Whether that many are most of the cells with digits. Words such as "ask us" may stand in for some."""
        return passing > 0.6 * len(self.figures) and passing >= 0.3 * len(self.texts)

    def notations(self, money: bool, nouns: frozenset[str] = frozenset()) -> list[Notation]:
        read = notations(self.language, money, nouns).read
        return [notation for words in self.figures if (notation := read(figures_in(words)[1]))]


def infer_field(column: str, cells: Sequence[Cell], language: str, currency: str | None) -> Draft:
    """With no `currency`, a money field takes whichever its cells show."""
    header, sample = Header(column, language), Sample(cells, language)
    field = _fixed_form(header, sample) or _money(header, sample, currency) or _measure(header, sample)
    field = field or _words(header, sample)
    field["label"] = header.label(whole=field["type"] not in NUMERIC)
    if "formula" in field:
        field["formula"] = f"{{{column}}} {field['formula']}"
    if header.hints("changes") and field["type"] not in NUMERIC:
        field["changes"] = True
    return field


def _fixed_form(header: Header, sample: Sample) -> Draft | None:
    """Yes/no, dates, phones and codes: none of them is a quantity, whatever digits it has."""
    language, figures = sample.language, sample.figures
    numeric = header.unit or header.currencies or any(map(header.hints, ("money", "area", "count", "number", "year")))
    answers = [words for words in sample.texts if words not in vocabulary(language, "no_figure")]
    if answers and all(truth(words, language) is not None for words in answers):
        letters = all(len(words) == 1 and words.isalpha() for words in answers) and header.hints("choice")
        flag = header.hints("flag") or (header.hints("money") and set(answers) == {"0", "1"})
        if (flag or not numeric or len(figures) < len(answers)) and not letters:
            return {"type": "yes_no"}
    dates = sum(
        isinstance(c, date) or looks_like_date(c, language, header.hints("date") and not numeric) for c in sample.cells
    )
    if sample.mostly(dates) and not header.hints("phone"):
        return {"type": "date"}
    if header.currencies or header.hints("money"):
        return None
    long_numbers = sum(len(re.findall(r"\d", words)) >= 6 for words in figures)
    if sample.mostly(long_numbers if header.hints("phone") else sum(bool(PHONE.fullmatch(words)) for words in figures)):
        return {"type": "phone"}
    padded = not numeric and any(re.fullmatch(r"0\d+", words) for words in figures)
    if (header.hints("code") or padded) and sample.mostly(sum(len(words.split()) <= 2 for words in figures)):
        return {"type": "code"}
    return None


def _money(header: Header, sample: Sample, currency: str | None) -> Draft | None:
    found = sample.notations(money=True)
    signs = Counter(notation.currencies for notation in found if notation.currencies)
    periods = {notation.per for notation in found}
    named = header.currencies or (header.hints("money") and not header.unit and not header.hints("not_money"))
    # A price column stays one however odd its cells are, so that each odd cell is reported instead of spoken.
    unpriced = set(sample.texts) <= vocabulary(sample.language, "no_figure") | vocabulary(sample.language, "free")
    priced = named and (unpriced or (sample.figures and len(found) >= 0.3 * len(sample.figures)))
    if not priced and not (sample.mostly(len(found)) and (signs or header.per or periods - {None})):
        return None
    if not named and not signs and header.label() != header.words:
        return None  # "Visits per month" has a period and is no price.
    field: Draft = {"type": "money"}
    if per := header.per or (periods.pop() if len(periods) == 1 else None):
        field["per"] = per
    codes = header.currencies
    if not codes and signs and (currency is None or signs.most_common(1)[0][1] > len(found) / 2):
        codes = signs.most_common(1)[0][0]
    if codes and currency not in codes:
        field["currency"] = codes[0]
    if header.scale and all(notation.scales == (1, 1) for notation in found):
        field["formula"] = header.scale
    return field


def _measure(header: Header, sample: Sample) -> Draft | None:
    label = header_key(header.label())
    nouns = frozenset({label, label.removesuffix("s")} - {""})
    found, more = sample.notations(False, nouns), []
    if len(found) < len(sample.figures) and any(map(header.hints, ("count", "number", "area"))):
        endings = (re.fullmatch(r"[\d.,+ -]+([a-z]+)", words) for words in sample.figures)
        more = sorted({ending[1] for ending in endings if ending} - nouns)[:4]  # "2 beds" under "Bedrooms"
        found = sample.notations(False, nouns | frozenset(more))
    if not sample.mostly(len(found)) and (sample.texts or not any(map(header.hints, ("count", "area")))):
        return None
    units = Counter(notation.unit for notation in found if notation.unit)
    compound = pack(sample.language, "cells").get("compound")
    if (len(units) > 1 and not header.unit) or (compound and re.search(compound, "\n".join(sample.figures))):
        return None  # "45 min" and "2 hours" are spoken as written.
    unit = header.unit or next(iter(units), "")
    if unit in pack(sample.language, "cells")["units"]["area"] or (header.hints("area") and not unit):
        field: Draft = {"type": "area"}
    elif not unit and header.hints("year") and all(re.search(r"\b[12]\d{3}\b", words) for words in sample.figures):
        field = {"type": "year"}
    elif not unit and header.hints("count"):
        field = {"type": "count"}
    elif more and not unit:
        field, unit = {"type": "number"}, more.pop()
    else:
        field = {"type": "number"}
    optional = {"unit": unit, "per": header.per, "synonyms": more if not units else []}
    return field | {key: value for key, value in optional.items() if value}


def _words(header: Header, sample: Sample) -> Draft:
    texts = sample.texts
    if header.hints("address") and not header.hints("not_address"):
        return {"type": "text", "identifies": True}
    if not texts or any("@" in words or "://" in words for words in texts):
        return {"type": "prose" if header.hints("prose") else "text"}
    separators = f"[{re.escape(pack(sample.language, 'cells')['list_separators'])}]"
    members = [part for cell in sample.cells for part in re.split(separators, fold("\n".join(lines(cell))))]
    short = mean(len(member.split()) for member in members) <= 3
    repeated = len({member.strip() for member in members}) <= len(members) / 2
    described = header.hints("prose") or header.hints("choice")
    if short and (header.hints("list") or (len(members) > 1.3 * len(texts) and repeated and not described)):
        return {"type": "list"}
    length = mean(len(words.split()) for words in texts)
    if header.hints("prose") or length >= 7:
        return {"type": "prose"}
    distinct = set(texts)
    if header.hints("graded") and distinct <= set(grades := list(ascii_uppercase[:7])) | set(map(str.lower, grades)):
        return {"type": "choice", "ranked": grades}
    few = len(distinct) <= min(max(len(texts) / 2, 20), MOST_CHOICES) and len(sample.figures) <= len(texts) / 2
    return {"type": "choice" if length <= 4 and (few or header.hints("choice")) else "text"}
