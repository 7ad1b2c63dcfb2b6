"""Sentences that restate a catalog item's field. The catalog is the source of truth, so the field is spoken instead."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from text_to_num import alpha2digit

from onrecord.catalog.values import Amount, Directory, Value
from onrecord.documents.passages import LeftOut, Passage, Statement
from onrecord.documents.prose import prose
from onrecord.figures import has_figure, mask_figures
from onrecord.language import pack
from onrecord.retrieval.terms import WORD, words
from onrecord.settings import NUMERIC, Field

LONGEST_NAME = 10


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
        self._price_terms = set(self._prose.lexicon.terms(rules["price_words"]))
        self._money = re.compile(rules["money"], re.IGNORECASE)
        self._labels = {
            column: [set(terms) for name in (f.label, *f.synonyms) if (terms := self._prose.lexicon.terms(name))]
            for column, f in fields.items()
            if f.type not in ("prose", "text", "list")
        }
        self._names: dict[tuple[str, ...], list[str]] = {}
        for reference, name in directory.names.items():
            for called in {name, *directory.aliases.get(reference, ()), reference}:
                # A reference such as "12" or "A" is no name: any sentence might hold it.
                if len(called) > 2 and any(map(str.isalpha, called)):
                    self._names.setdefault(tuple(words(called)), []).append(reference)
        self._openers = {name[0] for name in self._names if name}

    def sort(self, passage: Passage) -> Iterator[Passage | Restatement | LeftOut]:
        """What remains to be spoken of a passage, and what became of the rest."""
        context = [*passage.headings, *passage.lead]
        outer = next((items for text in reversed(context) if (items := self._named(text)[0])), ())
        if outer and any(
            self._column(text, "", outer) and has_figure(self._named(text)[1], self._language) for text in context
        ):
            yield LeftOut(passage.document, " ".join(passage.sentences), "its heading restates the catalog")
            return
        subject, kept, orphaned = outer, [], False
        for statement in passage.statements:
            text = " ".join(statement)
            named = self._named(text)[0]
            leans = self._prose.leaning.match(text)
            subject = named or subject
            if subject and (column := self._column(text, " ".join(context[-1:]), subject)):
                yield Restatement(replace(passage, statements=(statement,)), subject, column)
                yield LeftOut(passage.document, text, f"it restates the catalog's {column}, which is spoken instead")
                orphaned = True
            elif orphaned and leans and not outer:
                yield LeftOut(passage.document, text, "it leans on a sentence that restates the catalog")
            else:
                kept.append(statement)
                orphaned = False
        if kept:
            yield passage if len(kept) == len(passage.statements) else replace(passage, statements=tuple(kept))

    def _named(self, text: str) -> tuple[tuple[str, ...], str]:
        """The items that a text names, and the text without their names."""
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

    def _column(self, text: str, heading: str, items: Sequence[str]) -> str | None:
        text = self._named(text)[1]
        own = set(self._prose.lexicon.terms(mask_figures(text, self._language))) - {"figur"}
        figure, money = has_figure(text, self._language), self._money.search(text)
        for terms in (own, own | set(self._prose.lexicon.terms(self._named(heading)[1]))):
            stated = [
                (len(label), column)
                for column, labels in self._labels.items()
                for label in labels
                if label <= terms and self._states(column, text, figure, terms is own)
            ]
            if stated:
                return max(stated, key=lambda found: found[0])[1]
        if figure and self._prices and own <= self._price_terms and (money or own - self._periods(own)):
            return self._prices[0]
        return None

    def _periods(self, terms: set[str]) -> set[str]:
        return terms - set(self._prose.lexicon.terms("price rent"))

    def _states(self, column: str, text: str, figure: bool, labelled_here: bool) -> bool:
        kind = self._fields[column].type
        if kind == "choice":
            said = f" {' '.join(words(text))} "
            return any(f" {' '.join(words(choice))} " in said for choice in self._directory.choices.get(column, ()))
        return labelled_here if kind == "yes_no" else figure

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
        found.add(Decimal(re.sub(r"\D", "", written)) if not re.search(r"[.,]\d{1,2}$", written) else Decimal(-1))
        if parts := re.fullmatch(r"(.*)[.,](\d+)", written):
            found.add(Decimal(re.sub(r"\D", "", parts[1]) + "." + parts[2]))
    return found
