"""Sentences that restate a catalog item's field. The catalog is the source of truth, so the field is spoken instead."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache

from text_to_num import alpha2digit

from onrecord.catalog.values import Amount, Directory, Value
from onrecord.documents.passages import LeftOut, Passage, Statement
from onrecord.documents.prose import prose
from onrecord.figures import has_figure, without_figures
from onrecord.language import pack
from onrecord.retrieval.terms import WORD, words
from onrecord.settings import NUMERIC, Field

LONGEST_NAME = 10
HIDDEN = ""
"""In place of the reference of an item that the row rule hides."""
_HIDES = "it concerns an item that the row rule hides"


@dataclass(frozen=True)
class Restatement:
    passage: Passage
    """Holds the one statement. It locates the field, and is never spoken."""
    items: tuple[str, ...]
    column: str

    @property
    def text(self) -> str:
        return " ".join(self.passage.statements[0])


@dataclass(frozen=True)
class Contradiction:
    document: str
    text: str
    item: str
    column: str
    on_record: str

    def __str__(self) -> str:
        return f'{self.document}: "{self.text}": the catalog gives {self.item} {self.column} = {self.on_record}'


class Restatements:
    def __init__(self, fields: Mapping[str, Field], prices: Sequence[str], directory: Directory, language: str) -> None:
        self._fields, self._prices, self._directory = fields, prices, directory
        self._language, self._prose = language, prose(language)
        rules = pack(language, "documents")["catalog"]
        self._price_words = self._stems(rules["price_words"])
        self._price_verbs = self._stems(rules["price_verbs"])
        self._other_sums = self._stems(rules["other_sums"])
        self._money = re.compile(rules["money"], re.IGNORECASE)
        self._labels = [
            (stems, column)
            for column, field in fields.items()
            for name in (field.label, field.unit, *field.synonyms)
            if field.type not in ("prose", "text", "list") and (stems := self._stems(name))
        ]
        self._names: dict[tuple[str, ...], list[str]] = {}
        for reference, name in directory.names.items():
            for called in {name, *directory.aliases.get(reference, ()), reference}:
                # A reference such as "12" or "A" is no name: any sentence might hold it.
                if len(called) > 2 and any(map(str.isalpha, called)):
                    self._names.setdefault(tuple(words(called)), []).append(reference)
        for name in directory.hidden:
            self._names.setdefault(tuple(words(name)), [HIDDEN])
        self._openers = {name[0] for name in self._names if name}
        self._named = lru_cache(1_000)(self._find_names)

    def sort(self, passage: Passage) -> Iterator[Passage | Restatement | LeftOut]:
        """What remains to be spoken of a passage, and what became of the rest."""
        context = [*passage.headings, *passage.lead]
        outer = next((items for text in reversed(context) if (items := self._named(text)[0])), ())
        figured = [text for text in context if outer and has_figure(self._named(text)[1], self._language)]
        if HIDDEN in outer or any(self._columns(text, "", direct=bool(self._named(text)[0])) for text in figured):
            reason = _HIDES if HIDDEN in outer else "its heading restates the catalog. Take the figure out of it"
            yield LeftOut(passage.document, " ".join(passage.sentences), reason)
            return
        subject, orphaned = outer, False
        kept: list[Statement] = []
        for statement in passage.statements:
            text = " ".join(statement)
            named, leans = self._named(text)[0], bool(self._prose.leaning.match(text))
            subject = named or (subject if leans else outer)
            columns = self._columns(text, " ".join(context[-1:]), direct=bool(named) or leans) if subject else []
            if HIDDEN in subject:
                reason = _HIDES
            elif columns:
                reason = f"it restates the catalog's {', '.join(columns)}, which is spoken instead"
                yield from (Restatement(replace(passage, statements=(statement,)), subject, c) for c in columns)
            elif orphaned and leans and not outer:
                reason = "it leans on a sentence that restates the catalog"
            else:
                kept.append(statement)
                orphaned = False
                continue
            yield LeftOut(passage.document, text, reason)
            orphaned = True
        if kept:
            yield passage if len(kept) == len(passage.statements) else replace(passage, statements=tuple(kept))

    def _stems(self, text: str) -> frozenset[str]:
        """Without synonyms: a "setup fee" must not pass for the "price"."""
        lexicon = self._prose.lexicon
        return frozenset(stem for _, written in lexicon.spelled(text) for stem in lexicon.stems(written))

    def _find_names(self, text: str) -> tuple[tuple[str, ...], str]:
        """The items that a text names, and the text without their names."""
        if self._openers.isdisjoint(words(text)):
            return (), text
        found = list(WORD.finditer(text))
        tokens = ["".join(words(match[0])) for match in found]
        items: list[str] = []
        rest, at, end = "", 0, 0
        while at < len(tokens):
            lengths = range(min(LONGEST_NAME, len(tokens) - at), 0, -1) if tokens[at] in self._openers else ()
            length = next((n for n in lengths if tuple(tokens[at : at + n]) in self._names), 0)
            if length:
                items += self._names[tuple(tokens[at : at + length])]
                rest, end = rest + text[end : found[at].start()], found[at + length - 1].end()
            at += length or 1
        return tuple(dict.fromkeys(items)), rest + text[end:]

    def _columns(self, text: str, heading: str, direct: bool) -> list[str]:
        """The fields that a text states. `direct`: it speaks of the item itself, and does not just stand under it."""
        text = self._named(text)[1]
        own = self._stems(without_figures(text, self._language))
        around = own | self._stems(self._named(heading)[1])
        stated = [
            (label, column)
            for label, column in self._labels
            if label <= (own if self._fields[column].type == "yes_no" or len(own) > 2 else around)
            and self._states(column, text, around - label)
        ]
        columns = [column for label, column in stated if not any(label < other for other, _ in stated)]
        # Any sum beside an item's name is taken for its price, unless a word says that it is something else.
        unlabelled = not any(self._fields[column].type == "money" for column in columns)
        other_sum = around & self._other_sums and len(self._money.findall(text)) < 2
        if self._prices and unlabelled and has_figure(text, self._language) and not other_sum:
            plain = own <= self._price_words
            if (direct or plain) if self._money.search(text) else (plain and own & self._price_verbs):
                columns.append(self._prices[0])
        return list(dict.fromkeys(columns))

    def _states(self, column: str, text: str, other_words: frozenset[str]) -> bool:
        kind = self._fields[column].type
        if kind == "choice":
            said = f" {' '.join(words(text))} "
            return any(f" {' '.join(words(choice))} " in said for choice in self._directory.choices.get(column, ()))
        if column in self._prices and other_words & self._other_sums and len(self._money.findall(text)) < 2:
            return False
        return kind == "yes_no" or has_figure(text, self._language)

    def contradiction(self, restatement: Restatement, item: str, value: Value) -> Contradiction | None:
        text = self._named(restatement.text)[1]
        if isinstance(value, Amount) and self._fields[restatement.column].type in NUMERIC:
            agrees, shown = value.value in _numbers(alpha2digit(text, self._language, threshold=0)), f"{value.value:f}"
        elif isinstance(value, bool):
            agrees, shown = value != bool(self._prose.negation.search(text)), str(value).lower()
        elif isinstance(value, str):
            agrees, shown = "".join(words(value)) in "".join(words(text)), value
        else:
            return None
        document = restatement.passage.document
        return None if agrees else Contradiction(document, restatement.text, item, restatement.column, shown)


def _numbers(text: str) -> set[Decimal]:
    """Every way to read each number, so that no contradiction is reported over a separator."""
    found = set()
    for written in re.findall(r"\d+(?:[.,]\d+|\s\d{3}\b)*", text):
        if not re.search(r"[.,]\d{1,2}$", written):
            found.add(Decimal(re.sub(r"\D", "", written)))
        if parts := re.fullmatch(r"(.*)[.,](\d+)", written):
            found.add(Decimal(re.sub(r"\D", "", parts[1]) + "." + parts[2]))
    return found
