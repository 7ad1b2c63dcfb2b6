"""Refused questions, grouped by what they ask and ranked by how many calls asked it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Engine

from onrecord.retrieval.encoders import Encoder
from onrecord.retrieval.terms import Lexicon, lexicon
from onrecord.store.refusals import Wording, open_wordings

MOST_WORDINGS = 500
"""Each is encoded once, in a few milliseconds. Rarer and older ones move up as these are dealt with."""
ALIKE = 0.6
"""The cosine from which two wordings about the same thing are one question."""


@dataclass(frozen=True)
class Question:
    wordings: tuple[Wording, ...]
    """The commonest first."""

    @property
    def lead(self) -> Wording:
        return self.wordings[0]

    @property
    def times(self) -> int:
        return sum(wording.calls for wording in self.wordings)


def refused_questions(engine: Engine, encoder: Encoder, language: str) -> list[Question]:
    return group(open_wordings(engine, MOST_WORDINGS), encoder, lexicon(language))


def group(wordings: Sequence[Wording], encoder: Encoder, words: Lexicon) -> list[Question]:
    """Each wording joins the most alike of the commoner ones that lead a group. Measured against the lead alone, a
    group cannot drift from one subject to the next."""
    vectors = encoder.encode([wording.question for wording in wordings])
    likeness = vectors @ vectors.T
    terms = [set(words.broadened(words.terms(wording.question))) - words.light for wording in wordings]
    groups: dict[int, list[Wording]] = {}
    for index, wording in enumerate(wordings):
        alike = (int(other) for other in np.argsort(-likeness[index]) if likeness[index, other] >= ALIKE)
        lead = next((o for o in alike if o in groups and _same_subject(terms[index], terms[o], words)), index)
        groups.setdefault(lead, []).append(wording)
    questions = [Question(tuple(members)) for members in groups.values()]
    return sorted(questions, key=lambda q: (q.times, max(w.latest for w in q.wordings)), reverse=True)


def _same_subject(one: set[str], other: set[str], words: Lexicon) -> bool:
    """An encoder finds check-in and check-out alike, and one answer would be wrong for one of them."""
    return bool(one & other) and not any(words.rivals.get(term, set()) & (other - one) for term in one - other)
