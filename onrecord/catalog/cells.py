"""A cell as a source holds it, and the words in it."""

import html
import re
import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal
from functools import cache

from onrecord.language import pack

Cell = Hashable
"""Text, or whatever a workbook or a database driver gives: a number, a date, a boolean, None."""

TAG = re.compile(r"</?[a-zA-Z][a-zA-Z0-9:]*(?:\s[^<>]*)?/?>|<!--")
BLOCKS = ["br", "p", "div", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6"]
INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
ACCENTS = re.compile("[\u0300-\u036f]")
PLAIN_MARKS = str.maketrans("‐‑‒–—−’‘", "------''")


class Unreadable(ValueError):
    """A cell that would have to be guessed at. The message finishes a sentence that begins with the cell."""


@dataclass(frozen=True)
class Formatted:
    """A workbook's number with the signs and words that its format shows around it."""

    number: Decimal
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.before}{self.number:f}{self.after}"


def exact(number: int | float | Decimal) -> Decimal:
    """Spreadsheets keep fifteen digits: what a float holds beyond them is noise."""
    return Decimal(f"{number:.15g}") if isinstance(number, float) else Decimal(number)


def lines(cell: Cell) -> list[str]:
    """A cell's text without markup or padding, line by line."""
    text = _written(cell)
    if TAG.search(text):
        text = _without_markup(text)
    elif "&" in text:
        text = re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)
    text = unicodedata.normalize("NFC", INVISIBLE.sub("", text))
    return [" ".join(words) for line in text.splitlines() if (words := line.split())]


def text(cell: Cell) -> str:
    if isinstance(cell, str) and cell.isascii() and cell.isprintable() and "<" not in cell and "&" not in cell:
        return " ".join(_written(cell).split())
    return " ".join(lines(cell))


def fold(words: str) -> str:
    """What is left when case, accents and typography are set aside."""
    if words.isascii():
        return words.lower()
    return ACCENTS.sub("", unicodedata.normalize("NFKD", words)).casefold().translate(PLAIN_MARKS)


def keyword(words: str) -> str:
    """Equal for `Sold`, `SOLD` and `sold.`."""
    return fold(words).rstrip(".!")


def header_key(header: Cell) -> str:
    """Equal for `Pets allowed`, `pets_allowed` and `PETS-ALLOWED`."""
    return re.sub(r"[\s_-]+", " ", fold(text(header))).strip()


@cache
def vocabulary(language: str, name: str) -> frozenset[str]:
    return frozenset(map(fold, pack(language, "cells")[name]))


def is_blank(folded: str, language: str) -> bool:
    return not folded.strip("-?./ ") or folded in vocabulary(language, "blank")


def truth(folded: str, language: str) -> bool | None:
    folded = keyword(folded)
    return True if folded in vocabulary(language, "yes") else False if folded in vocabulary(language, "no") else None


def _written(cell: Cell) -> str:
    match cell:
        case str():
            # `="0123"` and `'0123` are how a spreadsheet is kept from dropping a zero.
            guarded = cell.startswith(("=", "'")) and re.fullmatch(r"""="(.*)"|'([\d+].*)""", cell)
            return (guarded[1] or guarded[2] or "") if guarded else cell
        case None | bytes():
            return ""
        case float():
            return f"{exact(cell):f}"
        case datetime() if cell.time() == time():
            return cell.date().isoformat()
        case tuple():
            return "\n".join(map(_written, cell))
    return str(cell)


def _without_markup(markup: str) -> str:
    from bs4 import BeautifulSoup

    soup = BeautifulSoup(markup, "html.parser")
    for tag in soup.find_all(["del", "s", "strike"]):
        tag.clear()
    for tag in soup.find_all(BLOCKS):
        tag.insert_before("\n")
        tag.insert_after("\n")
    for tag in soup.find_all(["td", "th"]):
        tag.insert_after(" ")
    return soup.get_text()
