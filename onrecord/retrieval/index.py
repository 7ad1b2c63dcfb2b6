"""The first, fast stage: bm25s and model2vec over the whole corpus, fused by rank."""

import logging
import math
from collections import Counter
from collections.abc import Sequence

import bm25s
import numpy as np

from onrecord.retrieval.encoders import Encoder, Vectors
from onrecord.retrieval.terms import Lexicon

FUSION = 20
"""Reciprocal rank fusion's constant: the larger, the less a first place counts."""
DEPTH = 100

# bm25s sets its own logger to DEBUG, which would print a line for every index.
logging.getLogger("bm25s").setLevel(logging.NOTSET)


class Index:
    def __init__(self, texts: Sequence[str], lexicon: Lexicon, embedder: Encoder) -> None:
        spelled = [list(lexicon.spelled(text)) for text in texts]
        terms = [[term for term, _ in own] for own in spelled]
        self._embedder = embedder
        self._vectors = embedder.encode(texts)
        self._words = embedder.encode(list({term: written for own in spelled for term, written in own}.values()))
        self._counts = Counter(term for own in terms for term in set(own))
        self._bm25 = bm25s.BM25()
        if self._counts:
            self._bm25.index(terms, show_progress=False)

    def __len__(self) -> int:
        return len(self._vectors)

    def __contains__(self, term: str) -> bool:
        return term in self._counts

    def rarity(self, term: str) -> float:
        """From 1, for a term that at most one text holds, towards 0 for one that all hold."""
        return 1 - math.log(max(self._counts[term], 1)) / math.log(len(self) + 10)

    def nearest(self, word: Vectors) -> Vectors:
        """The cosine between a word and the corpus's word that is most like it."""
        return np.asarray(np.einsum("ij,j->i", self._words, word).max(initial=0))

    def scores(self, text: str, terms: list[str]) -> tuple[Vectors, Vectors]:
        """Each text's lexical and dense score."""
        known = [term for term in dict.fromkeys(terms) if term in self]
        lexical = self._bm25.get_scores(known) if known else np.zeros(len(self), np.float32)
        # einsum stays on this thread, where a matrix product would wake a pool that goes on spinning.
        return lexical, np.einsum("ij,j->i", self._vectors, self._embedder.encode([text])[0])


def fused(rankings: Sequence[Vectors], limit: int) -> list[int]:
    """The best positions. A score of nothing earns no rank."""
    total: dict[int, float] = {}
    for scores in rankings:
        for rank, position in enumerate(np.argsort(-scores, kind="stable")[:DEPTH].tolist()):
            if scores[position] > 0:
                total[position] = total.get(position, 0) + 1 / (FUSION + rank)
    return sorted(total, key=lambda position: (-total[position], position))[:limit]
