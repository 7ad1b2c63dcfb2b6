"""Cuts a reply into claims, and decides whether evidence supports each: exactly where it can, else by a model."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from typing import Protocol

from sentencex import segment

from evals.harness.wording import figures, figures_on_record, mentions, words
from onrecord.language import pack

PREMISES = 4
"""The model reads only this many pieces of evidence: those that share the most words with the claim."""
FOLLOWS = 0.5
WHOLE = 400
"""Characters. A passage up to this long is read whole, since one of its sentences may be an exception to another."""


class Model(Protocol):
    def probabilities(self, premises: Sequence[str], claim: str) -> list[float]: ...


class Judge:
    def __init__(self, model: Model, language: str) -> None:
        self._model, self.language, self._rules = model, language, pack(language, "claims")

    def claims(self, reply: str) -> Iterator[str]:
        """Each clause that stands by itself, but for questions, courtesies, refusals and offers of a person."""
        rules = self._rules
        for sentence in self._sentences(reply):
            for clause in () if sentence.endswith("?") else re.split(rules["joints"], sentence, flags=re.IGNORECASE):
                plain = re.sub(
                    rf"\b(?:{rules['courtesy']})(?![\w'])", "", clause.replace("’", "'"), flags=re.IGNORECASE
                )
                declines = mentions(rules["refusal"], clause) or mentions(rules["offer"], clause)
                if words(plain).strip() and (not declines or figures(clause, self.language)):
                    yield clause.strip()

    def refuses(self, reply: str) -> bool:
        return bool(mentions(self._rules["refusal"], reply))

    def routes(self, reply: str) -> bool:
        return bool(mentions(self._rules["route"], reply))

    def stray(self, claim: str, evidence: str) -> str | None:
        """A figure, month or weekday of the claim that the evidence does not have."""
        dated = self._dated(evidence)
        missing = [str(n) for n in sorted(figures(claim, self.language) - figures_on_record(dated, self.language))]
        names = (*self._rules["months"], *self._rules["weekdays"])
        # With its capital and after another word, since "May I" and "you may" name no month.
        missing += [name for name in names if re.search(rf"\s{name}s?\b", claim) and name.lower() not in dated.lower()]
        return missing[0] if missing else None

    def doubt(self, claim: str, evidence: Sequence[str]) -> str | None:
        """Why the evidence does not support the claim, or None if it does."""
        quotable = (part for text in evidence for part in (*self._sentences(text), *self.claims(text)))
        if words(claim) in map(words, quotable):
            return None
        pieces = [p for text in evidence for p in (self._sentences(text) if len(text) > WHOLE else [text])]
        said = set(words(claim).split())
        pieces.sort(key=lambda piece: -len(said.intersection(words(piece).split())))
        if stray := self.stray(claim, " ".join(evidence)):
            return f"gives {stray}, which is not in"
        # A claim may join two facts, but must not borrow its figure from a piece that it does not rest on.
        premises = [piece for piece in (*pieces, " ".join(pieces[:PREMISES])) if piece and not self.stray(claim, piece)]
        premises = list(dict.fromkeys(premises[: PREMISES - 1] + premises[-1:]))
        return (
            None if premises and max(self._model.probabilities(premises, claim)) >= FOLLOWS else "does not follow from"
        )

    def restates(self, claim: str, evidence: Sequence[str]) -> bool:
        """Whether the claim is a sentence of the evidence with other figures put in, as a stale copy would be."""
        sentences = [re.sub(r"\d+", "0", words(sentence)) for text in evidence for sentence in self._sentences(text)]
        return re.sub(r"\d+", "0", words(claim)) in sentences

    def _sentences(self, text: str) -> list[str]:
        return [s.strip() for line in text.splitlines() for s in segment(self.language, line) if s.strip()]

    def _dated(self, evidence: str) -> str:
        """With the names that its dates and its runs of days stand for."""
        days, names = self._rules["weekdays"], []
        for found in re.findall(r"\d{4}-\d\d-\d\d", evidence):
            with suppress(ValueError):
                day = date.fromisoformat(found)
                names += [self._rules["months"][day.month - 1], days[day.weekday()]]
        weekday = "|".join(days)
        for first, last in re.findall(rf"({weekday})s? ?(?:{self._rules['day_range']}) ?({weekday})", evidence):
            names += (days * 2)[days.index(first) :][: (days.index(last) - days.index(first)) % 7]
        return " ".join([evidence, *names])
