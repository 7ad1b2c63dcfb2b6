"""From a question to a ranked short list: the corpus locates, and the reranker reads only what it located."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from onrecord.documents.prose import prose
from onrecord.figures import without_figures
from onrecord.retrieval.coverage import Coverage, numbered
from onrecord.retrieval.encoders import Encoder, Reranker, Vectors
from onrecord.retrieval.floor import Floor, Signals
from onrecord.retrieval.index import DEPTH, Index, fused
from onrecord.retrieval.names import Names
from onrecord.retrieval.question import ASIDE, LIGHT, Question, parse

SHORT_LIST = 6
FINALISTS = 3
RELEVANT = 5.0
"""The log odds of the cross-encoder that count as one, to be on the scale of the other signals."""
ALIKE = 0.75
"""The cosine from which two passages are taken to be on one topic, so that neither narrows the other's margin."""
WIDEST_MARGIN = 6.0
MOST_PARTS = 4


@dataclass(frozen=True)
class Candidate:
    id: str
    heading: str
    answer: str

    @property
    def text(self) -> str:
        return f"{self.heading} {self.answer}".strip()


@dataclass(frozen=True)
class Finding:
    candidate: Candidate
    signals: Signals
    vector: Vectors


@dataclass(frozen=True)
class ShortList:
    question: Question
    findings: Sequence[Finding]
    reranker: Reranker
    language: str

    def hits(self, floor: Floor, confidence: float = 1.0) -> list[tuple[str, float]]:
        """Ids and probabilities, best first. Those after the first get its probability times their odds against it."""
        probability = floor.probability(self.first(floor).signals, confidence)
        scores = [(floor.score(finding.signals), finding.candidate.id) for finding in self.ordered(floor)]
        return [(found, probability * math.exp(score - scores[0][0])) for score, found in scores]

    def ordered(self, floor: Floor) -> list[Finding]:
        """Best first. A floor that reviews keeps only the finalists."""

        def best_first(findings: Iterable[Finding]) -> list[Finding]:
            return sorted(findings, key=lambda finding: -floor.score(finding.signals))

        def reviewed(finding: Finding) -> Finding:
            relevance = self.reranker.relevance(self.question.whole, finding.candidate.text) / RELEVANT
            return replace(finding, signals={**finding.signals, "relevance": relevance})

        findings = best_first(self.findings)
        return best_first(map(reviewed, findings[:FINALISTS])) if floor.review else findings

    def first(self, floor: Floor) -> Finding:
        """With the signals that only its probability needs."""
        first, *rest = self.ordered(floor)
        candidate, question = first.candidate, self.question
        others = [f for f in rest if f.candidate.id != candidate.id and first.vector @ f.vector < ALIKE]
        margin = floor.score(first.signals) - max((floor.score(f.signals) for f in others), default=-math.inf)
        signals = {**first.signals, "margin": min(margin / WIDEST_MARGIN, 1)}
        if floor.review:
            # The cross-encoder knows all that the two cosines below would add.
            return replace(first, signals=signals)
        sentences = [text for text in (candidate.heading, *prose(self.language).sentences(candidate.answer)) if text]
        terms = " ".join(term.written for term in question.terms if term.weight > ASIDE) or question.core
        core, keywords, *parts = self.reranker.encode([question.core, terms, *sentences[:MOST_PARTS]])
        signals |= {
            "closest_sentence": max(float(core @ part) for part in parts),
            "term_meaning": float(keywords @ first.vector),
        }
        return replace(first, signals=signals)


class Search:
    def __init__(
        self,
        candidates: Sequence[Candidate],
        names: Iterable[str],
        language: str,
        embedder: Encoder,
        reranker: Reranker,
    ) -> None:
        """`names` are those of what all the candidates are about: the business, or one item."""
        self._language, self._prose = language, prose(language)
        self._embedder, self._reranker = embedder, reranker
        self._names = Names(names, language)
        plain = self._names.replaced
        self._candidates = [replace(c, heading=plain(c.heading), answer=plain(c.answer)) for c in candidates]
        texts = [without_figures(candidate.text, language) for candidate in self._candidates]
        self._index = Index(texts, self._prose.lexicon, embedder)

    def without(self, name: str, text: str) -> str:
        """Less an item's name that the candidates never use: its words would count as subjects that they lack."""
        if all(term in self._index for term in self._prose.lexicon.terms(name)):
            return text
        return Names([name], self._language, even_one_word=True).replaced(text)

    def find(self, text: str, floor: Floor, confidence: float = 1.0) -> list[tuple[str, float]]:
        short = self.short_list(text)
        return short.hits(floor, confidence) if short else []

    def short_list(self, text: str) -> ShortList | None:
        question = parse(self._names.replaced(text), self._language, self._names.terms)
        if not question.terms:
            question = parse(text, self._language, self._names.terms)
        if not question.terms or not (short := self._located(question)):
            return None
        whole, core = self._reranker.encode([question.whole, question.core])
        salience = np.maximum(self._reranker.encode([term.written for term in question.terms]) @ whole, 0.05)
        coverage = Coverage(question, salience / salience.max(), self._index, self._embedder, self._language)
        vectors = self._reranker.encode([candidate.text for candidate, _ in short])
        findings = []
        for (candidate, signals), vector in zip(short, vectors, strict=True):
            signals |= coverage.signals(candidate.heading, candidate.answer)
            signals |= {"meaning": float(whole @ vector), "core_meaning": float(core @ vector)}
            findings.append(Finding(candidate, signals, vector))
        return ShortList(question, findings, self._reranker, self._language)

    def _located(self, question: Question) -> list[tuple[Candidate, dict[str, float]]]:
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
