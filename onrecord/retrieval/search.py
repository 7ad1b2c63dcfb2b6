"""From a question to a ranked short list: the corpus locates, and the reranker reads only what it located."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from onrecord.documents.prose import prose
from onrecord.figures import mask_figures
from onrecord.language import pack
from onrecord.retrieval.coverage import Coverage, numbered
from onrecord.retrieval.encoders import Encoder, Vectors
from onrecord.retrieval.floor import Floor, Signals
from onrecord.retrieval.index import DEPTH, Index, fused
from onrecord.retrieval.names import Names
from onrecord.retrieval.question import ASIDE, LIGHT, Question, parse

SHORT_LIST = 6
ALIKE = 0.75
"""The cosine from which two passages are taken to be on one topic, so that neither narrows the other's margin."""
WIDEST_MARGIN = 6.0


@dataclass(frozen=True)
class Candidate:
    id: str
    heading: str
    answer: str

    @property
    def text(self) -> str:
        return f"{self.heading} {self.answer}".strip()


@dataclass(frozen=True)
class Ranked:
    candidate: Candidate
    score: float
    signals: Signals
    """The first of a ranking also has those that only its probability needs."""


class Search:
    def __init__(
        self, candidates: Sequence[Candidate], names: Iterable[str], language: str, embedder: Encoder, reranker: Encoder
    ) -> None:
        """`names` are those of what all the candidates are about: the business, or one item."""
        self._language, self._prose = language, prose(language)
        self._embedder, self._reranker = embedder, reranker
        self._names = Names(names, language)
        plain = self._names.replaced
        self._candidates = [replace(c, heading=plain(c.heading), answer=plain(c.answer)) for c in candidates]
        mask = pack(language, "figures")["mask"]
        texts = [mask_figures(candidate.text, language).replace(mask, "") for candidate in self._candidates]
        self._index = Index(texts, self._prose.lexicon, embedder)

    def find(self, text: str, floor: Floor, confidence: float = 1.0) -> list[tuple[str, float]]:
        """Ids and probabilities, best first. Those after the first get its probability times their odds against it."""
        if not (ranking := self.rank(text, floor)):
            return []
        first = floor.probability(ranking[0].signals, confidence)
        return [(ranked.candidate.id, first * math.exp(ranked.score - ranking[0].score)) for ranked in ranking]

    def rank(self, text: str, floor: Floor) -> list[Ranked]:
        question = parse(self._names.replaced(text), self._language, self._names.terms)
        if not question.terms:
            question = parse(text, self._language, self._names.terms)
        if not question.terms or not (short := self._short_list(question)):
            return []
        whole, core = self._reranker.encode([question.whole, question.core])
        salience = np.maximum(self._reranker.encode([term.written for term in question.terms]) @ whole, 0.05)
        coverage = Coverage(question, salience / salience.max(), self._index, self._embedder, self._language)
        vectors = self._reranker.encode([candidate.text for candidate, _ in short])
        scored = []
        for (candidate, signals), vector in zip(short, vectors, strict=True):
            signals |= coverage.signals(candidate.heading, candidate.answer)
            signals |= {"meaning": float(whole @ vector), "core_meaning": float(core @ vector)}
            scored.append((Ranked(candidate, floor.score(signals), signals), vector))
        scored.sort(key=lambda pair: -pair[0].score)
        return [self._examined(question, core, scored), *(ranked for ranked, _ in scored[1:])]

    def _short_list(self, question: Question) -> list[tuple[Candidate, dict[str, float]]]:
        if not self._candidates:
            return []
        text = " ".join(term.written for term in question.terms if term.weight > LIGHT) or question.whole
        lexical, dense = self._index.scores(text, self._prose.lexicon.broadened(t.stem for t in question.terms))
        positions = fused((lexical, dense), DEPTH)
        # The corpus cannot tell "zone 3" from "zone 14", so the documents themselves are asked.
        if asked := numbered(question.core):
            same = [at for at in positions if asked & numbered(self._candidates[at].text)]
            positions = list(dict.fromkeys(same[:2] + positions))
        best = max(float(lexical.max()), 1e-9)
        return [
            (self._candidates[at], {"lexical": float(lexical[at]) / best, "dense": float(dense[at])})
            for at in positions[:SHORT_LIST]
        ]

    def _examined(self, question: Question, core: Vectors, scored: list[tuple[Ranked, Vectors]]) -> Ranked:
        (first, vector), candidate = scored[0], scored[0][0].candidate
        others = [r.score for r, other in scored[1:] if r.candidate.id != candidate.id and vector @ other < ALIKE]
        sentences = [text for text in (candidate.heading, *self._prose.sentences(candidate.answer)[:4]) if text]
        terms = " ".join(term.written for term in question.terms if term.weight > ASIDE) or question.core
        signals = {
            "margin": min(first.score - max(others, default=-math.inf), WIDEST_MARGIN) / WIDEST_MARGIN,
            "closest_sentence": float((self._reranker.encode(sentences) @ core).max()),
            "term_meaning": float(self._reranker.encode([terms])[0] @ vector),
        }
        return replace(first, signals={**first.signals, **signals})
