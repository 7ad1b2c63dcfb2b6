"""How far a passage and a question deal with the same things, term by term."""

import re
from itertools import pairwise

import numpy as np
from rapidfuzz import fuzz

from onrecord.documents.prose import prose
from onrecord.language import pack
from onrecord.retrieval.encoders import Encoder, Vectors
from onrecord.retrieval.index import Index
from onrecord.retrieval.question import LIGHT, Question
from onrecord.retrieval.terms import words

UNRELATED, SAME = 0.25, 0.75
"""The cosines between two words' static vectors at which they count for nothing, and for all."""
NEARLY = 0.9
"""The match between a word and its misspelling, or its general word."""
MISSPELT = 85


class Coverage:
    def __init__(self, question: Question, salience: Vectors, index: Index, embedder: Encoder, language: str) -> None:
        """`salience` says, from 0 to 1, how much of the question's meaning each of its terms carries."""
        self._question, self._index, self._embedder = question, index, embedder
        self._prose, self._lexicon = prose(language), prose(language).lexicon
        terms = question.terms
        self._stems = [term.stem for term in terms]
        self._vectors = embedder.encode([term.written for term in terms])
        self._weights = np.array([term.weight * index.rarity(term.stem) for term in terms])
        self._subjects = salience * [term.weight == 1 and term.stem in self._lexicon.subjects for term in terms]
        known = np.array([
            1 if any(stem in index for stem in self._lexicon.broadened([term.stem])) else _match(index.nearest(vector))
            for term, vector in zip(terms, self._vectors, strict=True)
        ])  # fmt: skip
        self._unknown = float((self._weights * salience * (1 - known)).max())
        self._salient = self._weights * salience
        wants = pack(language, "retrieval")["wants"]
        self._wanted = [want["answer"] for want in wants if re.search(want["question"], question.core, re.IGNORECASE)]

    def signals(self, heading: str, answer: str) -> dict[str, float]:
        lexicon = self._lexicon
        in_heading, in_answer = dict(lexicon.spelled(heading)), dict(lexicon.spelled(answer))
        own = in_answer | in_heading or {"": ""}
        matches = self._matches(own)
        found = matches.max(axis=1)
        # Under a question, a word that only the answer holds may be there in passing.
        headed = [stem in in_heading for stem in own]
        central = matches[:, headed].max(axis=1) if any(headed) and self._prose.asks(heading) else found
        # A passage is about the terms that are rare elsewhere, above all those in both its heading and its answer.
        about = np.array([
            self._index.rarity(stem)
            * (LIGHT if stem in self._question.light else 1)
            * (1 if stem in in_heading and stem in in_answer else 0.25)
            for stem in own
        ])  # fmt: skip
        asked = matches.max(axis=0)
        return {
            "matched": float(np.sqrt(self._weights @ found)),
            "covered": float(self._weights @ central / self._weights.sum()),
            "subject_missing": float((self._subjects * (1 - central)).max()),
            "topic_asked": float(about @ asked / about.sum()),
            "topic_unasked": float((about * (1 - asked)).max()),
            "figure_wanted": sum(1 if re.search(want, answer, re.IGNORECASE) else -1 for want in self._wanted),
            "unknown": self._unknown,
            "term_missing": float((self._salient * (1 - found)).max()),
            "in_passing": float(((self._subjects > 0) & (found > 0.5) & (central < 0.5)).any()),
            "rival": float(self._has_rival(set(own)) or _numbered_apart(self._question.core, f"{heading} {answer}")),
        }

    def _matches(self, own: dict[str, str]) -> Vectors:
        """From 0 to 1, for each of the question's terms and each of the passage's."""
        kinds, rivals = self._lexicon.kinds, self._lexicon.rivals
        matches = _match(np.einsum("ik,jk->ij", self._vectors, self._embedder.encode(list(own.values()))))
        for row, term in enumerate(self._question.terms):
            for column, (stem, written) in enumerate(own.items()):
                kindred = stem == kinds.get(term.stem) or term.stem == kinds.get(stem)
                if stem == term.stem:
                    matches[row, column] = 1
                elif stem in rivals.get(term.stem, ()) or not stem[:1].isalpha():
                    matches[row, column] = 0
                elif kindred or fuzz.ratio(term.written, written) >= MISSPELT:
                    matches[row, column] = max(matches[row, column], NEARLY)
        return matches

    def _has_rival(self, own: set[str]) -> bool:
        """The caller asks about check-in, and the passage deals with check-out."""
        others, rivals = own - set(self._stems), self._lexicon.rivals
        return any(
            others & rivals.get(stem, set()) for stem in self._stems if not own & {*self._lexicon.broadened([stem])}
        )


def numbered(text: str) -> set[tuple[str, str]]:
    """Each number with the word before it: ("zone", "3")."""
    return {(word, number) for word, number in pairwise(words(text)) if number.isdigit() and len(word) > 3}


def _numbered_apart(question: str, passage: str) -> bool:
    asked, held = numbered(question), numbered(passage)
    return bool({word for word, _ in asked - held} & {word for word, _ in held})


def _match(cosines: Vectors) -> Vectors:
    return np.clip((cosines - UNRELATED) / (SAME - UNRELATED), 0, 1)
